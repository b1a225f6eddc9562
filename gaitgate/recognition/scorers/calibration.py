"""From a similarity to a log-likelihood ratio, and from that to a verdict."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

from gaitgate.recognition.evidence import Manner
from gaitgate.recognition.walking import LEAST_SWING
from gaitgate.recognition.windows import Doubles

SECONDS_TO_ADMIT = 4.5
SECONDS_TO_ACCUSE = 7.5
STEADY = 0.85
LEAST_STEADINESS = 0.6  # a walk that is still more ragged gets no further allowance
# Away from the thigh, people look alike. A walk must score more, the less its swing is a thigh's.
THIGH_SWING = LEAST_SWING + 0.1  # so that the doubt is felt by the time it is given as a reason
SUSPICION_GAIN, MOST_SUSPICION = 0.3, 2.0  # the most is for a past as unlike as most strangers'
HALF_SUSPICION = 3  # windows; a few odd steps say little


@dataclass(frozen=True, slots=True)
class Calibration:
    """The few scalars that are fitted on people the network never saw."""

    slope: float = 1.0
    offset: float = 0.0
    allowance: float = 0.0  # an unsteady walk says less against its walker
    pivot: float = 1.0  # the admitting similarity, at which it fades out: limping opens nothing
    half_seconds: float = 2.0  # a walk this long gives half the evidence of an endless one
    dilution: float = 0.0  # seconds; noise makes any short walk less like anyone, thieves included
    admit: float = math.inf  # the ratio that under 1% of thieves reach at any moment of a minute
    spread: float = 1.0  # of thieves' best ratios, which moves `admit` for other shares
    ragged_doubt: float = 0.0  # people also look alike as they hurry downstairs
    trunk_doubt: float = 12.0  # for each unit by which the swing falls short of a thigh's
    suspect: float = 0.0  # the highest score at which a walk's outline may accuse
    accuse: float = -math.inf  # of the outline's ratio, if the model has one
    ragged_excuse: float = 3.0  # doors, turns and stairs make an owner look like someone else
    odd_excuse: float = 1.5  # so do other trousers, or a new fault of the sensor
    change: float = -1.0  # the latest strides are another gait if less like the earlier ones
    usual_leaning: float = 1.0  # of sound phones' templates, into the model's crowds
    usual_likeness: float = 1.0  # of strangers, as foretold from those templates
    gyroscope_gain: float = 1.0  # under 1, if thieves are more often like the owner with it

    def log_ratio[Number: (float, Doubles)](
        self, similarity: Number, seconds: Number, unsteadiness: Number
    ) -> Number:
        similarity = similarity * (1 + self.dilution / seconds)
        allowed = self.allowance * unsteadiness * (self.pivot - similarity)
        endless = self.slope * similarity + self.offset + allowed
        return endless * seconds / (seconds + self.half_seconds)

    def doubt(self, manner: Manner) -> float:
        """What a walk must score beyond `admit`."""
        ragged = self.ragged_doubt * max(LEAST_STEADINESS - manner.steadiness, 0)
        return ragged + self.trunk_doubt * max(THIGH_SWING - manner.swing, 0)

    def suspicion(self, similarity: float, windows: float) -> float:
        """What a walk must score beyond `admit` after earlier ones, which had this similarity.
        Without it, each stop or stair would be a new try."""
        shortfall = SUSPICION_GAIN * self.slope * max(self.pivot - similarity, 0)
        return min(shortfall, MOST_SUSPICION) * windows / (windows + HALF_SUSPICION)

    def admits(self, score: float, manner: Manner, share: float) -> bool:
        seconds, steadiness, _ = manner
        shift = self.spread * _stricter(share)
        if shift < 0:  # the allowance lifts such scores, and must not help anyone in
            shift *= max(1 - self.allowance * unsteadiness(steadiness) / self.slope, 0)
        return seconds >= SECONDS_TO_ADMIT and score >= self.admit + shift + self.doubt(manner)

    def excuse(self, manner: Manner, oddness: float) -> float:
        """How far a walk must score below `accuse`."""
        seconds, steadiness, swing = manner
        if seconds < SECONDS_TO_ACCUSE or swing < LEAST_SWING:
            return math.inf
        return self.ragged_excuse * max(STEADY - steadiness, 0) + self.odd_excuse * oddness


def telling(manner: Manner) -> float:
    """How much a walk says against its walker, from 0 to 1. On stairs, owners fall short too."""
    return ramp(manner.steadiness, LEAST_STEADINESS, STEADY)


def ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0), 1)


def unsteadiness(steadiness: float) -> float:
    return 1 - max(steadiness, LEAST_STEADINESS)


@lru_cache(8)
def _stricter(share: float) -> float:
    return NormalDist().inv_cdf(0.01) - NormalDist().inv_cdf(share)
