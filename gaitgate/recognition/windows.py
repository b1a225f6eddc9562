"""Cuts an uneven stream into overlapping windows on an even grid, one each second."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.samples import Samples

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

RATE = 50  # of the grid, in Hz
WINDOW = 192  # grid points: about three and a half strides
LONGEST_GAP = 1.0  # seconds; after a longer silence the phone may be in other hands
MOST_PENDING = 120_000  # samples that may wait to be cut: five minutes at 400 Hz

GRID = np.arange(1 - WINDOW, 1) / RATE  # seconds before a window's end
_FILLING_TICKS, _FIRST_TICK = divmod(-float(GRID[0]), 1)
_FEWEST_SAMPLES = 48  # in a window; with fewer, the grid would be mostly invention
# Each second is read at twice the rate and halved, so that a fast phone's rattle does not alias.
_SECOND = np.arange(1 - 2 * RATE, 1) / (2 * RATE)
_HALVE = np.repeat(np.eye(RATE, dtype=np.float32), 2, axis=0) / 2
_BLANK = np.zeros((3, WINDOW), np.float32)


@dataclass(slots=True)
class Tick:
    """One second of a stream. It has no window while the first one fills, or if data is sparse."""

    at: float
    window: Floats | None = None  # (3, WINDOW)
    sparse: bool = False


class Windower:
    """The grid starts at the first sample after each gap, so batching cannot change the result."""

    __slots__ = ("_acc", "_batches", "_counts", "_origin", "_pending", "_t", "_ticks", "_window")

    def __init__(self) -> None:
        self._batches: list[Samples] = []
        self._pending = 0
        self._origin: float | None = None
        self._ticks = 0
        self._t: Doubles = np.empty(0)  # what is left over from the last tick
        self._acc: Doubles = np.empty((0, 3))
        self._window: Floats | None = None
        self._counts = [0, 0, 0, 0]  # of samples, in each second of the window

    def add(self, samples: Samples) -> bool:
        """Returns whether `take` has anything to give."""
        size = len(samples.t)
        if not size:
            return False
        self._batches.append(samples)
        self._pending += size
        while self._pending > MOST_PENDING and len(self._batches) > 1:
            self._pending -= len(self._batches.pop(0))
            self._origin, self._t, self._acc = None, self._t[:0], self._acc[:0]
        return (
            self._origin is None or samples.t.item(-1) >= self._origin + self._ticks + _FIRST_TICK
        )

    def take(self) -> list[Tick]:
        if not self._batches:
            return []
        t = np.concatenate([self._t, *[batch.t for batch in self._batches]])
        acc = np.concatenate([self._acc, *[batch.acc for batch in self._batches]], dtype=float)
        steps = t[1:] - t[:-1]
        gaps = ((steps > LONGEST_GAP) | (steps < 0)).nonzero()[0]
        ticks: list[Tick] = []
        start = 0
        for end in [*[gap + 1 for gap in gaps.tolist()], len(t)]:
            if start or self._origin is None:
                self._origin, self._ticks, self._window = float(t[start]), 0, None
                ticks.append(Tick(self._origin))
            needed_from = start + self._cut(t[start:end], acc[start:end], self._origin, ticks)
            start = end
        self._t, self._acc = t[needed_from:].copy(), acc[needed_from:].copy()
        self._batches, self._pending = [], 0
        return ticks

    def _cut(self, t: Doubles, acc: Doubles, origin: float, ticks: list[Tick]) -> int:
        """Appends the ticks of an unbroken run. Returns the first row that the next one needs."""
        first, end, axes = 0, t.item(-1), np.empty((3, len(_SECOND)), np.float32)
        while (at := origin + self._ticks + _FIRST_TICK) <= end:
            last = int(t.searchsorted(at))
            fine, times, rows = at + _SECOND, t[first : last + 1], acc[first : last + 1]
            for axis in range(3):  # by index, as unpacking an array is slow
                axes[axis] = np.interp(fine, times, rows[:, axis])
            second = axes.dot(_HALVE)
            earlier = _BLANK if self._window is None else self._window
            self._window = np.concatenate([earlier[:, RATE:], second], axis=1)
            self._counts[self._ticks % len(self._counts)] = last - 1 - first
            first = max(last - 1, 0)
            if self._ticks < _FILLING_TICKS:
                ticks.append(Tick(at))
            elif sum(self._counts) < _FEWEST_SAMPLES:
                ticks.append(Tick(at, sparse=True))
            else:
                ticks.append(Tick(at, self._window))
            self._ticks += 1
        return first


def cut(samples: Samples) -> list[Tick]:
    """The ticks of a whole recording."""
    windower = Windower()
    windower.add(samples)
    return windower.take()


def stack(ticks: list[Tick]) -> Floats:
    """The ticks' windows as (n, 3, WINDOW)."""
    windows = [tick.window for tick in ticks if tick.window is not None]
    return np.array(windows, np.float32).reshape(-1, 3, WINDOW)
