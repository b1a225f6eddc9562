"""Cuts an uneven stream into overlapping windows on an even grid, one each second."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.samples import Samples

Floats = NDArray[np.float32]

RATE = 50  # of the grid, in Hz
WINDOW = 192  # grid points: about three and a half strides
LONGEST_GAP = 1.0  # seconds; after a longer silence the phone may be in other hands
MOST_PENDING = 120_000  # samples that may wait to be cut: five minutes at 400 Hz

GRID = np.arange(1 - WINDOW, 1) / RATE  # seconds before a window's end
_FILLING_TICKS, _FIRST_TICK = divmod(-float(GRID[0]), 1)
_FEWEST_SAMPLES = 48  # in a window; with fewer, the grid would be mostly invention


@dataclass(slots=True)
class Tick:
    """One second of a stream. It has no window while the first one fills, or if data is sparse."""

    at: float
    window: Floats | None = None  # (3, WINDOW)
    after_gap: bool = False
    sparse: bool = False


class Windower:
    """The grid starts at the first sample after each gap, so batching cannot change the result."""

    __slots__ = ("_batches", "_origin", "_pending", "_ticks")

    def __init__(self) -> None:
        self._batches: list[Samples] = []
        self._pending = 0
        self._origin: float | None = None
        self._ticks = 0

    def add(self, samples: Samples) -> bool:
        """Returns whether `take` has anything to give."""
        if not len(samples):
            return False
        self._batches.append(samples)
        self._pending += len(samples)
        while self._pending > MOST_PENDING and len(self._batches) > 1:
            self._pending -= len(self._batches.pop(0))
            self._origin = None
        return self._origin is None or samples.t[-1] >= self._origin + self._ticks + _FIRST_TICK

    def take(self) -> list[Tick]:
        if not self._batches:
            return []
        t = np.concatenate([batch.t for batch in self._batches])
        acc = np.concatenate([batch.acc for batch in self._batches])
        steps = t[1:] - t[:-1]
        gaps = ((steps > LONGEST_GAP) | (steps < 0)).nonzero()[0] + 1
        ticks: list[Tick] = []
        start = 0
        for end in [*gaps.tolist(), len(t)]:
            if start or self._origin is None:
                self._origin, self._ticks = float(t[start]), 0
                ticks.append(Tick(self._origin, after_gap=True))
            needed_from = start + self._cut(t[start:end], acc[start:end], self._origin, ticks)
            start = end
        self._batches = [Samples(t[needed_from:].copy(), acc[needed_from:].copy())]
        self._pending = 0
        return ticks

    def _cut(self, t: NDArray[np.float64], acc: Floats, origin: float, ticks: list[Tick]) -> int:
        """Appends the ticks of an unbroken run. Returns the first row that the next one needs."""
        while True:
            at = origin + self._ticks + _FIRST_TICK
            grid = at + GRID
            first = max(int(t.searchsorted(grid[0])) - 1, 0)
            if at > t[-1]:
                return first
            last = int(t.searchsorted(at)) + 1
            if self._ticks < _FILLING_TICKS:
                ticks.append(Tick(at))
            elif last - first < _FEWEST_SAMPLES:
                ticks.append(Tick(at, sparse=True))
            else:
                times = t[first:last]
                axes = [np.interp(grid, times, axis) for axis in acc[first:last].T]
                ticks.append(Tick(at, np.array(axes, np.float32)))
            self._ticks += 1


def cut(samples: Samples) -> list[Tick]:
    """The ticks of a whole recording."""
    windower = Windower()
    windower.add(samples)
    return windower.take()


def stack(ticks: list[Tick]) -> Floats:
    """The ticks' windows as (n, 3, WINDOW)."""
    windows = [tick.window for tick in ticks if tick.window is not None]
    return np.array(windows, np.float32).reshape(-1, 3, WINDOW)
