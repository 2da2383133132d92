"""Ten-scale permutation entropy of 2000-point windows: rotorwatch against antropy."""

import time
import timeit

import antropy
import numpy as np

from rotorwatch.features.entropy import mmpe

SCALES = range(1, 11)


def antropy_entropy(signal):
    """Of one window, or of a row for each."""
    lead, points = signal.shape[:-1], signal.shape[-1]
    coarse = (
        signal[..., : points // scale * scale].reshape(*lead, -1, scale).mean(axis=-1)
        for scale in SCALES
    )
    return [antropy.perm_entropy(series, order=3, delay=1, normalize=True) for series in coarse]


def microseconds(work, windows):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=9)) / windows * 1e6


def main():
    windows = np.random.default_rng(0).normal(size=(1000, 1, 2000)).astype(np.float32)
    rows = windows[:, 0]
    np.testing.assert_allclose(mmpe(windows)[:, 0].T, antropy_entropy(rows), atol=1e-4)
    for name, ours, theirs in [
        ("batched", lambda: mmpe(windows), lambda: antropy_entropy(rows)),
        (
            "one by one",
            lambda: [mmpe(w[None]) for w in windows],
            lambda: [*map(antropy_entropy, rows)],
        ),
    ]:
        mine, peer = microseconds(ours, len(rows)), microseconds(theirs, len(rows))
        print(f"{name}: {mine:.1f} us a window, antropy {peer:.1f} us, {peer / mine:.1f} times")


if __name__ == "__main__":
    main()
