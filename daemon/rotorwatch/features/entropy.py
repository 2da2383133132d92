"""Multivariate multiscale permutation entropy (MMPE), and the ordinal patterns behind it."""

from functools import cache, reduce
from itertools import combinations, pairwise, permutations
from operator import and_
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError

# Enough rows to spread NumPy's call overhead, few enough to stay in the processor's cache.
_ROWS_AT_ONCE = 64
_WORD_BITS = 64


class EntropySettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Pattern length m, the delay between a pattern's points, and the coarse-graining scales."""

    order: int = 3
    delay: int = 1
    scales: Annotated[tuple[int, ...], Meta(max_length=100)] = tuple(range(1, 11))

    def __post_init__(self) -> None:
        if not 2 <= self.order <= 6 or self.delay < 1 or min(self.scales, default=0) < 1:
            raise InputError("MMPE needs an order of 2 to 6, and a delay and scales of 1 or more")


DEFAULT_ENTROPY = EntropySettings()


def mmpe(samples: Floats, settings: EntropySettings = DEFAULT_ENTROPY) -> Floats:
    """MMPE after Morabito et al., Entropy 14(7), 2012.

    Each channel is averaged in blocks of each scale, and its ordinal patterns are counted, equal
    values ranking by time. With p the patterns' shares, the entropy is -sum(p ln p) / ln m!: 0 for
    a monotone signal, 1 for white noise.

    Args:
        samples: Shape (windows, channels, points).

    Returns:
        Shape (windows, 1 + channels, scales): of all channels' counts pooled, then of each one.

    Bandt and Pompe's example (Phys. Rev. Lett. 88, 2002) has 1.522 of log2(6) bits:

    >>> series = np.array([[[4.0, 7, 9, 10, 6, 11, 3]]])
    >>> round(float(mmpe(series, EntropySettings(scales=(1,)))[0, 0, 0] * np.log2(6)), 3)
    1.522
    """
    return pooled_and_channel_entropy(pattern_shares(samples, settings))


def pooled_and_channel_entropy(shares: Floats) -> Floats:
    """MMPE from `pattern_shares` of shape (windows, channels, scales, m!)."""
    shares = np.concatenate([shares.mean(axis=1, keepdims=True), shares], axis=1)
    logs = np.log(np.where(shares > 0, shares, 1.0))
    entropy: Floats = np.einsum("...p,...p", shares, logs) / -np.log(shares.shape[-1])
    return entropy


def pattern_shares(samples: Floats, settings: EntropySettings = DEFAULT_ENTROPY) -> Floats:
    """Each ordinal pattern's share: shape (..., points) to (..., scales, m!).

    Patterns are ordered as `itertools.permutations` lists the positions from lowest to highest.
    """
    points = samples.shape[-1]
    rows = samples.reshape(-1, points)
    layout = _layout(points, settings)
    series = np.zeros((min(len(rows), _ROWS_AT_ONCE), len(layout.pattern_starts) * _WORD_BITS))
    counts = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = rows[start : start + _ROWS_AT_ONCE]
        _coarse_grain(chunk, layout, series[: len(chunk)])
        counts.append(_count(series[: len(chunk)], layout, settings))
    totals = points // np.array(settings.scales) - (settings.order - 1) * settings.delay
    shares: Floats = np.concatenate(counts) / totals[:, None]
    return shares.reshape(*samples.shape[:-1], len(totals), -1)


class _Layout(NamedTuple):
    """All scales of a row laid end to end, so that one operation serves them all.

    Attributes:
        spans: Where each scale's series lies; each starts on a word of bits.
        blocks: For each scale but the first, the stretch of a finer scale that it sums, and a one
            for each value of a block.
        pattern_starts: One bit a position, set where a whole pattern starts.
        scale_of_word: Shape (words, scales), one where a word of bits belongs to a scale.
    """

    spans: dict[int, slice]
    blocks: dict[int, tuple[slice, Floats]]
    pattern_starts: NDArray[np.uint64]
    scale_of_word: Floats


@cache
def _layout(points: int, settings: EntropySettings) -> _Layout:
    reach = (settings.order - 1) * settings.delay
    if points // max(settings.scales) <= reach:
        raise InputError(f"{points} points hold no pattern at scale {max(settings.scales)}")
    spans: dict[int, slice] = {}
    blocks: dict[int, tuple[slice, Floats]] = {}
    starts: list[bool] = []
    owners: list[int] = []
    for scale in sorted({1, *settings.scales}):
        length = points // scale
        if spans:
            finer = max(other for other in spans if scale % other == 0)
            first, step = spans[finer].start, scale // finer
            blocks[scale] = slice(first, first + length * step), np.ones(step)
        spans[scale] = slice(len(starts), len(starts) + length)
        starts += [True] * (length - reach) + [False] * (reach + -length % _WORD_BITS)
        owners += [scale] * (len(starts) // _WORD_BITS - len(owners))
    scale_of_word = np.equal.outer(owners, settings.scales).astype(np.float32)
    return _Layout(spans, blocks, np.packbits(starts).view(np.uint64), scale_of_word)


def _coarse_grain(rows: Floats, layout: _Layout, series: Floats) -> None:
    """Fill `series` with block sums, which rank as block means do.

    They are in double precision, where sums of float32 samples are exact and so keep their ties.
    """
    series[:, layout.spans[1]] = rows
    for scale, (finer, ones) in layout.blocks.items():
        series[:, layout.spans[scale]] = series[:, finer].reshape(len(rows), -1, len(ones)) @ ones


def _count(series: Floats, layout: _Layout, settings: EntropySettings) -> Floats:
    """Count patterns 64 positions at a time: each is a chain of comparisons, held as bits."""
    flat = series.ravel()
    positions = range(settings.order)
    rises = np.empty((settings.order, flat.size + settings.order * settings.delay), np.bool_)
    for distance in positions[1:]:
        lag = distance * settings.delay
        np.less_equal(flat[:-lag], flat[lag:], out=rises[distance, : flat.size - lag])

    ranks_below = {}
    for early, late in combinations(positions, 2):
        bits = np.packbits(rises[late - early, early * settings.delay :][: flat.size])
        words = bits.view(np.uint64).reshape(len(series), -1) & layout.pattern_starts
        ranks_below[early, late] = words
        ranks_below[late, early] = words ^ layout.pattern_starts

    matches = [
        np.bitwise_count(reduce(and_, [ranks_below[link] for link in pairwise(pattern)]))
        for pattern in permutations(positions)
    ]
    return (np.array(matches, np.float32) @ layout.scale_of_word).transpose(1, 2, 0)
