from types import SimpleNamespace

import numpy as np

from gaitgate.camera.models import gaussian, log_ratios, regression
from gaitgate.camera.study import Sample, run_trials
from gaitgate.camera.tables import Label

CADENCES = np.linspace(0, 1, 9)
WOBBLE = np.resize([0.01, -0.01], 9)


def person(offset):
    return np.c_[CADENCES, offset + CADENCES + WOBBLE]


def test_regression_knows_a_person_along_their_line_but_not_far_beyond_it():
    people = [person(0), person(0.1)]
    assert regression(people, np.array([1, 1])).argmax() == 0
    assert regression(people, np.array([0, 0.1])).argmax() == 1
    assert regression(people, np.array([3, 3]))[0] < regression(people, np.array([1, 1]))[0] - 5


def test_someone_unknown_is_likelier_to_be_anybody():
    people = [person(0) / 10, person(0) / 10 + 1, person(0) / 10 + (0, 1)]
    assert log_ratios(gaussian, people, np.array([0.05, 0.05]))[0] > 0
    assert (log_ratios(gaussian, people, np.array([0.6, 0.5])) < 0).all()


def test_the_pass_that_is_tried_is_left_out():
    """Among people who all walk alike, only a leak could do better than chance."""
    lots = np.random.default_rng(0)
    samples = [
        Sample(
            Label(None, str(number // 2), ""),
            SimpleNamespace(cadence=lots.normal(110, 5), stride_m=lots.normal(1.4, 0.1)),
        )
        for number in range(60)
    ]
    trials = run_trials(samples, samples, "gait", "gaussian")
    own = np.array([trial.score for trial in trials if trial.claimed == trial.true])
    others = np.array([trial.score for trial in trials if trial.claimed != trial.true])
    assert 0.35 < (own[:, None] > others).mean() < 0.65
