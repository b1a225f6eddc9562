"""What `gaitgate inspect` says of a recording."""

from dataclasses import dataclass

import numpy as np

from gaitgate.edges.motion.series import G, join
from gaitgate.edges.recordings.recording import Recording
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.walking import cadence

_NO_WALKING = "no walking in it; record a steady walk with the phone in a trouser pocket"


@dataclass(frozen=True, slots=True)
class Summary:
    samples: int
    seconds: float  # holes and stale rows do not count
    parts: int
    rate_hz: float
    median_acc: float | None  # m/s², with gravity
    gravity: bool
    gyroscope: bool
    cadence: float | None  # steps a minute
    problem: str | None


def summarise(recording: Recording) -> Summary:
    median_acc = steps = None
    if recording.parts:
        walk = join(recording.parts)
        if recording.has_gravity:
            median_acc = round(float(np.median(np.linalg.norm(walk.acc, axis=1))), 3)
        else:  # steps can be counted whichever way is down
            walk = Samples(walk.t, walk.acc + np.array([0, 0, G], np.float32))
        steps = cadence(walk) if recording.rate_hz > 1 else None
    return Summary(
        recording.samples,
        round(recording.seconds, 3),
        len(recording.parts),
        round(recording.rate_hz, 2),
        median_acc,
        recording.has_gravity,
        any(part.gyr is not None for part in recording.parts),
        steps and round(steps, 1),
        recording.problem or (None if steps else _NO_WALKING),
    )
