"""Two views of what sets people's walks apart."""

from typing import Any

import numpy as np

from gaitgate.recognition.samples import Samples
from gaitgate.recognition.walking import find_strides
from gaitgate.recognition.windows import RATE, WINDOW, Floats, cut, stack


def spectra(walk: Samples) -> Floats:
    """For each window of walking, the amplitude spectrum of the acceleration's size."""
    _, strides = find_strides(stack(cut(walk)))
    size = np.linalg.norm(strides.acc, axis=1)
    size -= size.mean(axis=1, keepdims=True)
    return np.abs(np.fft.rfft(size * np.hanning(size.shape[1]))).astype(np.float32)


def f_ratio(people: list[Floats], top_hz: float = RATE / 2) -> dict[str, list[float]] | None:
    """At each frequency up to `top_hz`, the variance between people over that within one."""
    people = [windows for windows in people if len(windows) > 1]
    if len(people) < 2:
        return None
    between = np.var([windows.mean(axis=0) for windows in people], axis=0, ddof=1)
    within = np.mean([windows.var(axis=0, ddof=1) for windows in people], axis=0)
    ratio = between / np.maximum(within, 1e-12)
    hz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    shown = (hz > 0) & (hz <= top_hz)
    return {"hz": hz[shown].tolist(), "ratio": ratio[shown].tolist()}


def principal_components(probes: list[tuple[str, Floats]]) -> dict[str, Any] | None:
    """Each probe's embedding on the two axes of most variance."""
    vectors = np.array([vector for _, vector in probes], np.float64)
    if len(vectors) < 3 or vectors.shape[1] < 2 or not vectors.std(axis=0).any():
        return None
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    variances, scaled = sizes**2, left * sizes
    shares, points = variances / variances.sum(), scaled[:, :2]
    return {
        "explained": shares[:2].tolist(),
        "people": [person for person, _ in probes],
        "points": points.round(4).tolist(),
    }
