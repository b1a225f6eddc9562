"""Judges recordings as the recogniser would judge the same samples arriving live."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gaitgate.recognition.evidence import Evidence, Template
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walks import Moment, Owner, WalkFollower, examine
from gaitgate.recognition.windows import Floats, Tick, cut


@dataclass(frozen=True, slots=True)
class Analysis:
    """All that can be known of a recording before it is compared with anyone."""

    embeddings: Floats  # one row for each second of walking; there may be none
    moments: list[Moment]


def analyse(scorer: Scorer, samples: Samples) -> Analysis:
    seconds = examine(scorer, cut(samples) or [Tick(0.0)])
    rows = [second.embedding for second in seconds if second.embedding is not None]
    follower = WalkFollower(scorer)
    return Analysis(
        np.array(rows, np.float32) if rows else np.empty((0, scorer.width), np.float32),
        [follower.follow(second) for second in seconds],
    )


def judge(
    scorer: Scorer, templates: Iterable[Template], analysis: Analysis, thief_share: float = 0.01
) -> list[Evidence]:
    """The evidence second by second; never empty."""
    owner = Owner(scorer, list(templates))
    return [owner.judge("", moment, thief_share) for moment in analysis.moments]


def judge_last(
    scorer: Scorer, templates: Iterable[Template], analysis: Analysis, thief_share: float = 0.01
) -> Evidence:
    """The last of what `judge` returns, at a cost that does not grow with the recording."""
    return Owner(scorer, list(templates)).judge("", analysis.moments[-1], thief_share)
