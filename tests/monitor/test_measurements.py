import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotorwatch.monitor.outlook import Outlook, outlook
from rotorwatch.monitor.quality import check_signal
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.monitor.velocity import refined_rpm, velocity_rms
from rotorwatch.signals.units import STANDARD_GRAVITY
from rotorwatch.signals.window import Context
from tests.support.monitoring import PUMP, Rig


def sine(hertz, velocity_mm_s=1.0, seconds=1.0, rpm=1500, sample_rate=12_000):
    """In g, on top of gravity."""
    peak = velocity_mm_s * np.sqrt(2) * 2 * np.pi * hertz / 1000 / STANDARD_GRAVITY
    time = np.arange(round(seconds * sample_rate)) / sample_rate
    samples = 1 + peak * np.sin(2 * np.pi * hertz * time + 0.3)
    return Context(samples[None].astype(np.float32), sample_rate, rpm=rpm, unit="g")


@given(st.floats(10, 1000), st.sampled_from([4000, 12_000, 51_200]))
def test_velocity_rms_is_within_two_percent_across_the_band(hertz, sample_rate):
    assert velocity_rms(sine(hertz, 4.5, sample_rate=sample_rate)) == pytest.approx([4.5], rel=0.02)


@settings(max_examples=30)
@given(st.floats(2, 10))
def test_below_600_rpm_the_band_starts_at_two_hertz(hertz):
    assert velocity_rms(sine(hertz, 4.5, 4.8, rpm=300)) == pytest.approx([4.5], rel=0.02)


@pytest.mark.parametrize("hertz", [4, 1100])
def test_velocity_outside_the_band_does_not_count(hertz):
    assert velocity_rms(sine(hertz))[0] < 0.05


@given(st.floats(0.96, 1.05))
def test_speed_is_refined_from_the_shaft_s_line(error):
    assert refined_rpm(sine(25 * error)) == pytest.approx(1500 * error, rel=0.001)


def test_speed_stays_as_stated_where_the_shaft_draws_no_line():
    context = sine(300)
    context.samples += np.random.default_rng(0).normal(0, 0.01, 12_000).astype(np.float32)
    assert refined_rpm(context) == 1500


@pytest.mark.parametrize("hertz", [25, 100, 600, 1000])
def test_a_pure_tone_is_not_taken_for_clipping(hertz):
    assert check_signal(sine(hertz)) is None


@pytest.mark.parametrize(("rms", "kind"), [(0.005, "coarse"), (0.03, None)])
def test_rounding_is_too_coarse_only_for_a_quiet_signal(rms, kind):
    samples = np.random.default_rng(0).normal(0, rms, (3, 4096)).round(2).astype(np.float32)
    unusable = check_signal(Context(samples, 12_800))
    assert (unusable and unusable.kind) == kind


def test_the_outlook_of_a_stream_and_of_hourly_bursts():
    settings = MonitorSettings(kinematics=PUMP)
    assert outlook(settings, 12_000, 1500) == Outlook([], 86400, 4, 60)
    assert outlook(settings, 12_800, 1500, 4096, 3600) == Outlook([], 86400, 8 * 3600, 5 * 3600)


def test_the_outlook_s_learning_time_is_what_a_monitor_takes():
    rig = Rig(learning_seconds=0)
    hours = outlook(rig.monitor.settings, 12_000, 1500, 4096, 3600).learning_seconds / 3600
    assert rig.bursts(int(hours) - 1) == [("learning", None)]
    assert rig.bursts(1) == [("healthy", None)]


@pytest.mark.parametrize(
    ("sample_rate", "rpm", "samples", "cause"),
    [
        (12_800, 1500, 1024, "shorter than a window"),
        (12_800, 200, 4096, "needs 2 (7680 samples)"),
        (1600, 3000, None, "need a sample rate of"),
    ],
)
def test_the_outlook_says_what_does_not_suffice(sample_rate, rpm, samples, cause):
    ahead = outlook(MonitorSettings(kinematics=PUMP), sample_rate, rpm, samples, 3600)
    assert [cause in problem for problem in ahead.problems] == [True]
    assert ahead.alarm_seconds is None
