import numpy as np
import pytest
from scipy.signal import hilbert

from rotorwatch.signals.continuity import follows
from rotorwatch.signals.kinematics import bearing_frequencies, single_shaft
from rotorwatch_offline.simulator import Fault, Simulator


def signal(frames):
    return np.concatenate([frame.samples[0] for frame in frames])


def strongest_hz(samples, above):
    amplitudes = np.abs(np.fft.rfft(samples))
    hertz = np.fft.rfftfreq(len(samples), 1 / 12_000)
    return hertz[np.argmax(amplitudes * (hertz > above))]


@pytest.mark.parametrize(
    ("fault", "order"), [("outer_race", 3.585), ("inner_race", 5.415), ("ball", 4.714)]
)
def test_a_bearing_fault_draws_its_line_in_the_envelope(fault, order):
    samples = signal(Simulator().frames(2, 1500, [Fault(fault)], frame_samples=64))

    assert strongest_hz(np.abs(hilbert(samples)), above=60) == pytest.approx(25 * order, abs=0.6)


def test_a_fault_turns_with_the_shaft_of_its_part():
    gearbox = single_shaft("6205") + bearing_frequencies(4.0, 6.0, 2.5, "output", shaft_order=0.5)
    frame = Simulator(gearbox).frame(2, 1800, [Fault("outer_race", part="output")])

    assert strongest_hz(np.abs(hilbert(frame.samples[0])), above=10) == pytest.approx(60, abs=0.6)


@pytest.mark.parametrize(("fault", "hertz"), [("unbalance", 25), ("misalignment", 50)])
def test_shaft_faults_keep_their_phase_across_frames(fault, hertz):
    samples = signal(Simulator().frames(2, 1500, [Fault(fault)], frame_samples=100))

    assert strongest_hz(samples, above=0) == hertz


def test_the_seed_decides_the_signal():
    first, again, other = (Simulator(seed=seed).frame(0.1, 1500).samples for seed in (1, 1, 2))

    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_frames_follow_each_other_through_a_ramp_but_not_across_a_wait():
    machine = Simulator()
    first, second = machine.frames(1, 1000, end_rpm=2000, frame_samples=6000)
    machine.wait(60)

    assert [round(first.rpm), round(second.rpm)] == [1250, 1750]
    assert follows(first, second)
    assert not follows(second, machine.frame(0.5, 2000))


def test_a_stopped_machine_leaves_only_the_noise_of_the_sensor():
    frame = Simulator().frame(1, 0, [Fault("outer_race")])

    assert frame.samples.std() == pytest.approx(0.002, rel=0.05)
