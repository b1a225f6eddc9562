"""Finds the directions in which a model's embeddings lean when everyone is recorded amiss."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.filters import as_matrix
from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.walking import strides_in_motion
from gaitgate.recognition.windows import GRID, RATE, WINDOW, Doubles, Floats, Indices
from gaitgate.training.augment import turned
from gaitgate.training.corpus import Corpus

WINDOWS = 1000  # that each crowd is the mean of
SCORERS = ("embedding", "harmonics")  # in which people in general lean no way


def find_crowds(scorer: Scorer, corpus: Corpus, rng: np.random.Generator) -> Floats:
    """One for each fault of a phone in a trouser pocket, and one for each minor folder."""

    def drawn(people: Indices) -> Floats:
        return corpus.draw(np.resize(people, WINDOWS), 1, rng).acc

    folders = np.array([name.partition("/")[0] for name in corpus.names])
    major = corpus.weights == corpus.weights.max()
    minor = [drawn(np.flatnonzero(folders == name)) for name in np.unique(folders[~major])]
    crowds = chain(minor, _faults(drawn(np.flatnonzero(major)), rng))
    walking = (strides_in_motion(windows)[1] for windows in crowds)
    return unit(np.array([scorer.embed(s).mean(axis=0) for s in walking if len(s) > WINDOWS / 10]))


def _faults(acc: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    for hz in (13, 15, 17.5, 20, 24):
        yield acc @ _read_at(hz)
    for hz in (3, 5, 7, 8.5, 10, 13, 16, 20, 25):  # an app that repeats a reading until the next
        yield acc[:, :, (np.arange(WINDOW) * hz // RATE * RATE / hz).astype(int)]
    for seconds in (0.04, 0.09, 0.18):
        yield acc @ as_matrix(partial(_lagging, seconds))
    for seconds in (0.06, 0.08, 0.1, 0.13, 0.2):
        yield acc @ as_matrix(partial(_averaging, seconds))
    for hz in (1.5, 3):  # gravity is taken out by a filter, and put back
        yield acc @ as_matrix(partial(_above, hz))
    for seconds in (0.15, 0.3, 0.5):
        yield _with_holes(acc, seconds, rng)
    gravity = acc.mean(axis=2, keepdims=True)
    for axis in np.eye(3, dtype=np.float32)[:, :, None]:
        for lost in (1, 0.75):
            yield acc - lost * axis * (acc - gravity)
    for kept, lost in combinations(range(3), 2):  # one axis sent twice
        yield acc[:, [kept if axis == lost else axis for axis in range(3)]]
    noisy = acc + rng.normal(0, 2, acc.shape).astype(np.float32)
    yield from (noisy, noisy @ _read_at(25), acc.clip(-12, 12))
    yield acc * (rng.random((len(acc), 1, WINDOW)) > 0.05)  # readings of zero
    points = np.arange(WINDOW)
    yield from (acc * (points % every > 0) for every in (5, 7, 10, 14))
    yield acc.take(points // 10 * 20 + 9 - points, axis=2, mode="clip")  # each batch backwards
    for hz in np.arange(3.5, 20):  # a hum
        yield acc + 2 * np.sin(2 * np.pi * (hz * GRID + rng.random((len(acc), 1, 1)))).astype("f4")
    for degrees in (-60, 60, 90):  # a pocket on the side of the thigh
        yield turned(acc, acc, np.full(len(acc), np.radians(degrees), np.float32))


def _lagging(seconds: float, hz: Doubles) -> NDArray[np.complexfloating]:
    """The response of an exponential smoothing."""
    return np.asarray(1 / (1 + 2j * np.pi * hz * seconds))


def _averaging(seconds: float, hz: Doubles) -> Doubles:
    return np.sinc(hz * seconds)


def _above(cutoff: float, hz: Doubles) -> Doubles:
    return np.where(hz > 0, hz**4 / (hz**4 + cutoff**4), 1)


def _with_holes(acc: Floats, seconds: float, rng: np.random.Generator) -> Floats:
    """So much of every second is lost, and bridged by a straight line."""
    heard = (GRID + rng.random((len(acc), 1))) % 1 > seconds
    rows = [
        [np.interp(GRID, GRID[kept], axis[kept]) for axis in window]
        for window, kept in zip(acc, heard, strict=True)
    ]
    return np.array(rows, np.float32)


def _read_at(hz: float) -> Floats:
    """The matrix that keeps so many readings a second, and joins them with straight lines."""
    t = np.arange(GRID[0], 1 / hz, 1 / hz)
    rows = [np.interp(GRID, t, np.interp(t, GRID, impulse)) for impulse in np.eye(WINDOW)]
    return np.array(rows, np.float32)
