"""Walks played backwards, and in jerks, stand in for stairs: these prove only the plumbing."""

import numpy as np
import pytest
from demo_walks import GUARDED, admitted, in_turn, thieves_in, walk
from support import climbing

from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import Manner, Template, Verdict
from gaitgate.recognition.owner import Owner
from gaitgate.recognition.scorers import load_scorer
from gaitgate.recognition.scorers.crowds import Crowds
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.scorers.stairs import Stairs
from gaitgate.recognition.trials import analyse, judge
from gaitgate.recognition.walks import Moment


@pytest.fixture
def scorer():
    """One that knows these stairs, and has no other guard."""
    scorer = load_scorer("embedding")
    scorer.crowds = scorer.stairs = None
    climbs = [analyse(scorer, climbing(walk(f"{p}-first"))).moments[-1].summary for p in "abc"]
    direction = unit(np.sum(climbs, axis=0))
    scorer.stairs = Stairs(np.float32([[*direction * 3, -0.3]]))
    return scorer


def evidence(scorer, *parts):
    return judge(scorer, [enrol(scorer, [walk("a-first")])], analyse(scorer, in_turn(*parts)))


def test_a_template_from_stairs_admits_no_thief_on_them(scorer):
    assert thieves_in(scorer, climbing) == 0
    scorer.stairs = None
    assert thieves_in(scorer, climbing) > 0


@pytest.mark.parametrize(("walked", "warned"), [(climbing, True), (lambda level: level, False)])
def test_an_enrolment_warns_of_stairs(scorer, walked, warned):
    enrolment = Enrolment(scorer)
    enrolment.add_recording(walked(walk("a-first")))
    assert ("level ground" in enrolment.warning(enrolment.template())) is warned


def test_the_less_a_model_leans_on_stairs_the_more_of_that_is_taken_out():
    plain, faint = (Stairs(np.float32([[size, 0, 0]])) for size in (4, 10))
    assert plain.without(np.float32([0.1, 1])) == pytest.approx([-0.2, 1])
    assert faint.without(np.float32([0.1, 1])) == pytest.approx([-1.5, 1])


def test_taking_out_the_stairs_does_not_undo_the_guard_against_a_fault():
    """The thief shares only the fault with the template, and leans away from stairs."""
    scorer = load_scorer("embedding")
    fault, stairs, gait = np.eye(3, scorer.width, dtype=np.float32)
    scorer.crowds = Crowds(fault[None], usual=0.1)
    scorer.stairs = Stairs(np.float32([[*stairs * 10, 0]]))
    profile = unit(0.35 * fault + 0.1 * stairs + gait)
    stored = Template(scorer.model, profile.astype("<f2").tobytes(), 60)

    def verdict(summary):
        moment = Moment(20, 0, None, unit(summary), Manner(20, 0.9, 2), False, None)
        return Owner(scorer, [stored]).judge("", moment, 0.01).verdict

    assert verdict(gait) is Verdict.LEGITIMATE
    assert verdict(fault + 0.2 * gait - 0.3 * stairs) is Verdict.UNDECIDED


def test_stairs_excuse_an_owner(scorer):
    def accused():
        return Verdict.COUNTERFEIT in {
            e.verdict for e in evidence(scorer, climbing(walk("a-later")))
        }

    assert not accused()
    scorer.stairs = None
    assert accused()


def test_so_does_having_enrolled_on_nothing_else(scorer):
    climbed, level = (enrol(scorer, [w]) for w in (climbing(walk("a-first")), walk("a-first")))
    thief = analyse(scorer, walk("b-later"))
    assert judge(scorer, [climbed], thief)[-1].verdict is Verdict.UNDECIDED
    assert judge(scorer, [climbed, level], thief)[-1].verdict is Verdict.COUNTERFEIT


def test_level_steps_outweigh_the_stairs_before_them_but_not_those_after(scorer):
    level, climb = walk("a-later", 10, 15), climbing(walk("b-later", 10, 15))

    def scores():
        return [evidence(scorer, *parts)[-1].score for parts in ((climb, level), (level, climb))]

    arriving, snatched = scores()
    scorer.stairs = None
    assert arriving > scores()[0] + 1
    assert snatched == pytest.approx(scores()[1], abs=0.2)


@pytest.mark.parametrize("name", GUARDED)
def test_the_shipped_models_take_no_level_walk_for_stairs(name):
    scorer = load_scorer(name)
    for person in "abc":
        analysis = analyse(scorer, walk(f"{person}-later"))
        assert scorer.stairs.climb(analysis.moments[-1].summary) < 0.5
        assert admitted(judge(scorer, [enrol(scorer, [walk(f"{person}-first")])], analysis))


def test_a_template_from_stairs_is_matched_without_its_gyroscope():
    stairs = Stairs(np.float32([[3, 0, -0.3]]))
    assert stairs.without(np.float32([0, 1, 1])).tolist() == [0, 1, 1]
    assert stairs.without(np.float32([0.2, 1, 1])) == pytest.approx([-0.4, 1, 1])
    assert stairs.without(np.float32([1, 1, 1])) == pytest.approx([-2, 1, 0])
