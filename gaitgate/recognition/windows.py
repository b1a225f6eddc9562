"""Cuts uneven streams into overlapping windows on an even grid, one each second.

A numpy call costs more than a second of one phone's samples, so all the streams that are due are
laid end to end on one time line, and resampled together.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.samples import Samples

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
_Seconds = tuple[Floats, list[tuple[int, float]]]  # their grid; the row and shaking of each

RATE = 50  # of the grid, in Hz
WINDOW = 192  # grid points: about three and a half strides
LONGEST_GAP = 1.0  # seconds; after a longer silence the phone may be in other hands
MOST_PENDING = 120_000  # samples that may wait to be cut: five minutes at 400 Hz

GRID = np.arange(1 - WINDOW, 1) / RATE  # seconds before a window's end
_FILLING_TICKS, _FIRST_TICK = divmod(-float(GRID[0]), 1)
_FEWEST_SAMPLES = 48  # in a window; with fewer, the grid would be mostly invention
# The time line counts whole microseconds, so that a run's place on it changes no rounding.
_MICROS = 1_000_000
_FIRST_TICK_MICROS = round(_FIRST_TICK * _MICROS)
# Each second is read at twice the rate and halved, so that a fast phone's rattle does not alias.
_SECOND = np.arange(1 - 2 * RATE, 1) * (_MICROS / (2 * RATE))
_BLANK = np.zeros((3, WINDOW), np.float32)


@dataclass(slots=True)
class Tick:
    """One second of a stream. It has no window while the first one fills, or if data is sparse."""

    at: float
    window: Floats | None = None  # (3, WINDOW)
    shaking: float = 0.0  # in the window's newest second
    sparse: bool = False


def shaking(seconds: Floats) -> Floats:
    """How far each of (n, 3, RATE) strays from its mean, in m/s²."""
    motion = seconds - np.einsum("nat->na", seconds)[:, :, None] / RATE
    return np.asarray(np.sqrt(np.einsum("nat,nat->n", motion, motion) / RATE))


class _Run:
    """Samples with no gap. The grid starts at the first, so batching cannot change the result."""

    __slots__ = ("_grid", "_rows", "due", "first", "newest", "origin", "pieces", "size", "ticks")

    def __init__(self, origin: float) -> None:
        self.origin = self.newest = origin
        self.pieces: list[Samples] = []  # that are still needed: rows `first` up to `size`
        self.first = self.size = 0
        self.ticks = 0  # that have been cut
        self.due = 0  # that could be cut now
        self._grid = _BLANK  # ends with the last tick
        self._rows = deque([1] * 4, 4)  # that the last window's four seconds had reached

    def add(self, piece: Samples, newest: float) -> None:
        self.pieces.append(piece)
        self.size += len(piece.t)
        self.newest = newest
        since_first_tick = round((newest - self.origin) * _MICROS) - _FIRST_TICK_MICROS
        self.due = since_first_tick // _MICROS + 1 - self.ticks

    def cut(self, resampled: _Seconds, ticks: list[Tick]) -> None:
        grid, seconds = resampled
        grid = self._grid = np.concatenate((self._grid[:, RATE - WINDOW :], grid), 1)
        rows, start = self._rows, 0
        for row, shakes in seconds:
            at = self.origin + self.ticks + _FIRST_TICK
            if self.ticks < _FILLING_TICKS:
                ticks.append(Tick(at))
            elif row - rows[0] < _FEWEST_SAMPLES:
                ticks.append(Tick(at, sparse=True))
            else:
                ticks.append(Tick(at, grid[:, start : start + WINDOW], shakes))
            rows.append(row)
            start += RATE
            self.ticks += 1
        self.due = passed = 0
        while (end := self.first + len(self.pieces[passed].t)) < rows[-1]:
            self.first, passed = end, passed + 1
        del self.pieces[:passed]


class Windower:
    """One stream's samples, until `take` cuts them."""

    __slots__ = ("_begun", "_pending", "runs")

    def __init__(self) -> None:
        self.runs: list[_Run] = []
        self._begun = 0  # the runs before this one have given the tick that marks their start
        self._pending = 0

    def add(self, samples: Samples) -> bool:
        """Returns whether `take` has anything to give."""
        t = samples.t
        if not len(t):
            return False
        self._pending += len(t)
        if self._pending > MOST_PENDING:
            self.runs, self._begun, self._pending = [], 0, len(t)
        first, last = t.item(0), t.item(-1)
        if 0 <= last - first <= LONGEST_GAP:  # too short to hide a gap
            self._extend(samples, first, last)
        else:
            steps = t[1:] - t[:-1]
            gaps = ((steps > LONGEST_GAP) | (steps < 0)).nonzero()[0] + 1
            for start, end in pairwise([0, *gaps.tolist(), len(t)]):
                self._extend(samples[start:end], t.item(start), t.item(end - 1))
        return self.runs[-1].due > 0 or len(self.runs) > self._begun

    def _extend(self, piece: Samples, first: float, last: float) -> None:
        if not (self.runs and 0 <= first - self.runs[-1].newest <= LONGEST_GAP):
            self.runs.append(_Run(first))
        self.runs[-1].add(piece, last)

    def cut(self, resampled: Iterator[_Seconds]) -> list[Tick]:
        ticks: list[Tick] = []
        for number, run in enumerate(self.runs):
            if number >= self._begun:
                ticks.append(Tick(run.origin))
            if run.due:
                run.cut(next(resampled), ticks)
        del self.runs[:-1]
        self._begun, self._pending = len(self.runs), 0
        return ticks


def _resample(runs: list[_Run]) -> Iterator[_Seconds]:
    """What is due in each run."""
    pieces = [piece for run in runs for piece in run.pieces]
    t = np.concatenate([piece.t for piece in pieces], dtype=float)
    acc = np.concatenate([piece.acc for piece in pieces])
    numbers = [(run.first, run.size - run.first, run.ticks, run.due) for run in runs]
    first, sizes, ticks, due = np.array(numbers).T
    starts = sizes.cumsum() - sizes
    line = np.rint((t - np.array([run.origin for run in runs]).repeat(sizes)) * _MICROS)
    places = starts * (2 * LONGEST_GAP * _MICROS)  # so far apart that no run reaches the next
    origins = places - line[starts]
    line += origins.repeat(sizes)
    ends = (origins + (ticks + due - due.cumsum()) * _MICROS + _FIRST_TICK_MICROS).repeat(due)
    ends += np.arange(len(ends)) * _MICROS
    fine = np.maximum(ends[:, None] + _SECOND, places.repeat(due)[:, None]).ravel()
    grid = np.empty((3, len(ends) * RATE), np.float32)
    for axis in range(3):
        values = np.interp(fine, line, acc[:, axis])
        grid[axis] = values[::2] + values[1::2]
    grid /= 2
    rows = line.searchsorted(ends) + (first - starts).repeat(due)
    shakes = shaking(grid.reshape(3, -1, RATE).transpose(1, 0, 2))
    seconds = list(zip(rows.tolist(), shakes.tolist(), strict=True))
    for start, end in pairwise([0, *due.cumsum().tolist()]):
        yield grid[:, start * RATE : end * RATE], seconds[start:end]


def take(windowers: list[Windower]) -> list[list[Tick]]:
    """Each stream's new ticks."""
    resampled = _resample([run for windower in windowers for run in windower.runs if run.due])
    return [windower.cut(resampled) for windower in windowers]


def cut(samples: Samples) -> list[Tick]:
    """The ticks of a whole recording."""
    windower = Windower()
    windower.add(samples)
    return take([windower])[0]


def stack(ticks: list[Tick]) -> Floats:
    """The ticks' windows as (n, 3, WINDOW)."""
    windows = [tick.window for tick in ticks if tick.window is not None]
    return np.array(windows, np.float32).reshape(-1, 3, WINDOW)
