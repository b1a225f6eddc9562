"""Judges recordings as the recogniser would judge the same samples arriving live."""

from collections.abc import Iterable
from dataclasses import dataclass

from gaitgate.recognition.evidence import THIEF_SHARE, Evidence, Template
from gaitgate.recognition.owner import Owner
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walks import Moment, WalkFollower, examine
from gaitgate.recognition.windows import cut


@dataclass(frozen=True, slots=True)
class Analysis:
    """All that can be known of a recording before it is compared with anyone."""

    moments: list[Moment]


def analyse(scorer: Scorer, samples: Samples) -> Analysis:
    follower = WalkFollower(scorer)
    return Analysis([follower.follow(s) for s in examine(scorer, cut(samples))])


def judge(
    scorer: Scorer,
    templates: Iterable[Template],
    analysis: Analysis,
    thief_share: float = THIEF_SHARE,
) -> list[Evidence]:
    """The evidence second by second; never empty."""
    owner = Owner(scorer, list(templates))
    return [owner.judge("", moment, thief_share) for moment in analysis.moments]


def judge_last(
    scorer: Scorer,
    templates: Iterable[Template],
    analysis: Analysis,
    thief_share: float = THIEF_SHARE,
) -> Evidence:
    """The last of what `judge` returns, at a cost that does not grow with the recording."""
    return Owner(scorer, list(templates)).judge("", analysis.moments[-1], thief_share)
