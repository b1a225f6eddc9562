"""A phone that is not on the thigh. The walks are altered, so these prove only the plumbing."""

from dataclasses import replace

import pytest
from demo_walks import GUARDED, SCORER, on_the_trunk, send, thieves_in, walk, watching

from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import Manner, Verdict
from gaitgate.recognition.scorers import load_scorer


@pytest.mark.parametrize("name", GUARDED)
def test_a_score_that_admits_from_a_thigh_does_not_from_the_trunk(name):
    scorer = load_scorer(name)
    score = scorer.calibration.admit + 4
    verdicts = [scorer.admits(score, Manner(10, 0.9, swing), 0.01) for swing in (1.9, 0.6)]
    assert verdicts == [True, False]


@pytest.mark.parametrize(
    ("manner", "below", "accuses"),
    [
        (Manner(10, 0.9, 1.9), 0.1, True),
        (Manner(10, 0.7, 1.9), 0.1, False),  # as an owner in a crowd
        (Manner(10, 0.7, 1.9), 1, True),
        (Manner(10, 0.9, 0.6), 20, False),
    ],
)
def test_only_a_walk_from_a_thigh_accuses_and_a_ragged_one_must_score_lower(manner, below, accuses):
    assert SCORER.accuses(SCORER.calibration.accuse - below, manner) == accuses


def test_a_model_that_knows_nothing_of_the_trunk_admits_no_thief_from_it():
    scorer = load_scorer("harmonics")
    scorer.crowds, scorer.calibration = None, replace(scorer.calibration, trunk_doubt=12)
    assert not thieves_in(scorer, on_the_trunk, 10)
    scorer.calibration = replace(scorer.calibration, trunk_doubt=0)
    assert thieves_in(scorer, on_the_trunk, 10)


@pytest.mark.parametrize("walker", "abc")
def test_it_accuses_nobody_and_says_where_the_phone_belongs(walker):
    evidence = send(watching(), on_the_trunk(walk(f"{walker}-later", 5, 35)))
    assert {e.verdict for e in evidence} == {Verdict.UNDECIDED}
    assert "trouser pocket" in evidence[-1].reason


@pytest.mark.parametrize(("carried", "warned"), [(on_the_trunk, True), (lambda walk: walk, False)])
def test_an_enrolment_warns_of_it(carried, warned):
    enrolment = Enrolment(SCORER)
    enrolment.add_recording(carried(walk("a-first")))
    assert ("trouser pocket" in enrolment.warning(enrolment.template())) is warned
