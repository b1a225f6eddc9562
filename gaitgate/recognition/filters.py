"""The three low-pass filters that a model may be trained with, each as a matrix over a window."""

from dataclasses import replace
from functools import cache

import numpy as np

from gaitgate.errors import GaitgateError
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import RATE, WINDOW, Floats


def low_pass(strides: Strides, kind: str, hz: float) -> Strides:
    if kind == "none":
        return strides
    rows = strides.acc.reshape(-1, WINDOW) @ _matrix(kind, hz)  # one product, not one a window
    return replace(strides, acc=rows.reshape(strides.acc.shape))


@cache
def _matrix(kind: str, cutoff: float) -> Floats:
    hz = np.fft.rfftfreq(3 * WINDOW, 1 / RATE)
    if kind == "butterworth":  # fourth order, run forwards and backwards
        response = 1 / (1 + (np.tan(np.pi * hz / RATE) / np.tan(np.pi * cutoff / RATE)) ** 8)
    elif kind == "kalman":  # for a random walk, with the gain at which it settles
        gain = 1 - np.exp(-2 * np.pi * cutoff / RATE)
        response = gain / (1 - (1 - gain) * np.exp(-2j * np.pi * hz / RATE))
    elif kind == "fft":
        response = (hz <= cutoff) * 1.0
    else:
        raise GaitgateError(f"There is no filter {kind!r}.")
    padded = np.pad(np.eye(WINDOW), ((0, 0), (WINDOW, WINDOW)), "symmetric")
    matrix = np.fft.irfft(np.fft.rfft(padded) * response)[:, WINDOW:-WINDOW]
    return np.where(np.abs(matrix) > 1e-7, matrix, 0).astype(np.float32)
