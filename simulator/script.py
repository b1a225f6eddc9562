"""Turns a scenario's walks and signals into timed frames and sightings."""

from collections.abc import Iterator
from functools import cache
from heapq import merge
from typing import NamedTuple

import numpy as np

from gaitgate.edges.recordings import read_walk
from gaitgate.errors import GaitgateError
from gaitgate.recognition.samples import Samples

from .scenario import Figure, LockEvent, ReceiverEvent, Scenario, Signal, Walk

WALKING_M_PER_S = 1.3
STANDING_AT_M = 0.5
DBM_AT_1_M = -59.0
PATH_LOSS_DB_PER_DECADE = 22.0
EARSHOT_M = 20.0
STANDING_HZ = 50
STANDING_TREMOR = 0.03  # m/s²


class Frame(NamedTuple):
    at: float
    phone: str
    samples: Samples  # in seconds from the scenario's start, on the phone's clock


class Heard(NamedTuple):
    at: float
    phone: str
    receiver: str
    rssi: float


Cue = Frame | Heard | LockEvent | ReceiverEvent


def script(scenario: Scenario) -> Iterator[Cue]:
    """Everything that the world does by itself, in time order."""
    noise = np.random.default_rng(0)
    read = cache(read_walk)
    signals = list(scenario.signals)
    parts: list[Iterator[Cue]] = []
    for walk in scenario.walks:
        samples = excerpt(read(walk.recording), walk)
        if walk.toward:
            outside = scenario.gates[walk.toward].outside
            signals.append(_arrival(walk, outside, samples.t[-1]))
            samples = _then_standing(samples, walk.stay_s, noise)
        parts.append(_frames(walk, samples))
    parts += [_sightings(signal, noise) for signal in signals]
    events: list[Cue] = [*scenario.lock_events, *scenario.receiver_events]
    return merge(sorted(events, key=lambda cue: cue.at), *parts, key=lambda cue: cue.at)


def excerpt(recording: Samples, walk: Walk | Figure) -> Samples:
    t = recording.t - recording.t[0] - walk.skip_s
    wanted = (t >= 0) & (t < (walk.seconds or np.inf))
    if not wanted.any():
        raise GaitgateError(f"{walk.recording}: shorter than skip_s, {walk.skip_s:g} s")
    return Samples(t + walk.at, recording.acc, recording.gyr)[wanted]


def _then_standing(walked: Samples, seconds: float, noise: np.random.Generator) -> Samples:
    t = walked.t[-1] + np.arange(1, seconds * STANDING_HZ) / STANDING_HZ
    gravity = walked.acc[walked.t > walked.t[-1] - 3].mean(axis=0)
    acc = (gravity + noise.normal(0, STANDING_TREMOR, (len(t), 3))).astype(np.float32)
    gyr = None if walked.gyr is None else np.concatenate([walked.gyr, np.zeros_like(acc)])
    return Samples(np.concatenate([walked.t, t]), np.concatenate([walked.acc, acc]), gyr)


def _frames(walk: Walk, samples: Samples) -> Iterator[Frame]:
    if walk.batches:
        times, sizes = zip(*sorted(walk.batches), strict=True)
    else:
        seconds, counts = np.unique((samples.t - walk.at) // 1, return_counts=True)
        times, sizes = tuple((seconds + walk.at + 1).tolist()), tuple(counts.tolist())
    samples = Samples(samples.t + walk.clock_error_s, samples.acc, samples.gyr)
    start = 0
    for at, size in zip(times, sizes, strict=True):
        if start < len(samples):
            yield Frame(max(at, walk.held_until), walk.phone, samples[start : start + size])
        start += size


def _arrival(walk: Walk, receiver: str, arrives: float) -> Signal:
    """A straight walk up to the receiver, and a wait in front of it."""
    first = max(walk.at, arrives - EARSHOT_M / WALKING_M_PER_S)
    times = np.append(np.arange(first, arrives, 0.25), [arrives, arrives + walk.stay_s])
    metres = STANDING_AT_M + WALKING_M_PER_S * np.maximum(arrives - times, 0)
    dbm = DBM_AT_1_M - PATH_LOSS_DB_PER_DECADE * np.log10(metres)
    return Signal(phone=walk.phone, receiver=receiver, points=np.c_[times, dbm].tolist())


def _sightings(signal: Signal, noise: np.random.Generator) -> Iterator[Heard]:
    times, dbm = np.array(sorted(signal.points)).T
    if signal.rate_hz:
        regular = np.arange(times[0], times[-1] + 1e-9, 1 / signal.rate_hz)
        dbm = np.interp(regular, times, dbm) + noise.normal(0, signal.noise_db, len(regular))
        times = regular
    for at, rssi in zip(times.tolist(), np.clip(dbm, -120, -1).round(1).tolist(), strict=True):
        yield Heard(at, signal.phone, signal.receiver, rssi)
