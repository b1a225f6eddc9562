"""The two walks that the phone page guides: enrolment, and a test. Neither opens anything."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from gaitgate.errors import GaitgateError
from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import Evidence, Template, Verdict
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import Scorer

ENROLMENT_S = 60.0
TEST_S = 15.0  # of unbroken walking: about an approach to a gate
LONGEST_S = 600.0
LONGEST_STOP_S = 30.0  # in an enrolment; after it, the phone may be in other hands


@dataclass(frozen=True, slots=True)
class Step:
    walked_s: float
    left_s: float  # zero once it is done
    advice: str = ""
    verdict: Verdict | None = None


class GuidedWalk(ABC):
    """Holds no raw motion beyond the last few seconds."""

    def __init__(self) -> None:
        self._span: tuple[float, float] | None = None

    def add(self, samples: Samples) -> Step:
        if self._span:
            samples = samples[samples.t > self._span[1]]  # a batch may be sent twice
        if len(samples):
            first, last = self._span[0] if self._span else samples.t.item(0), samples.t.item(-1)
            if last - first > LONGEST_S:
                raise GaitgateError("too little walking was found in ten minutes; start again")
            self._span = first, last
        return self._take(samples, self._span[1] - self._span[0] if self._span else 0.0)

    @abstractmethod
    def _take(self, samples: Samples, elapsed: float) -> Step: ...


class EnrolmentWalk(GuidedWalk):
    def __init__(self, scorer: Scorer, label: str) -> None:
        super().__init__()
        self.label = label
        self.enrolment = Enrolment(scorer)
        self._walked_until = self._stopped_s = 0.0

    def _take(self, samples: Samples, elapsed: float) -> Step:
        before = self.enrolment.progress().seconds
        if self._stopped_s <= LONGEST_STOP_S:
            self.enrolment.add(samples)
        progress = self.enrolment.progress()
        if progress.seconds > before:
            self._walked_until = elapsed
        self._stopped_s = elapsed - self._walked_until
        if self._stopped_s > LONGEST_STOP_S and not progress.complete:
            raise GaitgateError(
                f"no walking for {LONGEST_STOP_S:.0f} s; start again, and {progress.advice}"
            )
        left = max(ENROLMENT_S - elapsed, progress.wanted_seconds - progress.seconds, 0)
        struggling = elapsed > 12 and progress.seconds < elapsed / 3
        return Step(progress.seconds, left, progress.advice if struggling else "")


class TrialWalk(GuidedWalk):
    def __init__(self, scorer: Scorer, templates: tuple[Template, ...], thief_share: float) -> None:
        super().__init__()
        self._recogniser = Recogniser(scorer, thief_share, catch_replays=False)
        self._recogniser.set_templates("", templates)
        self._latest: Evidence | None = None

    def _take(self, samples: Samples, elapsed: float) -> Step:
        self._recogniser.feed("", samples)
        for evidence in self._recogniser.step():
            self._latest = evidence
            if evidence.walking and evidence.seconds >= TEST_S:
                return Step(evidence.seconds, 0, evidence.reason, evidence.verdict)
        if self._latest and self._latest.walking:
            return Step(self._latest.seconds, TEST_S - self._latest.seconds)
        return Step(0, TEST_S, self._latest.reason if self._latest and elapsed > 8 else "")
