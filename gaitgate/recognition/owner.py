"""Compares a walk with a phone's templates, and says why the verdict is what it is."""

from functools import cached_property

from gaitgate.recognition.evidence import Evidence, Manner, Template, Verdict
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

    # Most phones never come near a verdict, so these two wait until one does.
    @cached_property
    def _guarded(self) -> Floats | None:
        crowds = self._scorer.crowds
        return crowds.guard(self._profiles) if crowds else None

    @cached_property
    def _unfit(self) -> bool:
        crowds = self._scorer.crowds
        return crowds is not None and all(map(crowds.unfit, self._profiles))

    def judge(self, phone: str, moment: Moment, thief_share: float) -> Evidence:
        score, verdict, reason = None, Verdict.UNDECIDED, moment.idle
        if not len(self._profiles):
            reason = (
                "enrolled with another model; enrol again" if self._enrolled else "not enrolled"
            )
        elif moment.summary is not None:
            score = self._scorer.score(self._profiles, moment.summary, moment.manner)
            if not moment.idle:
                verdict, reason = self._decide(score, moment.summary, moment.manner, thief_share)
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

    def _decide(
        self, score: float, summary: Floats, manner: Manner, share: float
    ) -> tuple[Verdict, str | None]:
        """The verdict, and any better reason for it than the usual one."""
        scorer = self._scorer
        first = verdict = scorer.decide(score, manner, share)
        if first is Verdict.LEGITIMATE and self._guarded is not None:
            guarded = scorer.score(self._guarded, summary, manner)
            if scorer.decide(guarded, manner, share) is not Verdict.LEGITIMATE:
                verdict = Verdict.UNDECIDED
        if verdict is Verdict.LEGITIMATE:
            return verdict, None
        pocketless = manner.swing < LEAST_SWING and manner.seconds > UNDER_WAY
        if verdict is Verdict.UNDECIDED and pocketless:
            return verdict, NO_POCKET
        if first is Verdict.UNDECIDED or scorer.crowds is None:
            return verdict, None
        # Through a faulty sensor the owner seems a stranger, unless the fault is on both sides.
        if self._unfit or scorer.crowds.unfit(summary):
            return Verdict.UNDECIDED, UNFIT
        if verdict is Verdict.COUNTERFEIT:
            excused = scorer.decide(score + scorer.crowds.excuse(summary), manner, share)
            verdict = verdict if excused is verdict else Verdict.UNDECIDED
        return verdict, None
