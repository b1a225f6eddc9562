"""When a phone's bearer steps, for a camera to be held against."""

from collections import deque

import numpy as np

from gaitgate.edges.motion.intake import Batch
from gaitgate.edges.motion.rhythm import peak_times
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.walking import cadence

KEPT_S = 9.0
SHUFFLE = 4  # steps; so few are not a walk
STEPPING = 0.4  # the share of the walk's usual shaking, below which it has stopped


def step_times(samples: Samples) -> list[float]:
    """The peaks of the upward acceleration, which come as the body is lowest."""
    if (rate := cadence(samples)) is None:
        return []
    gravity = samples.acc.mean(axis=0)
    upward = (samples.acc @ gravity / np.linalg.norm(gravity)).astype(np.float64)
    steps = peak_times(samples.t, upward, rate / 60)
    # Over a whole stride, since a pocket feels its own leg's step far more than the other's.
    bounds = np.searchsorted(samples.t, [steps - 60 / rate, steps + 60 / rate]).T
    shaking = np.array([upward[start:end].std() if end > start else 0 for start, end in bounds])
    if len(shaking) == 0:
        return []
    # Only the last unbroken run of steps, so that they can be counted.
    stepping = np.flatnonzero(shaking > STEPPING * np.quantile(shaking, 0.75))
    runs = np.split(stepping, np.flatnonzero(np.diff(stepping) > 1) + 1)
    return next((steps[run].tolist() for run in reversed(runs) if len(run) > SHUFFLE), [])


class Footfalls:
    def __init__(self) -> None:
        self._recent: dict[str, deque[Batch]] = {}

    def add(self, batch: Batch) -> None:
        recent = self._recent.setdefault(batch.phone, deque())
        if batch.restarted:
            recent.clear()
        if len(batch.samples):
            recent.append(batch)
            while recent[0].samples.t[-1] < batch.samples.t[-1] - KEPT_S:
                recent.popleft()

    def forget(self, phone: str) -> None:
        self._recent.pop(phone, None)

    def steps(self, phone: str) -> tuple[float, ...]:
        """On our own clock."""
        if not (recent := self._recent.get(phone)):
            return ()
        t = np.concatenate([batch.samples.t for batch in recent]) + recent[-1].offset
        samples = Samples(t, np.concatenate([batch.samples.acc for batch in recent]))
        return tuple(step_times(samples[t > t[-1] - KEPT_S]))
