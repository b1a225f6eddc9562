"""What a phone or its pocket may do to every recording, for `accuracy.py --fault`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gaitgate.recognition.samples import Samples
from gaitgate.training.augment import turned

RNG = np.random.default_rng(0)


def read_at(hz: float, walk: Samples) -> Samples:
    t = np.arange(walk.t[0], walk.t[-1], 1 / hz)
    acc, gyr = (
        None if axes is None else np.array([np.interp(t, walk.t, a) for a in axes.T], "f4").T
        for axes in (walk.acc, walk.gyr)
    )
    assert acc is not None
    return Samples(t, acc, gyr)


def repeated(times: int, walk: Samples) -> Samples:
    walk = read_at(50, walk)
    return replace(walk, acc=walk.acc[np.arange(len(walk)) // times * times])


def smoothed(weights: np.ndarray, walk: Samples) -> Samples:
    walk = read_at(50, walk)
    axes = [np.convolve(axis, weights / weights.sum())[: len(walk)] for axis in walk.acc.T]
    return replace(walk, acc=np.array(axes, "f4").T)


def changed(change: Callable[[np.ndarray], np.ndarray], walk: Samples) -> Samples:
    return replace(walk, acc=change(walk.acc).astype("f4"))


def filtered(response: Callable[[np.ndarray], np.ndarray], walk: Samples) -> Samples:
    """`response` is given a column of imaginary frequencies in Hz. Gravity is left as it is."""
    walk = read_at(50, walk)
    spectra = np.fft.rfft(walk.acc, axis=0)
    spectra[1:] *= response(1j * np.fft.rfftfreq(len(walk), 1 / 50)[1:, None])
    return replace(walk, acc=np.fft.irfft(spectra, len(walk), axis=0).astype("f4"))


def on_a_spring(hz: np.ndarray) -> np.ndarray:
    """A bag that swings at about 1 Hz, and bounces on its strap at 4 Hz."""
    ratio = hz / [0.9, 4, 1.3]
    return (1 + 0.5 * ratio) / (1 + 0.5 * ratio + ratio**2)


def bunched(count: int, walk: Samples) -> Samples:
    """Stamped as each batch is handed over, instead of as each reading is taken."""
    walk = read_at(50, walk)
    return replace(walk, t=walk.t - np.arange(len(walk)) % count * 0.019)


def humming(hz: float, walk: Samples) -> Samples:
    return replace(walk, acc=walk.acc + np.sin(2 * np.pi * hz * walk.t)[:, None].astype("f4"))


def with_zeros(every: int, walk: Samples) -> Samples:
    walk = read_at(50, walk)
    return replace(walk, acc=walk.acc * (np.arange(len(walk)) % every > 0)[:, None])


def sideways(degrees: float, walk: Samples) -> Samples:
    acc = walk.acc.T[None]
    return Samples(walk.t, turned(acc, acc, np.radians([degrees], dtype="f4"))[0].T)


FAULTS: dict[str, Callable[[Samples], Samples]] = {
    "none": lambda walk: walk,
    "20-hz": partial(read_at, 20),
    "15-hz": partial(read_at, 15),
    "twice": partial(repeated, 2),
    "five-times": partial(repeated, 5),
    "smoothed-0.5": partial(smoothed, 0.5 ** np.arange(30)),
    "smoothed-0.8": partial(smoothed, 0.8 ** np.arange(30)),
    "mean-of-5": partial(smoothed, np.ones(5)),
    "dead-z": partial(changed, lambda acc: acc * [1, 1, 0]),
    "x-twice": partial(changed, lambda acc: acc[:, [0, 1, 0]]),
    "noisy": partial(changed, lambda acc: acc + RNG.normal(0, 2, acc.shape)),
    "hum": partial(humming, 12),
    "low-hum": partial(humming, 4),
    "zeros": partial(with_zeros, 7),
    "double-z": partial(changed, lambda acc: acc * [1, 1, 2]),
    "late-z": partial(filtered, lambda hz: np.exp(-2 * np.pi * hz * [0, 0, 0.06])),
    "low-pass": partial(filtered, lambda hz: 1 / (1 + 0.14 * hz + (hz / 10) ** 2)),
    "high-pass": partial(filtered, lambda hz: hz / (hz + 0.8)),
    "bunched": partial(bunched, 10),
    "slower": lambda walk: replace(walk, t=walk.t * 1.3),
    "bag": partial(filtered, on_a_spring),
    "half-bag": partial(filtered, lambda hz: (1 + on_a_spring(hz)) / 2),
    "quarter-bag": partial(filtered, lambda hz: (3 + on_a_spring(hz)) / 4),
    "sideways": partial(sideways, 90),
}
