"""The default network's last layers, in closed form.

Given a hundred or two people, gradient descent learns to tell those people apart and little else.
This only shrinks the directions in which one person's walks differ, which holds for strangers too.
"""

import numpy as np

from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.windows import Doubles, Floats, Indices

RIDGE = 0.04  # of the mean variance
FLATTENING = 0.25  # of the directions in which whole groups of people are alike
SHARED_WEIGHT = 0.1  # likewise, in the last layer: of all the variance, beside each person's own


def whitening(features: Floats, person: Indices, size: int) -> Floats:
    """The projection of centred `features`, which have a row for each stretch of walking."""
    variances, axes = np.linalg.eigh(_scatter(features, person))
    within = (axes / np.sqrt(variances + RIDGE * variances.mean())).astype(np.float32)
    within /= np.linalg.norm(features @ within, axis=1).mean()
    white = unit(features @ within)
    variances, axes = np.linalg.eigh((white.T @ white).astype(float))
    flattened = axes * (variances / variances.mean() + 1) ** -FLATTENING
    widest = flattened[:, : -size - 1 : -1]
    return np.asarray(within @ widest, np.float32)


def noisiest(features: Floats, person: Indices, count: int) -> Floats:
    """Rows `N`, such that `x - x @ N.T @ N` varies no more along them than along the next noisiest.

    That does nearly as well as a full whitening, for a third of the arithmetic.
    """
    everyone = _scatter(features, np.zeros_like(person))
    variances, axes = np.linalg.eigh(_scatter(features, person) + SHARED_WEIGHT * everyone)
    variances += RIDGE * variances.mean()
    kept = np.sqrt(variances[-count - 1] / variances[-count:])
    return np.asarray((axes[:, -count:] * np.sqrt(1 - kept)).T, np.float32)


def _scatter(features: Floats, person: Indices) -> Doubles:
    """Around each person's mean."""
    residues = features.copy()
    for one in np.unique(person):
        residues[person == one] -= features[person == one].mean(axis=0)
    return np.asarray(residues.T @ residues, float)
