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
    "hum": lambda walk: replace(
        walk, acc=walk.acc + np.sin(2 * np.pi * 12 * walk.t)[:, None].astype("f4")
    ),
    "sideways": partial(sideways, 90),
}
