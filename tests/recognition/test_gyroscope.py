"""Stretches of the demo's walks, with the gyroscope that was recorded alongside."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from demo_walks import SCORER, admitted, pocketed, send

from gaitgate.edges.recordings import read_walk
from gaitgate.edges.recordings.summary import _bounces
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.evidence import Manner
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.trials import analyse, judge_last

FIRST, LATER, THIEF = (
    read_walk(Path(__file__).parent / "six_axes" / f"{name}.csv")
    for name in ("a-first", "a-later", "b-later")
)


def plain(samples):
    return replace(samples, gyr=None)


@cache
def template(gyroscope=True):
    return enrol(SCORER, [FIRST if gyroscope else plain(FIRST)])


def score(samples, *templates):
    return judge_last(SCORER, templates or [template()], analyse(SCORER, samples)).score


def watching(*templates):
    recogniser = Recogniser(SCORER, catch_replays=False)
    recogniser.set_templates("phone", templates or [template()])
    return recogniser


def test_the_owner_gets_in_and_the_thief_does_not():
    assert admitted(send(watching(), LATER)) and not admitted(send(watching(), THIEF))


def test_it_is_left_out_unless_both_the_template_and_the_walk_have_it():
    without = score(plain(LATER), template(False))
    assert score(plain(LATER)) == pytest.approx(without, abs=0.01)
    assert score(LATER, template(False)) == pytest.approx(without, abs=0.01)
    assert score(LATER) != pytest.approx(without, abs=0.01)


def test_templates_with_and_without_it_count_side_by_side():
    other = enrol(SCORER, [plain(THIEF)])  # stands in for other shoes
    for walk, own in ((LATER, template()), (THIEF, other)):
        assert score(walk, template(), other) == pytest.approx(score(walk, own) - 0.69, abs=0.05)


FAULTS = {
    "dead": lambda walk: 0 * walk.gyr,
    "in degrees": lambda walk: 57.3 * walk.gyr,
    "in turns": lambda walk: walk.gyr / 6.3,
    "noise": lambda walk: np.random.default_rng(0).normal(0, 0.2, walk.gyr.shape),
    "an axis dead": lambda walk: walk.gyr * [0, 1, 1],
    "negated": lambda walk: -walk.gyr,
    "axes in another order": lambda walk: walk.gyr[:, [2, 0, 1]],
    "the accelerometer again": lambda walk: walk.acc / 4,
    "late": lambda walk: np.roll(walk.gyr, 5, axis=0),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_one_is_left_out_for_it_would_make_everyone_alike(fault):
    first, thief = (replace(w, gyr=FAULTS[fault](w).astype(np.float32)) for w in (FIRST, THIEF))
    assert enrol(SCORER, [first]) == template(False)
    assert score(thief) == pytest.approx(score(plain(THIEF)), abs=0.01)


def test_it_cannot_admit_anyone_alone():
    [profile] = SCORER.read([template()])
    stranger = analyse(SCORER, plain(THIEF)).moments[-1].summary
    summary = np.concatenate([stranger, profile[SCORER.width :]])
    manner = Manner(20, 1, 2)
    assert not SCORER.admits(SCORER.score(profile[None], summary, manner), manner, 0.01)


@pytest.mark.parametrize("signs", [(1, -1, -1), (-1, 1, -1), (-1, -1, 1), (-1, -1, -1)])
def test_how_the_phone_is_pocketed_changes_no_score(signs):
    assert score(pocketed(LATER, 40, signs)) == pytest.approx(score(LATER), abs=0.02)


def test_a_stream_is_judged_like_its_recording_beside_a_phone_without_one():
    recogniser = watching()
    recogniser.set_templates("other", [template()])
    for start in range(0, len(LATER), 37):
        recogniser.feed("phone", LATER[start : start + 37])
        recogniser.feed("other", plain(LATER)[start : start + 37])
    scores = {evidence.phone: evidence.score for evidence in recogniser.step()}
    assert scores == pytest.approx({"phone": score(LATER), "other": score(plain(LATER))}, abs=0.01)


def test_one_that_comes_and_goes_does_not_break_the_walk():
    recogniser, evidence = watching(), []
    for second in range(len(LATER) // 50):
        batch = LATER[50 * second : 50 * second + 50]
        recogniser.feed("phone", plain(batch) if second % 9 == 7 else batch)
        evidence += recogniser.step()
    assert len({e.walk for e in evidence}) == 1
    assert evidence[-1].score == pytest.approx(score(plain(LATER)), abs=0.01)


def test_an_enrolment_from_recordings_that_mostly_lack_it_keeps_none_of_it():
    mixed = enrol(SCORER, [plain(FIRST), LATER[:300]])
    assert len(mixed.data) == len(template(False).data) < len(template().data)


def test_a_confirmed_walk_serves_with_and_without_it():
    recogniser = watching()
    send(recogniser, FIRST)
    confirmed = recogniser.walk_template("phone")
    assert all(admitted(send(watching(confirmed), walk)) for walk in (LATER, plain(LATER)))


def test_a_replay_is_caught_whatever_turning_comes_with_it():
    recogniser = Recogniser(SCORER)
    recogniser.set_templates("phone", [template()])
    assert admitted(send(recogniser, LATER))
    again = send(recogniser, Samples(LATER.t + 99, LATER.acc, np.roll(LATER.gyr, 55, axis=0)))
    assert again[-1].replayed and not admitted(again)


def test_it_does_not_count_towards_the_cadence_of_a_phone_held_level():
    t = np.arange(0, 30, 0.02)
    bounce, sway = (np.sin(2 * np.pi * hz * t) for hz in (1.5, 3))
    acc = np.outer(9.8 + 1.5 * bounce, [0, 0, 1]).astype(np.float32)
    held = Samples(t, acc, np.outer(3 * sway, [1, 0, 0]).astype(np.float32))
    assert _bounces(held) == _bounces(plain(held)) == pytest.approx(90, abs=3)
