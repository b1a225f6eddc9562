"""Tries everyone's walks against everyone's enrolments, second by second."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gaitgate.errors import GaitgateError
from gaitgate.evaluation.scoring import enrol
from gaitgate.evaluation.study import first_minute
from gaitgate.recognition.evidence import Manner
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import calibration as rules
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.recognition.trials import analyse
from gaitgate.recognition.windows import Doubles, Floats, Indices
from gaitgate.training.corpus import People

MOST_WALKS = 200  # of one person; with fewer, two or three walks would decide who is accused
TOO_FEW = "Each calibration folder needs two people who walk in two sessions."


@dataclass(frozen=True)
class Looks:
    """Every second of some walks, against every enrolment from another session."""

    manners: list[Manner]
    manner: Indices  # of each look, among those
    similarity: Doubles
    guarded: Doubles  # the lower of that and the similarity without the crowds, which admits
    own: NDArray[np.bool_]
    starts: Indices  # of each walk's run of looks at one enrolment

    def of_manner(self, measure: Callable[[Manner], float]) -> Doubles:
        return np.array([measure(manner) for manner in self.manners], float)[self.manner]

    @cached_property
    def seconds(self) -> Doubles:
        return self.of_manner(lambda manner: manner.seconds)

    @cached_property
    def unsteadiness(self) -> Doubles:
        return self.of_manner(lambda manner: rules.unsteadiness(manner.steadiness))

    def ratios(self, calibration: Calibration) -> Doubles:
        return calibration.log_ratio(self.similarity, self.seconds, self.unsteadiness)

    def margins(self, calibration: Calibration) -> Doubles:
        """What `admit` is compared with."""
        ratios = calibration.log_ratio(self.guarded, self.seconds, self.unsteadiness)
        ratios -= self.of_manner(calibration.doubt)
        return np.where(self.seconds < rules.SECONDS_TO_ADMIT, -99, ratios)

    def best_of_thieves(self, calibration: Calibration) -> Doubles:
        best = np.maximum.reduceat(self.margins(calibration), self.starts)
        return np.asarray(best[~self.own[self.starts]])


def enrol_everyone(scorer: NetworkScorer, people: People) -> tuple[list[tuple[str, int]], Floats]:
    """Everyone enrols twice, on their first session and on their last."""
    enrolled, templates = [], []
    for name, sessions in people.items():
        for session in sorted({0, len(sessions) - 1}) if len(sessions) > 1 else ():
            with suppress(GaitgateError):
                templates.append(enrol(scorer, first_minute(sessions[session])))
                enrolled.append((name, session))
    if not templates:
        raise GaitgateError(TOO_FEW)
    return enrolled, scorer.read(templates)


def look(scorer: NetworkScorer, people: People, seconds: int) -> Looks:
    enrolled, profiles = enrol_everyone(scorer, people)
    guarded = scorer.crowds.guard(profiles) if scorer.crowds else None
    both = np.vstack([profiles, profiles if guarded is None else guarded])
    manners, runs = list[Manner](), []
    for name, sessions in people.items():
        walks = [(n, piece) for n, s in enumerate(sessions) for piece in _pieces(s, seconds)]
        for session, walk in walks[:: len(walks) // MOST_WALKS + 1]:
            moments = [moment for moment in analyse(scorer, walk).moments if not moment.idle]
            if not moments:
                continue
            rows = len(manners) + np.arange(len(moments))
            manners += [moment.manner for moment in moments]
            summaries = [m.summary for m in moments if m.summary is not None]
            similarities = np.transpose([scorer.similarities(both, s) for s in summaries])
            pairs = np.stack(np.split(similarities, 2), axis=1)
            runs += [
                np.vstack([rows, pair, np.full(len(moments), owner == name)])
                for (owner, of), pair in zip(enrolled, pairs, strict=True)
                if (owner, of) != (name, session)
            ]
    if {bool(run[-1, 0]) for run in runs} != {True, False}:
        raise GaitgateError(TOO_FEW)
    manner, similarity, other, own = np.hstack(runs)
    starts = np.cumsum([0] + [run.shape[1] for run in runs[:-1]])
    least = np.minimum(similarity, other)
    return Looks(manners, manner.astype(np.intp), similarity, least, own > 0, starts)


def _pieces(walks: list[Samples], seconds: int) -> Iterator[Samples]:
    for walk in walks:
        for start in np.arange(walk.t[0], walk.t[-1] - 9, seconds):
            yield walk[(walk.t >= start) & (walk.t < start + seconds)]
