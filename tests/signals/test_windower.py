from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rotorwatch.signals.continuity import follows
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.windower import Windower

RATE = 12000
SIGNAL = np.random.default_rng(0).normal(size=(2, 40_500)).astype(np.float32)


def frames_between(cuts, **fields):
    return [
        Frame(SIGNAL[:, start:stop], RATE, 100 + start / RATE, **fields)
        for start, stop in pairwise(cuts)
    ]


def described(windows):
    return [
        (
            round(w.time, 6),
            w.samples.tobytes(),
            round(w.context.time, 6),
            w.context.samples.tobytes(),
        )
        for w in windows
    ]


@given(
    cuts=st.sets(st.integers(1, SIGNAL.shape[1] - 1), max_size=40),
    model_rate=st.sampled_from([None, 10_240]),
    rpm=st.sampled_from([None, 700]),
)
def test_windows_do_not_depend_on_how_the_signal_was_framed(cuts, model_rate, rpm):
    whole = frames_between([0, SIGNAL.shape[1]], rpm=rpm)
    pieces = frames_between([0, *sorted(cuts), SIGNAL.shape[1]], rpm=rpm)
    expected = described(Windower((), model_rate).cut(whole))
    assert described(Windower((), model_rate).cut(pieces)) == expected
    assert len(expected) == (17 if model_rate else 20)


def test_first_windows_wait_for_24_turns_and_later_ones_leave_at_once():
    windower = Windower()
    released = [windower.push(frame) for frame in frames_between(range(0, 40_001, 2000), rpm=720)]
    assert [len(windows) for windows in released] == [0] * 11 + [12] + [1] * 8
    np.testing.assert_array_equal(released[11][0].context.samples, SIGNAL[:, :24_000])
    np.testing.assert_array_equal(released[-1][0].context.samples, SIGNAL[:, 12_000:36_000])


def test_a_short_burst_is_its_own_context():
    windows = list(Windower().cut(frames_between([0, 4096], rpm=600)))
    assert [window.time for window in windows] == [100, 100 + 2000 / RATE]
    np.testing.assert_array_equal(windows[0].context.samples, SIGNAL[:, :4096])


@pytest.mark.parametrize(
    "change",
    [
        {"time": 100.3},
        {"time": 3.0},
        {"sample_rate": 12800},
        {"unit": "Pa"},
        {"samples": SIGNAL[:1, 3000:6000]},
    ],
)
def test_no_window_spans_a_gap_or_a_change(change):
    first, second = frames_between([0, 3000, 6000])
    windows = Windower().cut([first, replace(second, **change)])
    expected = [SIGNAL[0, :2000], SIGNAL[0, 3000:5000]]
    np.testing.assert_array_equal([window.samples[0] for window in windows], expected)


@pytest.mark.parametrize(
    ("previous", "later", "expected"),
    [
        ({"seq": 4}, {"seq": 6}, False),
        ({"seq": 4}, {"seq": 0}, False),
        ({"seq": 255}, {"seq": 0}, True),
        ({"seq": 4}, {"seq": 5, "time": 100.3}, True),
        ({"seq": 4}, {"seq": 5, "time": 3700.0}, False),
        ({}, {"time": 100.251}, True),
        ({}, {"time": 100.0, "clocked": False}, True),
        ({}, {"time": 100.6, "clocked": False}, True),
        ({}, {"time": 102.0, "clocked": False}, False),
    ],
)
def test_counters_and_clocks_tell_gaps_from_jitter(previous, later, expected):
    first, second = frames_between([0, 3000, 6000])
    assert follows(replace(first, **previous), replace(second, **later)) is expected


def test_resampling_keeps_a_tone_and_filters_what_would_alias():
    times = np.arange(48_000) / 48_000
    both = np.sin(2 * np.pi * 1000 * times) + np.sin(2 * np.pi * 9000 * times)
    windows = list(Windower((), RATE).cut([Frame(both[None].astype(np.float32), 48_000)]))
    expected = np.sin(2 * np.pi * 1000 * np.arange(4000, 6000) / RATE)
    np.testing.assert_allclose(windows[2].samples[0], expected, atol=1e-3)


def test_accelerations_arrive_in_g():
    (window,) = Windower().cut(frames_between([0, 2000], unit="m/s²"))
    assert window.context.unit == "g"
    np.testing.assert_allclose(window.samples, SIGNAL[:, :2000] / 9.80665, rtol=1e-6)


def test_a_context_tells_how_much_the_speed_changed():
    first, second = frames_between([0, 6000, 12000])
    window, *_ = Windower().cut([replace(first, rpm=1900), replace(second, rpm=2100)])
    assert (window.context.rpm, window.context.speed_change) == (2000, 0.1)


def test_a_stagger_renews_one_context_of_a_long_stretch_early():
    frame = Frame(np.zeros((1, 12 * RATE), np.float32), RATE)
    starts = sorted({window.context.time for window in Windower(stagger=0.5).cut([frame])})
    assert np.diff(starts) == pytest.approx([1] * 7 + [0.5] + [1] * 3)
