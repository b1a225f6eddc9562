"""Cuts uneven streams into overlapping windows on an even grid, one each second.

A numpy call, or an object that has left the processor's cache, costs more than a second of one
phone's samples. So all streams keep their state in the same arrays, and are cut together.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.samples import Samples

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

RATE = 50  # of the grid, in Hz
WINDOW = 192  # grid points: about three and a half strides
LONGEST_GAP = 1.0  # seconds; after a longer silence the phone may be in other hands
MOST_PENDING = 120_000  # samples that may wait to be cut: five minutes at 400 Hz

GRID = np.arange(1 - WINDOW, 1) / RATE  # seconds before a window's end
_FILLING_TICKS, _FIRST_TICK = divmod(-float(GRID[0]), 1)
_FEWEST_SAMPLES = 48  # in a window; with fewer, the grid would be mostly invention
_BEGINNING = -1  # the number of the tick that only marks a run's first sample
_KEPT = 4  # seconds of grid before the newest: enough for its window, and the one before
_EARLIER, _OF_A_WINDOW = np.arange(-_KEPT, 0), np.arange(-3, 1)
_T_BYTES, _AXIS_BYTES = 8, 4  # of one sample
# Time is counted in whole microseconds, so that a run's place among others changes no rounding.
_SECOND = 1_000_000
_FIRST_END = round(_FIRST_TICK * _SECOND)
# Each second is read at twice the rate and halved, so that a fast phone's rattle does not alias.
_FINE = np.arange(1 - 2 * RATE, 1) * (_SECOND / (2 * RATE))


@dataclass(frozen=True, slots=True)
class Ticks:
    """A row for each new second of some streams, in time order for each."""

    stream: Indices  # its place among the streams that were taken
    at: Doubles
    filled: Flags  # it has a window: the first one has filled, and the data is not sparse
    sparse: Flags
    shaking: Floats
    _tape: Floats  # (second, axis, RATE), in which each tick's second follows those before it
    _places: Indices

    def __len__(self) -> int:
        return len(self.at)

    def windows(self, rows: Indices | Flags | list[int], points: int = WINDOW) -> Floats:
        """(n, axis, points), up to a second longer than a window."""
        places, (whole, part) = self._places[rows], divmod(points, RATE)
        seconds = [self._tape[places - back] for back in range(whole, -1, -1)]
        return np.concatenate([seconds[0][:, :, RATE - part :], *seconds[1:]], axis=2)


def shaking(signals: Floats) -> Floats:
    """How far each of (n, 3, points) strays from its mean."""
    points = signals.shape[2]
    motion = signals - np.einsum("nat->na", signals)[:, :, None] / points
    return np.asarray(np.sqrt(np.einsum("nat,nat->n", motion, motion) / points))


@dataclass(slots=True)
class Stream:
    """The samples that are still needed, as bytes, which are cheap to join and to trim."""

    slot: int
    t: bytearray = field(default_factory=bytearray)
    values: bytearray = field(default_factory=bytearray)


class _Runs:
    """Some streams' samples, as runs with no gap that are laid end to end on one time line.

    A run's grid starts at its first sample, so batching cannot change the result.
    """

    def __init__(self, streams: list[Stream], origins: Doubles, next_ticks: Indices) -> None:
        t = np.frombuffer(b"".join([stream.t for stream in streams]))
        values = np.frombuffer(b"".join([stream.values for stream in streams]), np.float32)
        self._stream_ends = np.array([len(stream.t) for stream in streams]).cumsum() // _T_BYTES
        steps = t[1:] - t[:-1]
        breaks = np.concatenate([[True], (steps > LONGEST_GAP) | (steps < 0), [True]])
        breaks[self._stream_ends] = True
        bounds = breaks.nonzero()[0]
        self.last = bounds.searchsorted(self._stream_ends) - 1  # each stream's last run

        # For each run. Only a stream's first can carry on from an earlier `take`.
        self._starts, sizes = bounds[:-1], bounds[1:] - bounds[:-1]
        self.stream = self._stream_ends.searchsorted(self._starts, "right")
        first_tick = next_ticks[self.stream]
        first_tick[1:][self.stream[1:] == self.stream[:-1]] = _BEGINNING
        fresh, carried = t[self._starts], origins[self.stream]
        self.origin = np.where(first_tick == _BEGINNING, fresh, carried)
        since = np.rint((t - self.origin.repeat(sizes)) * _SECOND)
        self.next_tick = ((since[bounds[1:] - 1] - _FIRST_END) // _SECOND + 1).astype(np.intp)
        self._due = self.next_tick - first_tick
        self._begins = self._starts * (2 * LONGEST_GAP * _SECOND)  # no run can reach the next
        shifts = self._begins - since[self._starts]
        self._first_ends = shifts + _FIRST_END
        self._line, self._values = since + shifts.repeat(sizes), values.reshape(len(t), -1)

        # For each tick that is due: its run, its number in that run, and its place on a tape.
        self.run = np.arange(len(sizes)).repeat(self._due)
        rows = np.arange(len(self.run))
        self.tick = rows + (self.next_tick - self._due.cumsum())[self.run]
        self.places = rows + _KEPT * (self.run + 1)

    def resample(self) -> tuple[Floats, Indices]:
        """The second that ends at each tick, as (n, axis, RATE), and the samples in it."""
        ends = (self._first_ends[self.run] + self.tick * _SECOND)[:, None]
        begins = self._begins[self.run, None]
        fine = np.maximum(ends + _FINE, begins)
        seconds = np.empty((len(ends), self._values.shape[1], RATE), np.float32)
        for axis in range(seconds.shape[1]):
            values = np.interp(fine, self._line, self._values[:, axis])
            seconds[:, axis] = values[:, ::2] + values[:, 1::2]
        seconds /= 2
        rows = self._line.searchsorted(np.maximum(ends - (_SECOND, 0), begins))
        return seconds, rows[:, 1] - rows[:, 0]

    def splice(self, kept: NDArray[Any], slots: Indices, new: NDArray[Any]) -> NDArray[Any]:
        """A tape on which each run's new seconds follow the kept ones, which are then moved on."""
        ends = (self._due + _KEPT).cumsum()
        tape = np.empty((ends[-1], *new.shape[1:]), new.dtype)
        firsts, their_slots = ends - self._due, slots[self.stream]
        earlier = firsts[:, None] + _EARLIER
        tape[earlier] = kept[their_slots]
        tape[self.places] = new
        kept[slots] = tape[ends[self.last, None] + _EARLIER]
        return tape

    def still_needed(self) -> list[int]:
        """How many of each stream's newest samples: from the one before its last tick."""
        ends = self._first_ends + (self.next_tick - 1) * _SECOND
        rows = np.maximum(self._line.searchsorted(ends) - 1, self._starts)
        needed: list[int] = (self._stream_ends - rows[self.last]).tolist()
        return needed


class Windower:
    def __init__(self, gyroscope: bool = False) -> None:
        """With `gyroscope`, windows have three more axes, which are NaN where none was sent."""
        self.gyroscope = gyroscope
        self._axes = 6 if gyroscope else 3
        self._free: list[int] = []
        # By slot:
        self._origins: Doubles = np.zeros(0)  # of the current run
        self._next_ticks: Indices = np.zeros(0, np.intp)
        self._seconds: Floats = np.zeros((0, _KEPT, self._axes, RATE), np.float32)
        self._counts: Indices = np.zeros((0, _KEPT), np.intp)  # of samples in those seconds

    def open(self) -> Stream:
        if not self._free:
            before = len(self._origins)
            slots = before * 3 // 2 + 1
            self._origins = _grown(self._origins, slots)
            self._next_ticks = _grown(self._next_ticks, slots)
            self._seconds = _grown(self._seconds, slots)
            self._counts = _grown(self._counts, slots)
            self._free += reversed(range(before, slots))
        stream = Stream(self._free.pop())
        self._restart(stream)
        return stream

    def close(self, stream: Stream) -> None:
        self._seconds[stream.slot] = 0
        self._free.append(stream.slot)

    def _restart(self, stream: Stream) -> None:
        self._next_ticks[stream.slot] = _BEGINNING
        del stream.t[:], stream.values[:]

    def add(self, stream: Stream, samples: Samples) -> None:
        if len(stream.t) > MOST_PENDING * _T_BYTES:
            self._restart(stream)
        stream.t += np.asarray(samples.t, np.float64).tobytes()
        values = samples.acc
        if self.gyroscope:
            gyr = np.full_like(values, np.nan) if samples.gyr is None else samples.gyr
            values = np.concatenate([values, gyr], axis=1)
        stream.values += np.asarray(values, np.float32).tobytes()

    def take(self, streams: list[Stream]) -> Ticks:
        """Each of the streams must have been given a sample."""
        slots = np.array([stream.slot for stream in streams])
        runs = _Runs(streams, self._origins[slots], self._next_ticks[slots])
        seconds, counts = runs.resample()
        tape = runs.splice(self._seconds, slots, seconds)
        counted = runs.splice(self._counts, slots, counts)[runs.places[:, None] + _OF_A_WINDOW]
        self._origins[slots] = runs.origin[runs.last]
        self._next_ticks[slots] = runs.next_tick[runs.last]
        for stream, needed in zip(streams, runs.still_needed(), strict=True):
            del stream.t[: -needed * _T_BYTES], stream.values[: -needed * self._axes * _AXIS_BYTES]
        origin, full = runs.origin[runs.run], runs.tick >= _FILLING_TICKS
        sparse = full & (counted.sum(axis=1) < _FEWEST_SAMPLES)
        return Ticks(
            stream=runs.stream[runs.run],
            at=np.maximum(origin + runs.tick + _FIRST_TICK, origin),
            filled=full & ~sparse,
            sparse=sparse,
            shaking=shaking(seconds[:, :3]),
            _tape=tape,
            _places=runs.places,
        )


def _grown(table: NDArray[Any], rows: int) -> NDArray[Any]:
    larger = np.zeros((rows, *table.shape[1:]), table.dtype)
    larger[: len(table)] = table
    return larger


def cut(samples: Samples) -> Ticks:
    """The ticks of a whole recording; at least the one that marks its beginning."""
    windower = Windower(samples.gyr is not None)
    stream = windower.open()
    nothing = Samples(np.zeros(1), np.zeros((1, 3), np.float32))
    windower.add(stream, samples if len(samples) else nothing)
    return windower.take([stream])


def stack(ticks: Ticks) -> Floats:
    """All the ticks' windows, as (n, axis, WINDOW)."""
    return ticks.windows(ticks.filled)
