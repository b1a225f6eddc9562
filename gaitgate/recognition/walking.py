"""Tells walking from everything else, and times the stride. Blind to how the phone is turned."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.samples import Samples
from gaitgate.recognition.windows import RATE, WINDOW, Floats, cut, shaking, stack

STILL = 0.6  # m/s² of movement over one second, below which nobody is stepping
LEAST_REGULARITY = 0.2
STRIDE_SECONDS = (0.78, 1.7)  # a quicker stride is a run
GRAVITY = (7.0, 14.0)  # m/s²; outside this, the units are wrong or gravity was removed
LEAST_SWING = 1.1  # nearly all walks on the trunk have less, and few in a trouser pocket
TURNING = (0.15, 8.0)  # rad/s in a walk; outside this, the gyroscope is dead or in degrees

_LAGS = np.arange(round(0.56 * RATE), round(1.8 * RATE))
_STEP_LAGS = np.arange(round(0.3 * RATE), round(0.9 * RATE))
_FFT = 288  # long enough that no lag wraps round
_HZ = np.fft.rfftfreq(_FFT, 1 / RATE)
# Heel strikes differ from stride to stride, and slow sway is no stride: weigh what lies between.
_BAND = 1 / (1 + (_HZ / 6) ** 4) * _HZ**4 / (_HZ**4 + 0.5**4)
_BAND_TO_LAGS, _BAND_TO_STEP_LAGS = (
    (
        _BAND[:, None] * np.cos(2 * np.pi * np.outer(_HZ, lags) / RATE) * WINDOW / (WINDOW - lags)
    ).astype(np.float32)
    for lags in (_LAGS, _STEP_LAGS)
)
_BAND_TO_POWER = _BAND.astype(np.float32)[:, None]
_PREFER_SHORT = (1 - 0.2 * _LAGS / RATE).astype(np.float32)  # two strides repeat as well as one


@dataclass(frozen=True, slots=True)
class Strides:
    """Windows of walking."""

    acc: Floats  # (n, 3, WINDOW)
    period: Floats  # (n,) seconds for two steps
    regularity: Floats  # (n,) how like the next each stride is; 1 is identical
    gyr: Floats | None = None  # like `acc`, in rad/s

    def __len__(self) -> int:
        return len(self.period)

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> Strides:
        gyr = None if self.gyr is None else self.gyr[rows]
        return Strides(self.acc[rows], self.period[rows], self.regularity[rows], gyr)

    def gyroscope_works(self) -> NDArray[np.bool_]:
        if self.gyr is None:
            return np.zeros(len(self), bool)
        turning = shaking(self.gyr)  # NaN if any of it is missing
        return (turning > TURNING[0]) & (turning < TURNING[1])

    def without_gyroscope(self) -> Strides:
        return replace(self, gyr=None)


def is_moving(windows: Floats) -> NDArray[np.bool_]:
    """Whether the phone moved in each window's newest second."""
    return shaking(windows[:, :3, -RATE:]) > STILL


def find_strides(windows: Floats) -> tuple[NDArray[np.intp], Strides]:
    """The rows of `windows` that hold walking, and their strides."""
    moving = np.flatnonzero(is_moving(windows))
    rows, strides = strides_in_motion(windows[moving])
    return moving[rows], strides


def strides_in_motion(windows: Floats) -> tuple[NDArray[np.intp], Strides]:
    """The same, of windows that are all known to move."""
    acc = windows[:, :3]
    mean = np.einsum("nat->na", acc) / WINDOW
    period, regularity = _repetition(acc - mean[:, :, None])
    gravity = np.sqrt(np.vecdot(mean, mean))
    walking = (
        (regularity > LEAST_REGULARITY)
        & (period > STRIDE_SECONDS[0])
        & (period < STRIDE_SECONDS[1])
        & (gravity > GRAVITY[0])
        & (gravity < GRAVITY[1])
    )
    gyr = windows[:, 3:] if windows.shape[1] > 3 else None
    rows = walking.nonzero()[0]
    return rows, Strides(acc, period, regularity, gyr)[rows]


def swing(strides: Strides) -> Floats:
    """How much of the motion is one leg's: about 1.9 in a trouser pocket, and 0.6 on the trunk.

    A thigh moves a lot and feels its own foot most. The trunk bounces alike with either foot.
    """
    gravity = np.einsum("nat->na", strides.acc)[:, None] / WINDOW
    bounce = gravity @ strides.acc - np.vecdot(gravity, gravity)[:, None]
    within_a_stride = 0.7 * RATE * strides.period[:, None] > _STEP_LAGS
    alike = (_correlation(bounce, _BAND_TO_STEP_LAGS) * within_a_stride).max(axis=1)
    return np.asarray(np.sqrt(np.maximum(1 - alike, 0) * shaking(strides.acc)))


def _correlation(motion: Floats, to_lags: Floats) -> Floats:
    """Of each window with itself, over all its axes together."""
    # numpy transforms several rows at once only if it need not pad them, and stays in single
    # precision only under a norm.
    padded = np.zeros((*motion.shape[:2], _FFT), np.float32)
    padded[:, :, :WINDOW] = motion
    parts = np.fft.rfft(padded, norm="ortho").view(np.float32)
    squares = np.einsum("nak,nak->nk", parts, parts)
    power = squares[:, ::2] + squares[:, 1::2]
    return np.asarray(power @ to_lags / (power @ _BAND_TO_POWER + 1e-9))


def _repetition(motion: Floats) -> tuple[Floats, Floats]:
    """The lag at which the three axes together best repeat, and their correlation there."""
    correlation = _correlation(motion, _BAND_TO_LAGS)
    before, middle, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    peaks = np.where((middle > before) & (middle >= after), middle, -1)
    best = (peaks * _PREFER_SHORT[1:-1]).argmax(axis=1)
    pick = np.arange(len(best)), best
    left, top, right, height = before[pick], middle[pick], after[pick], peaks[pick]
    bend = 2 * top - left - right
    bend = np.maximum(bend, 1e-6)
    lag = _LAGS[1:-1][best] + (right - left) / (2 * bend)
    period = (lag / RATE).astype(np.float32)
    return period, np.minimum(height, 1)


def cadence(samples: Samples) -> float | None:
    """Steps a minute, or None if the recording is not of walking."""
    windows = stack(cut(samples))
    _, strides = find_strides(windows)
    steady = strides.period[strides.regularity > 0.5]
    if len(steady) < min(5, max(len(windows) / 2, 1)):
        return None
    return float(120 / np.median(steady))
