"""From a similarity to a log-likelihood ratio, and from that to a verdict."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from gaitgate.recognition.evidence import Verdict

SECONDS_TO_ADMIT = 4.5
SECONDS_TO_ACCUSE = 7.5
STEADY = 0.75  # stairs and crowds make an owner look like someone else, so they accuse nobody


@dataclass(frozen=True, slots=True)
class Calibration:
    """The few scalars that are fitted on people the network never saw."""

    slope: float = 1.0
    offset: float = 0.0
    half_seconds: float = 2.0  # a walk this long gives half the evidence of an endless one
    admit: float = math.inf  # the ratio that 1% of thieves reach at some moment of a long walk
    spread: float = 1.0  # of thieves' best ratios, which moves `admit` for other shares
    accuse: float = -math.inf
    change: float = -1.0  # the latest strides are another gait if less like the earlier ones

    def log_ratio(self, similarity: float, seconds: float) -> float:
        return (self.slope * similarity + self.offset) * seconds / (seconds + self.half_seconds)

    def decide(self, score: float, seconds: float, steadiness: float, share: float) -> Verdict:
        stricter = NormalDist().inv_cdf(0.01) - NormalDist().inv_cdf(share)
        if seconds >= SECONDS_TO_ADMIT and score >= self.admit + self.spread * stricter:
            return Verdict.LEGITIMATE
        if seconds >= SECONDS_TO_ACCUSE and steadiness >= STEADY and score <= self.accuse:
            return Verdict.COUNTERFEIT
        return Verdict.UNDECIDED
