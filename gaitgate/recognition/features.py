"""What each network is given of a window. Training and serving share this code."""

from collections.abc import Callable

import numpy as np

from gaitgate.recognition.harmonics import harmonics, pace, stride_shape
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats

PAPER_WINDOW = 128
GYROSCOPE_GAIN = 4  # from rad/s to about the size of the accelerations
FLAT = 0.9  # of gravity along the screen's axis: the phone is in no trouser pocket

_AHEAD, _BEHIND = [1, 2, 0], [2, 0, 1]


def pocket_frame(strides: Strides) -> Floats:
    """The motion upwards, out of the screen, and sideways; then the same of any gyroscope.

    However a phone is put into a pocket, it lies flat against the thigh. So this frame is the same
    each time, but for the signs of its level axes, which the network works out from the walk.
    """
    gravity = np.einsum("nat->na", strides.acc)
    up = gravity / np.sqrt(np.vecdot(gravity, gravity))[:, None]
    axis = np.eye(3, dtype=np.float32)[np.where(np.abs(up[:, 2]) < FLAT, 2, 1)]
    out = axis - up * np.vecdot(up, axis)[:, None]
    out /= np.sqrt(np.vecdot(out, out))[:, None]
    side = up[:, _AHEAD] * out[:, _BEHIND] - up[:, _BEHIND] * out[:, _AHEAD]
    frame = np.stack([up, out, side], axis=1)
    if strides.gyr is None:
        return np.asarray(frame @ strides.acc)
    return np.concatenate([frame @ strides.acc, GYROSCOPE_GAIN * frame @ strides.gyr], axis=1)


def gait(strides: Strides) -> Floats:
    """The default front end: the window in the pocket's frame, its stride's shape, and last its
    regularity, which only `views` and `moments` heed, in one row."""
    acc = pocket_frame(strides.without_gyroscope())
    parts = (
        acc.reshape(len(acc), -1),
        stride_shape(acc, strides.period),
        strides.regularity[:, None],
    )
    return np.concatenate(parts, axis=1)


def raw_axes(strides: Strides) -> Floats:
    """The paper's input: the newest 2.56 s as (window, time, axis)."""
    return strides.acc[:, :, -PAPER_WINDOW:].transpose(0, 2, 1)


def axis_spectra(strides: Strides) -> Floats:
    return np.abs(np.fft.rfft(strides.acc[:, :, -PAPER_WINDOW:])).reshape(len(strides), -1)


FRONT_ENDS: dict[str, Callable[[Strides], Floats]] = {
    "embedding": gait,
    "six-axis": pocket_frame,  # its second network
    "harmonics": harmonics,
    "transformer": raw_axes,
    "lstm": raw_axes,
    "fft": axis_spectra,
    "cadence": pace,
}
