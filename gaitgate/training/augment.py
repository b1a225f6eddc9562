"""Supplies what recordings of one visit lack: other phones, and another day's pace and pocket.

It is mild on purpose. Stronger changes cost more identity than they bought in robustness.
"""

from dataclasses import replace

import numpy as np

from gaitgate.recognition.samples import Samples
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, WINDOW, Floats

# Standard deviations.
GAIN = 0.04
PACE = 0.015
TILT = 0.35  # m/s² on each axis: 2°, or a cheap sensor's offset
DAMPING = 0.3  # of 9 Hz, by a looser or tighter pocket
SIDEWAYS_SHARE = 0.3

_TREBLE = np.minimum(np.fft.rfftfreq(WINDOW, 1 / RATE) / 9, 1.6) ** 2


def slow_phone(walk: Samples, rng: np.random.Generator) -> Samples:
    """The walk from half a second later, at an uneven 25 Hz if it was recorded much faster."""
    span = walk.t[-1] - walk.t[0]
    if len(walk) < 40 * span:
        return walk[walk.t >= walk.t[0] + 0.5]
    steps = rng.choice([0.02, 0.04, 0.06], int(span * 30), p=[1 / 6, 2 / 3, 1 / 6])
    rows = np.unique(walk.t.searchsorted(walk.t[0] + 0.5 + steps.cumsum()))
    return walk[rows[rows < len(walk)]]


def another_day(strides: Strides, together: int, rng: np.random.Generator) -> Strides:
    """Each run of `together` windows changes alike, so that pooling cannot average it away."""

    def drawn(deviation: float, *shape: int) -> np.ndarray:
        return rng.normal(0, deviation, (len(strides) // together, *shape)).repeat(together, axis=0)

    slower = drawn(PACE, 1, 1)
    gain = np.exp(drawn(GAIN, 1, 1) - slower + drawn(DAMPING, 1, 1) * _TREBLE)
    gain[:, :, 0] = 1
    fine = 2 * np.fft.irfft(np.fft.rfft(strides.acc) * gain.astype(np.float32), 2 * WINDOW)
    at = (WINDOW + np.arange(-WINDOW, WINDOW, 2) / np.exp(slower)).clip(0, 2 * WINDOW - 2)
    before, after = (np.take_along_axis(fine, at.astype(int) + n, axis=2) for n in (0, 1))
    acc = before + (after - before) * (at % 1) + drawn(TILT, 3, 1)
    period = strides.period * np.exp(slower.ravel())
    return Strides(acc.astype(np.float32), period.astype(np.float32), strides.regularity)


def another_pocket(strides: Strides, together: int, rng: np.random.Generator) -> Strides:
    """Turns some runs of windows about the vertical, as if the phone lay on the side of the thigh.

    A network that has never seen that takes all who carry their phone so for one person.
    """
    runs = len(strides) // together
    drawn = rng.uniform(-np.pi / 2, np.pi / 2, runs) * (rng.random(runs) < SIDEWAYS_SHARE)
    angle = drawn.astype(np.float32).repeat(together)[:, None, None]
    up = strides.acc.mean(axis=2, keepdims=True)
    up /= np.linalg.norm(up, axis=1, keepdims=True)

    def turned(motion: Floats) -> Floats:
        along = up * (up * motion).sum(axis=1, keepdims=True)
        level = (motion - along) * np.cos(angle) + np.cross(up, motion, axis=1) * np.sin(angle)
        return np.asarray(along + level)

    gyr = None if strides.gyr is None else turned(strides.gyr)
    return replace(strides, acc=turned(strides.acc), gyr=gyr)
