"""The default network's last layers, in closed form.

Given a hundred or two people, gradient descent learns to tell those people apart and little else.
This only shrinks the directions in which one person's walks differ, which holds for strangers too.
"""

import numpy as np

from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.windows import Floats, Indices

RIDGE = 0.04  # of the mean variance
FLATTENING = 0.25  # of the directions in which whole groups of people are alike


def whitening(features: Floats, person: Indices, size: int) -> Floats:
    """The projection of centred `features`, which have a row for each stretch of walking."""
    residues = features.copy()
    for one in np.unique(person):
        residues[person == one] -= features[person == one].mean(axis=0)
    variances, axes = np.linalg.eigh((residues.T @ residues).astype(float))
    within = (axes / np.sqrt(variances + RIDGE * variances.mean())).astype(np.float32)
    within /= np.linalg.norm(features @ within, axis=1).mean()
    white = unit(features @ within)
    variances, axes = np.linalg.eigh((white.T @ white).astype(float))
    flattened = axes * (variances / variances.mean() + 1) ** -FLATTENING
    return np.asarray(within @ flattened[:, ::-1][:, :size], np.float32)
