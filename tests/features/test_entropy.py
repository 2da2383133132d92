import math
from collections import Counter

import antropy
import numpy as np
import ordpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotorwatch.errors import InputError
from rotorwatch.features.entropy import EntropySettings, mmpe, pattern_shares


def block_means(series, scale):
    return [
        math.fsum(series[start : start + scale]) / scale
        for start in range(0, len(series) - scale + 1, scale)
    ]


def plain_entropy(channels, order, delay, scale):
    counts = Counter()
    for channel in channels:
        series = block_means(channel.tolist(), scale)
        for start in range(len(series) - (order - 1) * delay):
            points = series[start::delay][:order]
            counts[tuple(sorted(range(order), key=points.__getitem__))] += 1
    shares = [count / counts.total() for count in counts.values()]
    return -sum(share * math.log(share) for share in shares) / math.log(math.factorial(order))


@given(
    seed=st.integers(0, 1000),
    channels=st.integers(1, 3),
    points=st.integers(130, 300),
    step=st.sampled_from([1e-6, 0.1, 1.0, 100.0]),
    order=st.integers(2, 5),
    delay=st.integers(1, 3),
    scales=st.lists(st.integers(1, 10), min_size=1, max_size=4),
)
def test_agrees_with_a_plain_loop_also_on_ties(seed, channels, points, step, order, delay, scales):
    noise = np.random.default_rng(seed).normal(size=(channels, points))
    window = (np.round(noise / step) * step).astype(np.float32)
    views = [window, *window[:, None]]
    expected = [[plain_entropy(view, order, delay, scale) for scale in scales] for view in views]
    found = mmpe(window[None], EntropySettings(order, delay, tuple(scales)))
    np.testing.assert_allclose(found, [expected], atol=1e-12)


@pytest.mark.parametrize(
    "peer",
    [
        lambda series: antropy.perm_entropy(np.array(series), order=3, normalize=True),
        lambda series: ordpy.permutation_entropy(series, dx=3),
    ],
    ids=["antropy", "ordpy"],
)
def test_agrees_with_peers_on_one_channel(peer):
    walk = np.random.default_rng(0).normal(size=2000).cumsum().astype(np.float32)
    expected = [peer(block_means(walk.tolist(), scale)) for scale in range(1, 11)]
    np.testing.assert_allclose(mmpe(walk[None, None]), [[expected, expected]], atol=1e-9)


def test_a_window_gives_the_same_in_any_batch():
    windows = np.random.default_rng(1).normal(size=(37, 2, 2000)).astype(np.float32)
    np.testing.assert_array_equal(mmpe(windows), [mmpe(window[None])[0] for window in windows])


def test_equal_values_rank_by_time():
    shares = pattern_shares(np.full(50, 0.1, np.float32), EntropySettings(scales=(1, 3)))
    assert shares.tolist() == [[1, 0, 0, 0, 0, 0]] * 2


@pytest.mark.parametrize("settings", [{"order": 7}, {"delay": 0}, {"scales": ()}, {"scales": (0,)}])
def test_refuses_impossible_settings(settings):
    with pytest.raises(InputError, match="MMPE needs"):
        EntropySettings(**settings)


def test_refuses_a_scale_that_leaves_no_pattern():
    with pytest.raises(InputError, match="no pattern at scale 1000"):
        mmpe(np.zeros((1, 1, 2000)), EntropySettings(scales=(1000,)))
