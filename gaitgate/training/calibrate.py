"""Fits the few scalars that turn a model's similarities into ratios and verdicts."""

from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.recognition.windows import Doubles, Floats
from gaitgate.training.corpus import People, with_gyroscope, without_gyroscope
from gaitgate.training.looks import Enrolled, Looks, count_owners, look
from gaitgate.training.recipe import Report

# Each holds in every folder, and lies under the promised 1% to leave room for other people.
THIEVES_IN = 0.008  # at any moment of a minute
OWNERS_ACCUSED = 0.004
CHANGES_MISSED = 0.015
DILUTION = 1.0  # seconds; with it, about as many thieves pass at any length of walk
RAGGED_DOUBT = 6.0  # with it, about as many thieves pass on stairs as on the level
FORETOLD_TRUNK_DOUBT = 8.0  # less than usual, since a forecast holds the trunk against a walk too
ODD_EXCUSE, RAGGED_EXCUSE = 3.0, 6.0  # an outline's ratio falls far on such walks
# An accusation needs both: owners are seldom low in their score and in their outline at once.
SUSPECT, MOST_ACCUSING = -1.5, 0.5
BESIDE_STAIRS = 1 / 3  # of what raggedness counts for, in a model that knows stairs themselves
MOST_GYROSCOPE_GAIN = 0.97  # a little more room, since fewer people vouch for it
UNTRIED_GYROSCOPE_GAIN = 0.8  # of a kept model, if no folder has one
ENOUGH_PEOPLE = 30  # in all the folders together
PRIOR = 0.15  # the weight of owners in the fit, which favours the scores near the threshold


def calibrate(scorer: NetworkScorer, folders: list[People], report: Report) -> Calibration:
    enrolled = [Enrolled.of(scorer, without_gyroscope(people)) for people in folders]

    def usual(measure: Callable[[Floats], float]) -> float:
        return max(float(np.median(list(map(measure, some.profiles)))) for some in enrolled)

    usual_leaning = usual_likeness = 1.0
    if crowds := scorer.crowds:
        usual_leaning = usual(crowds.leaning)
        usual_likeness = usual(crowds.forecast.likeness) if crowds.forecast else 1.0
        scorer.crowds = replace(crowds, usual=usual_leaning, usual_likeness=usual_likeness)
    brief = [look(scorer, some, 10) for some in enrolled]
    # Two people in one walk are told apart as a thief's few seconds are from an enrolment.
    strangers = [looks.similarity[~looks.own & (looks.seconds < 6)] for looks in brief]
    scorer.change = max(float(np.quantile(found, 1 - CHANGES_MISSED)) for found in strangers)
    long = [look(scorer, some, 60) for some in enrolled]
    slope = max(_regress(brief + long, 1, 1)[1].slope, 1)  # roughly, to weigh the doubts by
    ragged = BESIDE_STAIRS if scorer.stairs else 1
    plain = Calibration(
        slope, half_seconds=0, dilution=DILUTION, ragged_doubt=ragged * RAGGED_DOUBT
    )
    if scorer.crowds and scorer.crowds.forecast:
        plain = replace(plain, trunk_doubt=FORETOLD_TRUNK_DOUBT)
    for _ in range(3):  # suspicion starts at the pivot, and so moves it
        plain = replace(plain, pivot=max(_likest_thieves(looks, plain) for looks in long))
    fits = [_regress(brief + long, plain.pivot, half) for half in (0.5, 1, 2, 4, 8)]
    found = replace(
        min(fits, key=lambda fit: fit[0])[1],
        ragged_doubt=plain.ragged_doubt,
        trunk_doubt=plain.trunk_doubt,
    )
    if not found.slope > 0:  # no error, which would lose the weights
        report(
            "Warning: this model admits nobody, since it finds the calibration people no more like "
            "themselves than like each other. Check whose recordings are whose, and set its "
            "thresholds again with --keep."
        )
        return Calibration()
    best = [looks.best_of_thieves(found) for looks in long]
    admit = _admitting(best)
    ordinary = max(float(np.quantile(ratios, 0.9)) for ratios in best)
    deviations = NormalDist().inv_cdf(1 - THIEVES_IN) - NormalDist().inv_cdf(0.9)
    most_accusing = 0.0
    if scorer.outline is not None:
        found = replace(
            found, suspect=SUSPECT, ragged_excuse=ragged * RAGGED_EXCUSE, odd_excuse=ODD_EXCUSE
        )
        most_accusing = MOST_ACCUSING
    accuse = min(float(np.quantile(of.accusing_owners(found), OWNERS_ACCUSED)) for of in brief)
    found = replace(
        found,
        admit=admit,
        spread=(admit - ordinary) / deviations,
        accuse=min(accuse, admit - 1, most_accusing),
        change=scorer.change,
        usual_leaning=usual_leaning,
        usual_likeness=usual_likeness,
    )
    if scorer.gyroscope_width:
        # Few folders have one, so it may only keep thieves out as well as they are kept out there
        # without it. That leaves it the margin that harder folders have forced on the rest.
        gains = [
            _likest_thieves(without, plain)
            / _likest_thieves(look(scorer, Enrolled.of(scorer, people), 60), plain)
            for people, without in zip(folders, long, strict=True)
            if with_gyroscope(people) == people.keys()
        ]
        gain = min(min(gains, default=UNTRIED_GYROSCOPE_GAIN), MOST_GYROSCOPE_GAIN)
        found = replace(found, gyroscope_gain=gain)
    report(f"{found}")
    if (count := sum(map(count_owners, folders))) < ENOUGH_PEOPLE:
        report(
            f"Warning: {count} people are too few to calibrate on, counting those who walk in two "
            f"sessions. Far more than 1% of thieves may get in; give {ENOUGH_PEOPLE} or more "
            "before this model guards a gate."
        )
    return found


def _likest_thieves(looks: Looks, plain: Calibration) -> float:
    """The similarity that only the permitted share of thieves ever reach."""
    return _admitting([looks.best_of_thieves(plain)]) / plain.slope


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
