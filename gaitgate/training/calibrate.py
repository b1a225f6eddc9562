"""Fits the few scalars that turn a model's similarities into ratios and verdicts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from gaitgate.errors import GaitgateError
from gaitgate.evaluation.scoring import enrol
from gaitgate.evaluation.study import first_minute
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import calibration as rules
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.recognition.trials import analyse
from gaitgate.recognition.windows import Doubles
from gaitgate.training.corpus import People, with_gyroscope, without_gyroscope
from gaitgate.training.recipe import Report

# Each holds in every folder, and lies under the promised 1% to leave room for other people.
THIEVES_IN = 0.009  # at any moment of a minute
OWNERS_ACCUSED = 0.005
CHANGES_MISSED = 0.015
DILUTION = 0.7  # seconds; with it, about as many thieves pass at any length of walk
MOST_GYROSCOPE_GAIN = 0.97  # a little more room, since fewer people vouch for it
MOST_WALKS = 40  # of one person
PRIOR = 0.15  # the weight of owners in the fit, which favours the scores near the threshold


@dataclass(frozen=True, slots=True)
class Looks:
    """Every second of some walks, against every enrolment from another session."""

    similarity: Doubles
    seconds: Doubles
    steadiness: Doubles
    unsteadiness: Doubles
    own: NDArray[np.bool_]
    starts: NDArray[np.intp]  # of each walk's run of looks at one enrolment

    def ratios(self, calibration: Calibration) -> Doubles:
        return calibration.log_ratio(self.similarity, self.seconds, self.unsteadiness)

    def best_of_thieves(self, calibration: Calibration) -> Doubles:
        ratios = np.where(self.seconds >= rules.SECONDS_TO_ADMIT, self.ratios(calibration), -99)
        return np.asarray(np.maximum.reduceat(ratios, self.starts)[~self.own[self.starts]])


def calibrate(scorer: NetworkScorer, folders: list[People], report: Report) -> Calibration:
    recorded, folders = folders, [without_gyroscope(people) for people in folders]
    brief = [look(scorer, people, 10) for people in folders]
    # Two people in one walk are told apart as a thief's few seconds are from an enrolment.
    strangers = [looks.similarity[~looks.own & (looks.seconds < 6)] for looks in brief]
    scorer.change = max(float(np.quantile(found, 1 - CHANGES_MISSED)) for found in strangers)
    long = [look(scorer, people, 60) for people in folders]
    pivot = max(map(_likest_thieves, long))
    fits = [_regress(brief + long, pivot, half_seconds) for half_seconds in (0.5, 1, 2, 4, 8)]
    found = min(fits, key=lambda fit: fit[0])[1]
    best = [looks.best_of_thieves(found) for looks in long]
    admit = _admitting(best)
    usual = max(float(np.quantile(ratios, 0.9)) for ratios in best)
    deviations = NormalDist().inv_cdf(1 - THIEVES_IN) - NormalDist().inv_cdf(0.9)
    accuse = min(_accusing_ratio(looks, found) for looks in brief)
    found = replace(
        found,
        admit=admit,
        spread=(admit - usual) / deviations,
        accuse=min(accuse, admit - 1, 0),
        change=scorer.change,
    )
    if scorer.gyroscope_width:
        # Few folders have one, so it may only keep thieves out as well as they are kept out there
        # without it. That leaves it the margin that harder folders have forced on the rest.
        gains = [
            _likest_thieves(plain) / _likest_thieves(look(scorer, people, 60))
            for people, plain in zip(recorded, long, strict=True)
            if with_gyroscope(people) == people.keys()
        ]
        found = replace(found, gyroscope_gain=min(*gains, MOST_GYROSCOPE_GAIN))
    report(f"{found}")
    return found


def look(scorer: NetworkScorer, people: People, seconds: int) -> Looks:
    """Everyone enrols twice, on their first session and on their last."""
    enrolled, templates = [], []
    for name, sessions in people.items():
        for session in sorted({0, len(sessions) - 1}) if len(sessions) > 1 else ():
            with suppress(GaitgateError):
                templates.append(enrol(scorer, first_minute(sessions[session])))
                enrolled.append((name, session))
    profiles, runs = scorer.read(templates), []
    for name, sessions in people.items():
        walks = [(n, piece) for n, s in enumerate(sessions) for piece in _pieces(s, seconds)]
        for session, walk in walks[:: len(walks) // MOST_WALKS + 1]:
            moments = [moment for moment in analyse(scorer, walk).moments if not moment.idle]
            if not moments:
                continue
            state = [(m.seconds, m.steadiness, rules.unsteadiness(m.steadiness)) for m in moments]
            columns = np.array(state).T
            summaries = [m.summary for m in moments if m.summary is not None]
            similarities = np.transpose([scorer.similarities(profiles, s) for s in summaries])
            runs += [
                np.vstack([similarity, columns, np.full(len(moments), owner == name)])
                for (owner, of), similarity in zip(enrolled, similarities, strict=True)
                if (owner, of) != (name, session)
            ]
    if {bool(run[-1, 0]) for run in runs} != {True, False}:
        raise GaitgateError("Each calibration folder needs two people who walk in two sessions.")
    similarity, length, steadiness, unsteadiness, own = np.hstack(runs)
    starts = np.cumsum([0] + [run.shape[1] for run in runs[:-1]])
    return Looks(similarity, length, steadiness, unsteadiness, own > 0, starts)


def _likest_thieves(looks: Looks) -> float:
    """The similarity that only the permitted share of thieves ever reach."""
    return _admitting([looks.best_of_thieves(Calibration(half_seconds=0, dilution=DILUTION))])


def _pieces(walks: list[Samples], seconds: int) -> Iterator[Samples]:
    for walk in walks:
        for start in np.arange(walk.t[0], walk.t[-1] - 9, seconds):
            yield walk[(walk.t >= start) & (walk.t < start + seconds)]


def _admitting(best: list[Doubles]) -> float:
    return max(float(np.quantile(of_thieves, 1 - THIEVES_IN)) for of_thieves in best)


def _regress(folders: list[Looks], pivot: float, half_seconds: float) -> tuple[float, Calibration]:
    """Logistic regression by Newton's method, with every folder weighing alike."""
    terms = [Calibration(a, b, c, pivot, half_seconds, DILUTION) for a, b, c in np.eye(3).tolist()]
    x = np.hstack([[looks.ratios(term) for term in terms] for looks in folders])
    own = np.concatenate([looks.own for looks in folders])
    weights = np.concatenate(
        [np.where(f.own, PRIOR / f.own.sum(), (1 - PRIOR) / (~f.own).sum()) for f in folders]
    )
    fitted, odds = np.zeros(3), np.full(len(own), np.log(PRIOR / (1 - PRIOR)))
    for _ in range(12):
        chance = 0.5 + 0.5 * np.tanh((fitted @ x + odds) / 2)
        bend = x * (weights * chance * (1 - chance)) @ x.T + 1e-5 * np.eye(3)
        fitted -= np.linalg.solve(bend, x @ (weights * (chance - own)) + 1e-5 * fitted)
    loss = weights @ np.logaddexp(0, (fitted @ x + odds) * np.where(own, -1, 1))
    slope, offset, allowance = fitted.tolist()
    return float(loss), Calibration(slope, offset, allowance, pivot, half_seconds, DILUTION)


def _accusing_ratio(looks: Looks, calibration: Calibration) -> float:
    able = (looks.seconds >= rules.SECONDS_TO_ACCUSE) & (looks.steadiness >= rules.STEADY)
    ends = np.append(looks.starts[1:], len(able)) - 1
    ratios = np.where(able, looks.ratios(calibration), 99)[ends]
    return float(np.quantile(ratios[looks.own[ends]], OWNERS_ACCUSED))
