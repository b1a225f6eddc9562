"""Keeps a fault of the sensor from passing for a likeness of gait.

A thief carries the owner's phone. If that phone is slow, smooths its readings or has a dead axis,
every walk it records leans the same way, and so does its template. Such a way is called a crowd,
since everyone is in it. A template that leans into one must also be matched without it.
"""

from dataclasses import dataclass

import numpy as np

from gaitgate.recognition.windows import Floats

RAMP = 0.07  # of leaning beyond the usual, over which the crowds come to be taken out in full
ROUNDS = 4  # crowds taken out of a template, the nearest first
UNFIT = 0.36  # a leaning that hardly any sound phone reaches in a trouser pocket
HOPELESS = 0.06  # beyond that. A fault so strong has sides that no known crowd shows, so none pass
SHARED = 1.5  # two walks that lean by x have about this times x² of likeness from that alone


@dataclass(frozen=True, slots=True)
class Crowds:
    directions: Floats  # a row of length one for each, as wide as the accelerometer's embedding
    usual: float = 1.0  # the leaning of sound phones, which the thresholds already allow for

    @property
    def _limit(self) -> float:
        return max(UNFIT, self.usual + UNFIT / 2)  # in a small embedding, everything leans

    def leaning(self, embedding: Floats) -> float:
        """The cosine to the nearest crowd."""
        plain = embedding[: self.directions.shape[1]]
        return float(self.directions.dot(plain).max() / np.sqrt(plain.dot(plain) + 1e-12))

    def unfit(self, embedding: Floats) -> bool:
        return self.leaning(embedding) > self._limit

    def shared(self, embedding: Floats) -> float:
        """How much more alike than usual any two people seem, who are recorded like this."""
        return min(SHARED * max(self.leaning(embedding) ** 2 - self.usual**2, 0), 1)

    def guard(self, profiles: Floats) -> Floats | None:
        """The profiles that a walk must match as well, if they differ from these."""
        if all(self.leaning(profile) <= self.usual for profile in profiles):
            return None
        return np.array([self._without(profile) for profile in profiles])

    def _without(self, profile: Floats) -> Floats:
        """What is left of a profile. The less that is, the closer a walk must match it."""
        leaning = self.leaning(profile)
        strength = min((leaning - self.usual) / RAMP, 1)
        if strength <= 0:
            return profile
        whole, gyroscope = np.split(profile, [self.directions.shape[1]])
        left = whole
        for _ in range(ROUNDS):
            along = self.directions.dot(left)
            left = left - max(along.max(), 0) * self.directions[along.argmax()]
        left = whole + strength * (left - whole)
        left *= np.linalg.norm(left) / np.linalg.norm(whole)
        left *= np.clip(1 - (leaning - self._limit) / HOPELESS, 0, 1)
        # The second network hears the same fault, and its crowds are not known.
        return np.concatenate([left, gyroscope * (strength < 0.5)])
