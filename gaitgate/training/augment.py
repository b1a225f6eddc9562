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
RIPPLE = 0.07  # of each axis's gain and phase in each of a few bands, likewise

SIDEWAYS_SHARE = 0.3
CHEAP_RANGE = 19.6  # m/s²
CHEAP_RATES = 20, 30  # Hz
LONGEST_EXPOSURE = 0.035  # seconds either side of a reading, over which a sensor averages

_HZ = np.fft.rfftfreq(WINDOW, 1 / RATE)
_TREBLE = np.minimum(_HZ / 9, 1.6) ** 2
_BANDS = np.array([np.interp(_HZ**0.5, np.linspace(0, 3.6, 8), band) for band in np.eye(8)])


def slow_phone(walk: Samples, rng: np.random.Generator) -> Samples:
    """The walk from half a second later, as a cheap sensor gives it: clipped, slow and blurred."""
    walk = replace(walk, acc=walk.acc.clip(-CHEAP_RANGE, CHEAP_RANGE))
    if len(walk) < 40 * (walk.t[-1] - walk.t[0]):
        return walk[walk.t >= walk.t[0] + 0.5]
    t = np.arange(walk.t[0] + 0.5, walk.t[-1], 1 / rng.uniform(*CHEAP_RATES))
    exposure = np.linspace(-1, 1, 5)[:, None] * rng.uniform(0, LONGEST_EXPOSURE)

    def read(values: Floats) -> Floats:
        axes = [np.interp(t + exposure, walk.t, axis).mean(axis=0) for axis in values.T]
        return np.array(axes, np.float32).T

    return Samples(t, read(walk.acc), None if walk.gyr is None else read(walk.gyr))


def another_day(strides: Strides, together: int, rng: np.random.Generator) -> Strides:
    """Each run of `together` windows changes alike, so that pooling cannot average it away."""

    def drawn(deviation: float, *shape: int) -> np.ndarray:
        return rng.normal(0, deviation, (len(strides) // together, *shape)).repeat(together, axis=0)

    slower = drawn(PACE, 1, 1)
    ripple = (drawn(RIPPLE, 3, len(_BANDS)) + 1j * drawn(RIPPLE, 3, len(_BANDS))) @ _BANDS
    gain = np.exp(drawn(GAIN, 1, 1) - slower + drawn(DAMPING, 1, 1) * _TREBLE + ripple)
    gain[:, :, 0] = 1
    fine = 2 * np.fft.irfft(np.fft.rfft(strides.acc) * gain.astype(np.complex64), 2 * WINDOW)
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
    angle = drawn.astype(np.float32).repeat(together)
    gyr = None if strides.gyr is None else turned(strides.gyr, strides.acc, angle)
    return replace(strides, acc=turned(strides.acc, strides.acc, angle), gyr=gyr)


def turned(motion: Floats, acc: Floats, angles: Floats) -> Floats:
    """Each window by its angle, about the gravity in `acc`."""
    up, angle = acc.mean(axis=2, keepdims=True), angles[:, None, None]
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    along = up * (up * motion).sum(axis=1, keepdims=True)
    level = (motion - along) * np.cos(angle) + np.cross(up, motion, axis=1) * np.sin(angle)
    return np.asarray(along + level)
