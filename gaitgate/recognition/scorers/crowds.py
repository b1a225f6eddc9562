"""Keeps a fault of the sensor from passing for a likeness of gait.

A thief carries the owner's phone. If that phone is slow, smooths its readings or has a dead axis,
every walk it records leans the same way, and so does its template. Such a way is called a crowd,
since everyone is in it. A template that leans into one must also be matched without it.

The crowds of listed faults are known exactly, so that even a slight leaning can be taken out. Any
other is foretold from the template, which is less sharp, since an unusual gait can look the same.
"""

import math
from dataclasses import dataclass

import numpy as np

from gaitgate.recognition.scorers.calibration import ramp
from gaitgate.recognition.scorers.forecast import Forecast
from gaitgate.recognition.windows import Floats

# Of leaning into a known crowd:
RAMP = 0.07  # beyond the usual, over which the crowds come to be taken out in full
UNFIT = 0.36  # which hardly any sound phone reaches in a trouser pocket
HOPELESS = 0.06  # beyond that. A fault so strong has sides that no crowd shows, so none pass
SHARED = 1.5  # two walks that lean by x have about this times x² of likeness from that alone
ROUNDS = 4  # crowds taken out of a template, the nearest first
# The same steps for a foretold crowd, in multiples of the usual likeness of strangers:
FORETOLD_RAMP = 0.9, 1.25
FORETOLD_UNFIT, FORETOLD_HOPELESS = 1.6, 2.2
ORDINARY = 0.6  # beyond which a walk begins to be odd


def taken_out(whole: Floats, directions: Floats, strength: float) -> Floats:
    """Without its leaning in any of `directions`, which are of length one."""
    left = whole
    for _ in range(ROUNDS):
        along = directions.dot(left)
        left = left - max(along.max(), 0) * directions[along.argmax()]
    return np.asarray(whole + strength * (left - whole))


@dataclass(frozen=True, slots=True)
class Crowds:
    directions: Floats  # a row of length one for each, as wide as the accelerometer's embedding
    usual: float = 1.0  # the leaning of sound phones, which the thresholds already allow for
    forecast: Forecast | None = None
    usual_likeness: float = 1.0  # that it foretells for them

    @property
    def _limit(self) -> float:
        return max(UNFIT, self.usual + UNFIT / 2)  # in a small embedding, everything leans

    def leaning(self, embedding: Floats) -> float:
        """The cosine to the nearest known crowd."""
        plain = embedding[: self.directions.shape[1]]
        return float(self.directions.dot(plain).max() / np.sqrt(plain.dot(plain) + 1e-12))

    def _foretold(self, embedding: Floats) -> float:
        return self.forecast.likeness(embedding) / self.usual_likeness if self.forecast else 0

    def unfit(self, embedding: Floats) -> bool:
        return self.oddness(embedding) == math.inf

    def oddness(self, summary: Floats) -> float:
        """An odd walk, as from other trousers or through a new fault, makes the owner seem a
        stranger. That of an unfit one is endless, so that it accuses nobody."""
        foretold = self._foretold(summary)
        if self.leaning(summary) > self._limit or foretold > FORETOLD_UNFIT:
            return math.inf
        return max(foretold - ORDINARY, 0)

    def shared(self, embedding: Floats) -> float:
        """How much more alike than usual any two people seem, who are recorded like this."""
        known = SHARED * (self.leaning(embedding) ** 2 - self.usual**2)
        foretold = (self._foretold(embedding) - 1) * self.usual_likeness
        return min(max(known, foretold, 0), 1)

    def without(self, profile: Floats) -> Floats:
        """What is left of a profile. The less that is, the closer a walk must match it."""
        leaning, foretold = self.leaning(profile), self._foretold(profile)
        known = ramp(leaning, self.usual, self.usual + RAMP)
        other = ramp(foretold, *FORETOLD_RAMP)
        left, gyroscope = profile[: self.directions.shape[1]], profile[self.directions.shape[1] :]
        if known:
            left = self._without_known(left, known)
        if other and self.forecast:
            crowd = self.forecast.direction(profile)
            left = left - other * max(crowd.dot(left), 0) * crowd
        left = left * (1 - ramp(leaning, self._limit, self._limit + HOPELESS))
        left = left * (1 - ramp(foretold, FORETOLD_UNFIT, FORETOLD_HOPELESS))
        # The second network hears the same fault, and its crowds are not known.
        return np.concatenate([left, gyroscope * (max(known, other) < 0.5)])

    def _without_known(self, whole: Floats, strength: float) -> Floats:
        left = taken_out(whole, self.directions, strength)
        return np.asarray(left * (np.linalg.norm(left) / np.linalg.norm(whole)))
