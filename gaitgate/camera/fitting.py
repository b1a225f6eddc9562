"""Fits that a few badly cut silhouettes cannot pull."""

import numpy as np

from gaitgate.edges.motion.series import Doubles

ROUNDS = 4


def _trust(misfit: Doubles, least: float) -> Doubles:
    return np.asarray(1 / (1 + (misfit / (4 * np.median(np.abs(misfit)) + least)) ** 2))


def regress(columns: Doubles, values: Doubles) -> Doubles:
    weights = np.ones(len(values))
    for _ in range(ROUNDS):
        terms = np.linalg.lstsq(columns * weights[:, None], values * weights)[0]
        weights = _trust(values - columns @ terms, 1e-9)
    return np.asarray(terms, np.float64)


def smooth(t: Doubles, pixels: Doubles, over_s: float) -> tuple[Doubles, Doubles]:
    """The value and slope, at each time, of a line fitted to its neighbours."""
    ahead = t - t[:, None]
    nearness = np.exp(-0.5 * (ahead / over_s) ** 2)
    first, second = nearness * ahead, nearness * ahead**2
    trust = np.ones(len(t))
    for _ in range(ROUNDS):
        s0, s1, s2 = nearness @ trust, first @ trust, second @ trust + 1e-9
        y0, y1 = nearness @ (trust * pixels), first @ (trust * pixels)
        value, slope = np.array([s2 * y0 - s1 * y1, s0 * y1 - s1 * y0]) / (s0 * s2 - s1**2)
        trust = _trust(pixels - value, 0.2) ** 2
    return value, slope
