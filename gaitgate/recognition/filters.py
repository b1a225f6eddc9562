"""Filters, each as a matrix over a window: bands, and the low-passes that training offers."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaitgate.errors import GaitgateError
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, WINDOW, Doubles, Floats

_CENTRES = np.r_[1:13, 14:25:2]  # Hz
_WIDTHS = np.where(_CENTRES > 12, 1.2, 0.6)
_BELLS = np.exp(-0.5 * ((np.fft.rfftfreq(WINDOW, 1 / RATE)[:, None] - _CENTRES) / _WIDTHS) ** 2)
TO_BANDS = np.where(_BELLS > 1e-6, _BELLS, 0).astype(np.float32)  # from a power spectrum
HANN = np.hanning(WINDOW).astype(np.float32)


def as_matrix(response: Callable[[Doubles], NDArray[Any]]) -> Floats:
    """The filter that has this response to frequencies in Hz. The window's ends are mirrored."""
    padded = np.pad(np.eye(WINDOW), ((0, 0), (WINDOW, WINDOW)), "symmetric")
    spectra = np.fft.rfft(padded) * response(np.fft.rfftfreq(3 * WINDOW, 1 / RATE).astype(float))
    matrix = np.fft.irfft(spectra)[:, WINDOW:-WINDOW]
    return np.where(np.abs(matrix) > 1e-7, matrix, 0).astype(np.float32)


def low_pass(strides: Strides, kind: str, hz: float) -> Strides:
    if kind == "none":
        return strides
    rows = strides.acc.reshape(-1, WINDOW) @ _matrix(kind, hz)  # one product, not one a window
    return replace(strides, acc=rows.reshape(strides.acc.shape))


@cache
def _matrix(kind: str, cutoff: float) -> Floats:
    if kind == "butterworth":  # fourth order, run forwards and backwards
        edge = np.tan(np.pi * cutoff / RATE)
        return as_matrix(lambda hz: 1 / (1 + (np.tan(np.pi * hz / RATE) / edge) ** 8))
    if kind == "kalman":  # for a random walk, with the gain at which it settles
        kept, delay = math.exp(-math.tau * cutoff / RATE), -1j * math.tau / RATE
        return as_matrix(lambda hz: (1 - kept) / (1 - kept * np.exp(delay * hz)))
    if kind == "fft":
        return as_matrix(lambda hz: (hz <= cutoff) * 1.0)
    raise GaitgateError(f"There is no filter {kind!r}.")
