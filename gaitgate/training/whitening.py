"""The default model's weights, in closed form.

Given a hundred or two people, a network learns to tell those people apart and little else. This
only shrinks the directions in which one person's walks differ, which carries over to strangers.
"""

import numpy as np

from gaitgate.recognition.features import PACES
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.windows import Floats
from gaitgate.training.corpus import Indices

RIDGE = 0.04  # of the mean variance
PACE_WEIGHT = 0.12  # cadence is added back, because training walks vary it on purpose
FLATTENING = 0.25  # of the directions in which whole groups of people are alike


def whitening(features: Floats, person: Indices, size: int) -> Floats:
    """The projection of centred `features`, which have a row for each stretch of walking."""
    gait = features[:, :-PACES]
    residues = gait.copy()
    for one in np.unique(person):
        residues[person == one] -= gait[person == one].mean(axis=0)
    variances, axes = np.linalg.eigh((residues.T @ residues).astype(float))
    within = (axes / np.sqrt(variances + RIDGE * variances.mean())).astype(np.float32)
    weights = np.eye(features.shape[1], dtype=np.float32) * PACE_WEIGHT
    weights[:-PACES, :-PACES] = within / np.linalg.norm(gait @ within, axis=1).mean()
    white = unit(features @ weights)
    variances, axes = np.linalg.eigh((white.T @ white).astype(float))
    flattened = axes * (variances / variances.mean() + 1) ** -FLATTENING
    return np.asarray(weights @ flattened[:, ::-1][:, :size], np.float32)
