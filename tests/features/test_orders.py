import numpy as np
import pytest

from rotorwatch.features.orders import NOISE_STRENGTH, order_evidence, order_features
from rotorwatch.features.spectra import envelope_spectra, power_spectrum
from rotorwatch.signals.kinematics import BEARING_FAULTS, single_shaft
from rotorwatch.signals.window import Context
from rotorwatch_offline.simulator import Fault, Simulator

BEARING = single_shaft("6205")
TIMES = np.arange(12000) / 12000


def context_of(samples, rpm=1800):
    return Context(np.atleast_2d(samples).astype(np.float32), 12000, rpm=rpm, kinematics=BEARING)


def simulated(*faults, rpm=1800):
    return Simulator(kinematics=BEARING).frame(1, rpm, faults).samples


def strongest(context):
    bearing_lines = [one for one in order_evidence(context) if one.line.kind in BEARING_FAULTS]
    return max(bearing_lines, key=lambda one: one.strength)


def test_power_sums_to_the_variance_and_peaks_at_the_tone():
    spectrum = power_spectrum(context_of(1 + 3 * np.sin(2 * np.pi * 440.3 * TIMES)))
    assert spectrum.power.sum() == pytest.approx(4.5, rel=1e-3)
    assert spectrum.frequencies[spectrum.power.argmax()] == 440


def test_the_envelope_gives_the_depth_and_rate_of_modulation():
    noise = np.random.default_rng(0).normal(size=12000)
    spectra = envelope_spectra(context_of(noise * (1 + 0.4 * np.sin(2 * np.pi * 77 * TIMES))))
    assert spectra.frequencies[spectra.depth[0].argmax(axis=1)].tolist() == [77] * 4
    assert spectra.depth[0].max(axis=1) == pytest.approx([0.4] * 4, abs=0.05)


@pytest.mark.parametrize("kind", BEARING_FAULTS)
@pytest.mark.parametrize("speed_ratio", [0.97, 1.0, 1.05])
def test_finds_a_fault_when_the_stated_speed_is_off(kind, speed_ratio):
    found = strongest(context_of(simulated(Fault(kind), rpm=1800 * speed_ratio)))
    assert (found.line.kind, found.strength > 2) == (kind, True)
    assert found.speed_ratio == pytest.approx(speed_ratio, abs=0.015)


def test_loud_tones_do_not_mask_a_fault():
    samples = simulated(Fault("outer_race"))
    tones = sum(np.sin(2 * np.pi * hz * TIMES) for hz in (713, 1900, 2777, 3550, 4801))
    found = strongest(context_of(samples + 2 * samples.std() * tones))
    assert (found.line.kind, found.strength > 2) == ("outer_race", True)


def test_noise_gives_no_evidence():
    noise = np.random.default_rng(0).normal(size=(20, 12000))
    assert max(strongest(context_of(row)).strength for row in noise) < NOISE_STRENGTH


def test_shaft_harmonics_take_the_lead_from_a_line_that_they_cover():
    once_a_turn = np.exp(-(TIMES * 30 % 1) * 60)
    noise = np.random.default_rng(0).normal(size=12000) * (1 + 20 * once_a_turn)
    context = context_of(noise)
    context.kinematics = single_shaft(bpfo=4.0, bpfi=5.4, bsf=2.3)
    strength, lead = order_features(context).reshape(2, 3)[:, 0]
    assert strength > 1
    assert lead < strength / 3


def test_there_is_no_evidence_without_a_speed():
    assert order_evidence(context_of(simulated(Fault("outer_race")), rpm=None)) == []


def test_a_ball_line_that_slip_hides_in_a_race_line_counts_as_the_race():
    context = context_of(simulated(Fault("outer_race")))
    context.kinematics = single_shaft(bpfo=3.56, bpfi=5.44, bsf=3.585 / 2)
    found = strongest(context)
    assert (found.line.kind, found.strength > 2) == ("outer_race", True)
