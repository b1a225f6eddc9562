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
from gaitgate.recognition.enrolment import USABLE_SECONDS
from gaitgate.recognition.evidence import Manner
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import calibration as rules
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.recognition.trials import analyse
from gaitgate.recognition.walks import OVERLAP, Moment
from gaitgate.recognition.windows import Doubles, Floats, Indices
from gaitgate.training.corpus import People, strides_of

MOST_WALKS = 200  # of one person; with fewer, two or three walks would decide who is accused
TOO_FEW = "Each calibration folder needs two people who walk in two sessions."


@dataclass(frozen=True)
class Looks:
    """Every second of some walks, against every enrolment from another session."""

    manners: list[Manner]
    manner: Indices  # of each look, among those
    similarity: Doubles
    guarded: Doubles  # the lowest of that and the guarded similarities, which admits
    past: Doubles  # rows of the similarity of earlier walks, and of their weight
    own: NDArray[np.bool_]
    starts: Indices  # of each walk's run of looks at one enrolment
    outlines: Doubles  # their similarity, at each run's last look
    oddness: Doubles  # likewise

    def of_manner(self, measure: Callable[[Manner], float]) -> Doubles:
        values: Doubles = np.array(list(map(measure, self.manners)), float)
        return values[self.manner]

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
        after = np.flatnonzero(self.past[1])
        ratios[after] -= list(
            map(calibration.suspicion, *self.past[:, after].tolist(), strict=True)
        )
        return np.where(self.seconds < rules.SECONDS_TO_ADMIT, -99, ratios)

    def accusing_owners(self, calibration: Calibration) -> Doubles:
        """What `accuse` is compared with, as each owner's walk ends."""
        runs = np.flatnonzero(self.own[self.starts])
        ends = np.append(self.starts[1:], len(self.own))[runs] - 1
        ratios = calibration.log_ratio(
            self.outlines[runs], self.seconds[ends], self.unsteadiness[ends]
        )
        manners = [self.manners[n] for n in self.manner[ends]]
        ratios += list(map(calibration.excuse, manners, self.oddness[runs], strict=True))
        suspected = self.ratios(calibration)[ends] <= calibration.suspect
        return np.where(suspected, np.minimum(ratios, 99), 99)

    def best_of_thieves(self, calibration: Calibration) -> Doubles:
        best = np.maximum.reduceat(self.margins(calibration), self.starts)
        return np.asarray(best[~self.own[self.starts]])


@dataclass(frozen=True, slots=True)
class Enrolled:
    """Everyone in a folder enrols twice, on their first session and on their last."""

    people: People
    sessions: list[tuple[str, int]]  # for each profile
    profiles: Floats

    @classmethod
    def of(cls, scorer: NetworkScorer, people: People) -> Enrolled:
        enrolled, templates = [], []
        for name, sessions in people.items():
            for session in (0, len(sessions) - 1) if len(sessions) > 1 else ():
                with suppress(GaitgateError):
                    templates.append(enrol(scorer, first_minute(sessions[session])))
                    enrolled.append((name, session))
        if not templates:
            raise GaitgateError(TOO_FEW)
        return cls(people, enrolled, scorer.read(templates))


def count_owners(people: People) -> int:
    """Those who can enrol on one session and be tried on another, which takes no model to tell."""

    def gives_trials(sessions: list[list[Samples]], enrolled: int) -> bool:
        windows = sum(len(strides_of(walk)) for walk in first_minute(sessions[enrolled]))
        others = (s for n, s in enumerate(sessions) if n != enrolled)
        return windows + OVERLAP >= USABLE_SECONDS and any(
            len(strides_of(piece)) for walks in others for piece in _pieces(walks, 10)
        )

    return sum(
        gives_trials(sessions, 0) or gives_trials(sessions, len(sessions) - 1)
        for sessions in people.values()
        if len(sessions) > 1
    )


def look(scorer: NetworkScorer, enrolled: Enrolled, seconds: int) -> Looks:
    profiles = enrolled.profiles
    versions = np.vstack([profiles, *scorer.guard(profiles)])
    own_oddness = np.array([scorer.own_oddness(profile[None]) for profile in profiles])
    owners = [owner for owner, _ in enrolled.sessions]
    outlines = scorer.outlines(profiles)
    manners, runs, lasts = list[Manner](), [], []
    for name, sessions in enrolled.people.items():
        walks = [(n, piece) for n, s in enumerate(sessions) for piece in _pieces(s, seconds)]
        for session, walk in walks[:: len(walks) // MOST_WALKS + 1]:
            moments = [moment for moment in analyse(scorer, walk).moments if not moment.idle]
            if not moments:
                continue
            rows = len(manners) + np.arange(len(moments))
            manners += [moment.manner for moment in moments]
            summaries = [m.summary for m in moments if m.summary is not None]
            similarities = np.transpose([scorer.similarities(versions, s) for s in summaries])
            similarities = similarities.reshape(-1, len(profiles), len(summaries))
            unguarded, least = similarities[0], similarities.min(axis=0)
            pairs = np.stack([unguarded, least], axis=1)
            pasts = np.stack([_past(scorer, profiles, moment) for moment in moments], axis=2)
            tried = [n for n, used in enumerate(enrolled.sessions) if used != (name, session)]
            for n in tried:
                own = np.full(len(rows), owners[n] == name)
                columns = [rows, pairs[n], pasts[:, n], own]
                runs.append(np.vstack(columns))
            broadly = scorer.similarities(outlines, scorer.outlines(summaries[-1]))
            oddness = own_oddness + scorer.oddness(summaries[-1])
            lasts.append(np.array([broadly, oddness])[:, tried])
    if {bool(run[-1, 0]) for run in runs} != {True, False}:
        raise GaitgateError(TOO_FEW)
    manner, similarity, least, *past, own = np.hstack(runs)
    starts = np.cumsum([0] + [run.shape[1] for run in runs[:-1]])
    looks = manner.astype(np.intp), similarity, least, np.array(past), own > 0
    return Looks(manners, *looks, starts, *np.hstack(lasts))


def _past(scorer: NetworkScorer, profiles: Floats, moment: Moment) -> Doubles:
    if (past := moment.past) is None:
        return np.zeros((2, len(profiles)))
    weights = np.full(len(profiles), past.weight(moment.at))
    return np.array([scorer.similarities(profiles, past.summary), weights])


def _pieces(walks: list[Samples], seconds: int) -> Iterator[Samples]:
    for walk in walks:
        for start in np.arange(walk.t[0], walk.t[-1] - 9, seconds):
            yield walk[(walk.t >= start) & (walk.t < start + seconds)]
