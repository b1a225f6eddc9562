"""Tells stairs from level ground. On stairs, owners are unlike their level selves, and everyone is
rather like everyone else."""

import numpy as np

from gaitgate.recognition.scorers.crowds import taken_out
from gaitgate.recognition.windows import Floats

DISTRUST = 3.5  # a window on stairs counts a thirtieth of one on the level
# On unknown stairs, climbers share far more than their leaning, so a multiple of it is taken out.
SHARED = 0.16  # of likeness, between a template and a walk that each climb by 1
LEAST_MULTIPLE = 3.0
MOSTLY_STAIRS = 0.8  # of climb, in a template


class Stairs:
    def __init__(self, kinds: Floats) -> None:
        """Each kind of climb is a row: its weights for an embedding of length one, then a bias."""
        self._weights, self._biases = np.ascontiguousarray(kinds[:, :-1]), kinds[:, -1]
        sizes = np.linalg.norm(self._weights, axis=1, keepdims=True)
        self._directions = self._weights / sizes
        self._multiple = max(SHARED * float(sizes.mean()) ** 2, LEAST_MULTIPLE)
        self._width = self._weights.shape[1]

    def climb(self, embeddings: Floats) -> Floats:
        """Of one embedding or several: 0 on the level, and about 1 on stairs."""
        plain = embeddings[..., : self._width]
        along = plain.dot(self._weights.T) / np.sqrt(np.vecdot(plain, plain) + 1e-12)[..., None]
        return np.asarray((along + self._biases).max(axis=-1, initial=0))

    def trust(self, embeddings: Floats) -> Floats:
        """What each window counts for, beside one on the level."""
        return np.asarray(np.exp(-DISTRUST * np.minimum(self.climb(embeddings), 1)))

    def without(self, profile: Floats) -> Floats:
        """What is left of a profile, that a stranger on the same stairs would not share."""
        if not (climb := float(self.climb(profile))):
            return profile
        left = taken_out(profile[: self._width], self._directions, self._multiple)
        # The second network feels the same stairs, and how it leans on them is not known.
        return np.concatenate([left, profile[self._width :] * (climb < MOSTLY_STAIRS)])
