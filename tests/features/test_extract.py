import numpy as np
import pytest
from msgspec.structs import replace

from rotorwatch.errors import InputError
from rotorwatch.features.extract import extract
from rotorwatch.features.groups import GROUPS
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import single_shaft
from rotorwatch.signals.windower import Windower
from rotorwatch_offline.simulator import Fault, Simulator

GEARBOX = single_shaft("6205", gear_mesh=[23])
EVERYTHING = FeatureSpec(tuple(GROUPS), 12000, 2)


def simulated(*faults, channels=2, seed=0):
    return Simulator(kinematics=GEARBOX, channels=channels, seed=seed).frame(2, 1800, faults)


def windows_of(frame):
    return list(Windower(GEARBOX).cut([frame]))


def mean_features(frame, group):
    spec = FeatureSpec((group,), channels=frame.channels)
    return dict(zip(spec.names(), extract(spec, windows_of(frame)).mean(axis=0), strict=True))


@pytest.mark.parametrize("channels", [2, None])
def test_every_column_has_its_own_name(channels):
    spec = replace(EVERYTHING, channels=channels)
    assert extract(spec, windows_of(simulated())).shape == (12, len(set(spec.names())))


@pytest.mark.parametrize("gain", [2.0**-14, 2.0**20])
def test_no_feature_depends_on_the_level(gain):
    frame = simulated(Fault("inner_race"))
    scaled = replace(frame, samples=frame.samples * gain)
    np.testing.assert_allclose(
        extract(EVERYTHING, windows_of(scaled)), extract(EVERYTHING, windows_of(frame)), atol=1e-3
    )


def test_sensors_with_any_channel_count_share_a_batch():
    spec = FeatureSpec(("mmpe", "shape", "orders"))
    frames = [simulated(channels=count, seed=count) for count in (1, 3, 2)]
    together = extract(spec, [window for frame in frames for window in windows_of(frame)])
    alone = np.vstack([extract(spec, windows_of(frame)) for frame in frames])
    np.testing.assert_allclose(together, alone, atol=1e-5)


@pytest.mark.parametrize("rpm", [0, 0.01, 1800, 100_000])
@pytest.mark.parametrize("level", [0, 1e-20, 1, 1e9])
@pytest.mark.parametrize("points", [2000, 2011, 30_000])
def test_features_are_finite_for_any_signal(rpm, level, points):
    noise = np.random.default_rng(0).normal(size=(2, points)).astype(np.float32)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        features = extract(EVERYTHING, windows_of(Frame(noise * level, 12000, rpm=rpm)))
    assert np.isfinite(features).all()


def test_impulsiveness_of_a_sine_is_analytic():
    sine = np.sin(np.arange(4000, dtype=np.float32) * 2 * np.pi / 40)
    found = mean_features(Frame(sine[None], 12000), "impulsiveness")
    assert np.exp(list(found.values())) == pytest.approx([1.5, 2**0.5, 1.111, 1.5], abs=0.01)


@pytest.mark.parametrize(
    ("fault", "group", "feature"),
    [
        ("unbalance", "shaft", "shaft: 1x"),
        ("misalignment", "shaft", "shaft: 2x"),
        ("gear_mesh", "gears", "gears: sidebands 1x"),
        ("inner_race", "modulation", "modulation: band 2 1x"),
    ],
)
def test_a_fault_raises_its_feature(fault, group, feature):
    healthy = mean_features(simulated(channels=1), group)
    faulty = mean_features(simulated(Fault(fault), channels=1), group)
    assert faulty[feature] > healthy[feature] + 0.5


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        ((8000, 2, 1800, GEARBOX), "at least 12000 Hz, and the signal has 8000 Hz"),
        ((12000, 3, 1800, GEARBOX), r"2 channel\(s\), and the signal has 3"),
        ((12000, 2, None, GEARBOX), r"needs the shaft speed \(rpm\)$"),
        ((12000, 2, 1800, single_shaft()), "the bearing .* and the gear mesh"),
    ],
)
def test_a_spec_says_why_a_signal_does_not_suit_it(signal, message):
    with pytest.raises(InputError, match=message):
        EVERYTHING.check(*signal)
