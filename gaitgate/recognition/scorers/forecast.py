"""Tells from one template how alike everyone would look who was recorded in the same way.

No list of faults is complete. This small network was fitted on thousands of made-up ones, and so
also answers for a fault between or beside those, or for a phone that swings in a bag.
"""

import math

import numpy as np

from gaitgate.recognition.windows import Floats

DEVIATIONS = 2.5  # above the mean likeness of strangers, where the closest of them are
SPREAD = 0.08  # of that likeness, unless the network says otherwise


class Forecast:
    def __init__(self, units: Floats) -> None:
        """Each hidden unit is a row: its weights and bias, then what it adds to the mean likeness
        of strangers, to the logarithm of their spread, and to their mean embedding."""
        self._width = width = (units.shape[1] - 3) // 2
        parts = map(np.ascontiguousarray, np.split(units, [width, width + 1, width + 3], axis=1))
        self._weights, biases, self._to_likeness, self._to_crowd = parts
        self._biases = biases.ravel()

    def _active(self, embedding: Floats) -> Floats:
        plain = embedding[: self._width]
        along: Floats = self._weights.dot(plain) / math.sqrt(plain.dot(plain) + 1e-12)
        along += self._biases
        return np.maximum(along, 0)

    def likeness(self, embedding: Floats) -> float:
        """The cosine that the closest strangers would reach."""
        mean, wider = self._active(embedding).dot(self._to_likeness).tolist()
        return float(mean + DEVIATIONS * SPREAD * math.exp(wider))

    def direction(self, embedding: Floats) -> Floats:
        """In which they would all lean."""
        crowd = self._active(embedding).dot(self._to_crowd)
        return np.asarray(crowd / math.sqrt(crowd.dot(crowd) + 1e-12))
