"""Turns an owner's walking into a template, and says what is still missing."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from statistics import fmean

import numpy as np

from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Template
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.scorers.pooling import unlike_pair
from gaitgate.recognition.scorers.stairs import MOSTLY_STAIRS
from gaitgate.recognition.walking import LEAST_SWING
from gaitgate.recognition.walks import OVERLAP, examine
from gaitgate.recognition.windows import Floats, Ticks, Windower, cut

WANTED_SECONDS = 45.0
USABLE_SECONDS = 8.0
MOST_WINDOWS = 1800  # of a longer enrolment, the newest half hour counts
POCKET_WARNING = (
    "The phone does not seem to be in a trouser pocket, so the gate will often stay shut. "
    "Enrol again with it low in a front one."
)
SENSOR_WARNING = (
    "The phone's motion seems slow, smoothed or faulty, so the gate will often stay shut. "
    "Set it to send 50 unfiltered samples a second, and enrol again at your usual pace, with it "
    "in a front trouser pocket where it cannot swing."
)
STAIRS_WARNING = (
    "This walk feels like stairs, so the gate will often stay shut. Enrol again on level ground."
)


@dataclass(frozen=True, slots=True)
class Progress:
    seconds: float  # of walking so far
    wanted_seconds: float
    usable: bool  # a template can be made, if a weak one
    complete: bool
    advice: str


class Enrolment:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._windower = Windower(gyroscope=True)
        self._stream = self._windower.open()
        self._recordings = 0
        self._walking: deque[tuple[int, Floats]] = deque(maxlen=MOST_WINDOWS)  # by recording
        self._seen = 0
        self._sparse = 0
        self._swings: deque[float] = deque(maxlen=MOST_WINDOWS)

    def add(self, samples: Samples) -> None:
        """The next batch of a live stream."""
        if len(samples):
            self._windower.add(self._stream, samples)
            self._learn(self._windower.take([self._stream]))

    def add_recording(self, samples: Samples) -> None:
        """A recording with a clock of its own."""
        self._learn(cut(samples))
        self._recordings += 1

    def _learn(self, ticks: Ticks) -> None:
        self._seen += len(ticks)
        self._sparse += int(ticks.sparse.sum())
        for second in examine(self._scorer, ticks):
            if second.embedding is not None:
                self._walking.append((self._recordings, second.embedding))
                self._swings.append(second.swing)

    def progress(self) -> Progress:
        seconds = len(self._walking) + OVERLAP if self._walking else 0.0
        missing = math.ceil(WANTED_SECONDS - seconds)
        advice = f"walk {missing} more second{'s' * (missing != 1)}"
        if missing <= 0:
            advice = "that is enough walking"
        elif self._sparse > self._seen / 2:
            advice = "too few samples a second; set the phone to send at least 20"
        elif self._seen > 10 and seconds < self._seen / 3:
            advice += ", steadily, with the phone in a trouser pocket (m/s², gravity included)"
        return Progress(seconds, WANTED_SECONDS, seconds >= USABLE_SECONDS, missing <= 0, advice)

    def warning(self, template: Template) -> str:
        """Why this enrolment's template will serve poorly, if it will."""
        if fmean(self._swings) < LEAST_SWING:
            return POCKET_WARNING
        crowds, stairs = self._scorer.crowds, self._scorer.stairs
        [profile] = self._scorer.read([template])
        if crowds and crowds.unfit(profile):
            return SENSOR_WARNING
        return STAIRS_WARNING if stairs and stairs.climb(profile) > MOSTLY_STAIRS else ""

    def template(self) -> Template:
        progress = self.progress()
        if not progress.usable:
            found = f"Found only {progress.seconds:.0f} s of walking"
            raise GaitgateError(f"{found}: {progress.advice}.")
        return self._scorer.template(list(self._by_recording().values()), progress.seconds)

    def unlike_recordings(self) -> list[int]:
        """Two that seem to be of different people, who would both get in; or none."""
        if not self._scorer.crowds:
            return []
        plain = {n: walk[:, : self._scorer.width] for n, walk in self._by_recording().items()}
        return list(unlike_pair(plain) or ())

    def _by_recording(self) -> dict[int, Floats]:
        # Only some recordings may have a gyroscope.
        widest = max((len(row) for _, row in self._walking), default=0)
        return {
            number: np.array([np.pad(row, (0, widest - len(row))) for _, row in rows])
            for number, rows in groupby(self._walking, itemgetter(0))
        }
