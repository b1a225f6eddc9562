"""Makes acceleration with gravity, in m/s², out of whichever sensors a file holds."""

import csv
import math
import zlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from zipfile import BadZipFile

import msgspec
import numpy as np

from gaitgate.edges.motion.series import EMPTY, HOLE, G, Series, join, to_samples
from gaitgate.edges.recordings.columns import Sensor
from gaitgate.edges.recordings.exports import Tracks, open_tracks
from gaitgate.edges.recordings.times import spread, typical_step
from gaitgate.errors import GaitgateError
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.windows import LONGEST_GAP

SLOWEST_RATE = 15.0  # Hz; a phone set to 20 may deliver somewhat fewer

_BEST_FIRST = (Sensor.TOTAL, Sensor.ACCELERATION, Sensor.LINEAR, Sensor.UNCALIBRATED)
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, csv.Error, msgspec.DecodeError)

_TOO_SLOW = (
    "recorded at {:.3g} Hz, and gait needs at least 20. Record again at 50 Hz or more"
    " (AndroSensor: shorten the recording and update intervals; Sensor Logger: Sampling"
    " Frequencies; SensorLog: logging rate; Physics Toolbox: sensor collection rate)"
)
_NO_GRAVITY = (
    "this acceleration has no gravity in it, or is in neither m/s² nor g. Record again with gravity"
    " (Sensor Logger: switch on Gravity and give the whole zip; phyphox: Acceleration with g;"
    " Physics Toolbox: g-Force; AndroSensor, SensorLog: Accelerometer)"
)


class Unusable(GaitgateError):
    """The file was read, but gait cannot be judged from it."""


@dataclass(frozen=True, slots=True)
class Recording:
    parts: list[Samples]  # unbroken stretches, timed from the start of the first
    has_gravity: bool

    @property
    def samples(self) -> int:
        return sum(map(len, self.parts))

    @property
    def seconds(self) -> float:
        return float(sum(part.t[-1] - part.t[0] for part in self.parts))

    @property
    def rate_hz(self) -> float:
        return (self.samples - len(self.parts)) / self.seconds if self.seconds else 0.0

    @property
    def problem(self) -> str | None:
        """Why gait cannot be judged from it, and what to change."""
        if not self.seconds:
            return "holds no run of samples; check that the accelerometer was recording"
        rate = min(self.rate_hz, _held_rate(max(self.parts, key=len)))
        problems = [_TOO_SLOW.format(rate)] * (rate < SLOWEST_RATE)
        return "; also, ".join(problems + [_NO_GRAVITY] * (not self.has_gravity)) or None


def read_recording(path: Path) -> Recording:
    try:
        with np.errstate(all="ignore"):  # absurd numbers may overflow before they are dropped
            tracks = open_tracks(path)
            acc, has_gravity = _acceleration(tracks)
            samples = to_samples(acc, _series(tracks, Sensor.GYROSCOPE))
    except OSError as error:
        raise GaitgateError(f"{path}: {error.strerror or error}") from None
    except GaitgateError as error:
        raise GaitgateError(f"{path}: {error}") from None
    except MemoryError:
        raise GaitgateError(f"{path}: too large for this machine's memory") from None
    except (*_DAMAGE, ValueError, RecursionError) as error:
        raise GaitgateError(f"{path}: damaged, or not a recording: {error}") from None
    return Recording(_split(samples), has_gravity)


def read_walk(path: Path) -> Samples:
    """The whole recording, with its holes left as gaps in time."""
    recording = read_recording(path)
    if problem := recording.problem:
        raise Unusable(f"{path}: {problem}")
    return join(recording.parts)


def _acceleration(tracks: Tracks) -> tuple[Series, bool]:
    """The best that the file has, and whether gravity is in it."""
    if not tracks.keys() & set(_BEST_FIRST):
        raise GaitgateError("holds no acceleration; give the whole export, with the accelerometer")
    fallback = EMPTY
    for sensor in _BEST_FIRST:
        acc = _series(tracks, sensor)
        if not len(acc.t):
            continue
        unit = tracks[sensor]().unit
        if sensor is Sensor.TOTAL and unit is None and 0.5 < np.median(acc.magnitudes()) < 2:
            return Series(acc.t, acc.xyz * G), True  # however much it was shaken
        if sensor is not Sensor.LINEAR and (whole := _with_gravity(acc, unit)):
            return whole, True
        gravity = _series(tracks, Sensor.GRAVITY)
        if len(gravity.t):
            t, xyz = acc.where(gravity.covers(acc.t, max(HOLE, 3 * typical_step(acc.t))))
            summed = Series(t, xyz + gravity.at(t))
            if len(t) > len(acc.t) / 2 and (whole := _with_gravity(summed, None)):
                return whole, True
        fallback = fallback if len(fallback.t) else acc
    return fallback, False


def _series(tracks: Tracks, sensor: Sensor) -> Series:
    if sensor not in tracks:
        return EMPTY
    (t, xyz), unit = tracks[sensor]()
    series = Series(t, xyz * (unit or 1))
    if not (keep := series.plausible()).all():
        series = series.where(keep)
    if sensor is not Sensor.GYROSCOPE and len(series.t) and not series.xyz[0].any():
        # Some apps write zeros until the sensor first reports.
        series = series.where(slice(series.xyz.any(axis=1).argmax(), None))
    return _unhold(Series(spread(series.t), series.xyz).ordered())


def _unhold(series: Series) -> Series:
    """Apps that write a row for any sensor's update repeat the others; this smooths the steps."""
    x, y, z = (series.xyz[1:] != series.xyz[:-1]).T
    changed = np.concatenate([[True], x | y | z])
    if changed.mean() > 0.8:
        return series
    updates = series.where(changed)
    between = updates.covers(series.t)[:, None]
    return Series(series.t, np.where(between, updates.at(series.t), series.xyz))


def _held_rate(part: Samples) -> float:
    """The sensor's own rate, if many rows repeat each of its readings while the phone moves."""
    jumps = np.abs(np.diff(part.acc[:10_000], axis=0)).max(axis=1)
    changes = np.flatnonzero(jumps)
    if not 10 < len(changes) < len(jumps) / 2 or np.median(jumps[changes]) < 0.5:
        return math.inf
    return 1 / typical_step(part.t[changes + 1])


def _with_gravity(acc: Series, unit: float | None) -> Series | None:
    """In m/s², if gravity is in it. Gravity is what remains when a few strides are averaged."""
    size = min(len(acc.t), max(int(2 / (typical_step(acc.t) or 1)), 4))
    starts = np.arange(0, len(acc.t) - size + 1, size)
    means = np.add.reduceat(acc.xyz[: starts[-1] + size], starts) / size
    steady = np.sort(np.linalg.norm(means, axis=1))[len(means) * 2 // 3]
    if 0.6 * G < steady < 2 * G:
        return acc
    if unit is None and 0.6 < steady < 1.4 and acc.magnitudes().mean() < 1.6 * steady:
        return Series(acc.t, acc.xyz * G)
    return None


def _split(samples: Samples) -> list[Samples]:
    if not len(samples):
        return []
    gaps = np.flatnonzero(np.diff(samples.t) > max(LONGEST_GAP, 4 * typical_step(samples.t))) + 1
    spans = list(pairwise([0, *gaps.tolist(), len(samples)]))
    spans = [(start, end) for start, end in spans if end - start > 2] or spans  # stale rows
    samples.t = samples.t - samples.t[spans[0][0]]
    return [samples[start:end] for start, end in spans]
