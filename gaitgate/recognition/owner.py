"""Compares a walk with a phone's templates, and says why the verdict is what it is."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gaitgate.recognition.evidence import Evidence, Template, Verdict
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.walking import LEAST_SWING
from gaitgate.recognition.walks import Moment
from gaitgate.recognition.windows import Floats

UNDER_WAY = 6  # seconds; the first steps from a standstill swing little in any pocket

REASONS = {
    Verdict.LEGITIMATE: "walks like the owner",
    Verdict.COUNTERFEIT: "does not walk like the owner",
    Verdict.UNDECIDED: "not sure yet whose walk this is",
}
NO_POCKET = "the phone does not seem to be in a trouser pocket"
UNFIT = "the phone's motion seems slow, smoothed or faulty"


class Owner:
    """A phone's templates, ready to be compared with its walks."""

    def __init__(self, scorer: Scorer, templates: list[Template]) -> None:
        self._scorer = scorer
        self._profiles = scorer.read(templates)
        self._enrolled = bool(templates)

    # Most phones never come near a verdict, so these wait until one does.
    @cached_property
    def _guarded(self) -> list[NDArray[np.float16]]:
        """As coarse as a stored template, since nearly every walking phone has these."""
        return [guarded.astype(np.float16) for guarded in self._scorer.guard(self._profiles)]

    @cached_property
    def _outlines(self) -> Floats:
        return self._scorer.outlines(self._profiles)

    @cached_property
    def _oddness(self) -> float:
        return self._scorer.own_oddness(self._profiles)

    def judge(self, phone: str, moment: Moment, thief_share: float) -> Evidence:
        score, verdict, reason = None, Verdict.UNDECIDED, moment.idle
        if not len(self._profiles):
            reason = (
                "enrolled with another model; enrol again" if self._enrolled else "not enrolled"
            )
        elif moment.summary is not None:
            score = self._scorer.score(self._profiles, moment.summary, moment.manner)
            if not moment.idle:
                verdict, reason = self._decide(score, moment.summary, moment, thief_share)
        return Evidence(
            phone,
            moment.at,
            moment.walk,
            not moment.idle,
            verdict,
            reason or REASONS[verdict],
            score,
            moment.manner.seconds,
            resting=moment.resting,
        )

    def admits(self, moment: Moment, thief_share: float) -> bool:
        """Whether `judge` would, without the cost of weighing an accusation."""
        if moment.idle or moment.summary is None or not len(self._profiles):
            return False
        score = self._scorer.score(self._profiles, moment.summary, moment.manner)
        return self._scorer.admits(score, moment.manner, thief_share) and self._holds(
            score, moment.summary, moment, thief_share
        )

    def _decide(
        self, score: float, summary: Floats, moment: Moment, share: float
    ) -> tuple[Verdict, str | None]:
        """The verdict, and any better reason for it than the usual one."""
        scorer, manner = self._scorer, moment.manner
        alike = scorer.admits(score, manner, share)
        if alike and self._holds(score, summary, moment, share):
            return Verdict.LEGITIMATE, None
        broad_score = math.inf
        if not alike and scorer.suspects(score):
            broad_score = scorer.score(self._outlines, scorer.outlines(summary), manner)
        unlike = scorer.accuses(broad_score, manner)
        if manner.swing < LEAST_SWING and manner.seconds > UNDER_WAY and not unlike:
            return Verdict.UNDECIDED, NO_POCKET
        if not (alike or unlike):
            return Verdict.UNDECIDED, None
        # Through a faulty sensor the owner seems a stranger, unless the fault is on both sides.
        oddness = self._oddness + scorer.oddness(summary)
        if oddness == math.inf:
            return Verdict.UNDECIDED, UNFIT
        accused = scorer.accuses(broad_score, manner, oddness)
        return Verdict.COUNTERFEIT if accused else Verdict.UNDECIDED, None

    def _holds(self, score: float, summary: Floats, moment: Moment, share: float) -> bool:
        """Whether a score still admits without what all would share, and after earlier walks."""
        least = score
        for guarded in self._guarded:
            profiles = guarded.astype(np.float32)
            least = min(least, self._scorer.score(profiles, summary, moment.manner))
        if past := moment.past:
            least -= self._scorer.suspicion(self._profiles, past.summary, past.weight(moment.at))
        return least == score or self._scorer.admits(least, moment.manner, share)
