"""What `gaitgate inspect` says of a recording."""

from dataclasses import dataclass

import numpy as np

from gaitgate.edges.motion.series import G, join
from gaitgate.edges.recordings.recording import Recording
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.walking import cadence, is_moving
from gaitgate.recognition.windows import RATE, WINDOW, cut, stack

_NO_WALKING = "no walking in it; record a steady walk with the phone in a trouser pocket"
_NO_STRIDES = "its left and right steps look alike; record with the phone in a trouser pocket"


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
    problem: str | None = _NO_WALKING
    if recording.parts:
        walk = join(recording.parts)
        if recording.has_gravity:
            median_acc = round(float(np.median(np.linalg.norm(walk.acc, axis=1))), 3)
        else:  # steps can be counted whichever way is down
            walk = Samples(walk.t, walk.acc + np.array([0, 0, G], np.float32))
        if recording.rate_hz > 1:
            if steps := cadence(walk):
                problem = None
            elif steps := _bounces(walk):
                problem = _NO_STRIDES
    return Summary(
        recording.samples,
        round(recording.seconds, 3),
        len(recording.parts),
        round(recording.rate_hz, 2),
        median_acc,
        recording.has_gravity,
        any(part.gyr is not None for part in recording.parts),
        steps and round(steps, 1),
        recording.problem or problem,
    )


def _bounces(walk: Samples) -> float | None:
    """Steps a minute of a phone held level, which bounces with each step and shows no stride."""
    windows = stack(cut(walk))[:, :3]
    windows = windows[is_moving(windows)][:1000]
    windows = windows - windows.mean(axis=2, keepdims=True)
    power = (np.abs(np.fft.rfft(windows * np.hanning(WINDOW), 1024)) ** 2).sum(axis=1)
    hz = np.fft.rfftfreq(1024, 1 / RATE)
    peak = hz[power.argmax(axis=1)]
    apart = np.subtract.outer(peak, hz)
    near_peak = power.sum(axis=1, where=abs(apart) < 0.4)
    clear = near_peak > 0.5 * power.sum(axis=1)
    slow = (peak > 1.25) & (peak < 2)  # quicker steps are found as strides
    steps = 60 * peak[clear & slow]
    if len(steps) < max(5, len(windows) / 2) or steps.std() > 10:
        return None
    return float(steps.mean())
