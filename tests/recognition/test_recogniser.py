import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from demo_walks import (
    PAIRS,
    SCORER,
    admitted,
    in_turn,
    last_score,
    pocketed,
    send,
    template,
    turned,
    walk,
    watching,
)

from gaitgate.errors import GaitgateError
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import Manner, Verdict
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import load_scorer
from gaitgate.recognition.trials import analyse, judge, judge_last
from gaitgate.recognition.walking import cadence
from gaitgate.recognition.walks import Second, WalkFollower


@pytest.mark.parametrize("person", "abc")
def test_an_owner_is_admitted_after_five_seconds_of_another_walk(person):
    evidence = send(watching(person), walk(f"{person}-later", 10, 30))
    assert admitted(evidence)[0] == pytest.approx(15, abs=0.3)
    assert evidence[-1].verdict is Verdict.LEGITIMATE


@pytest.mark.parametrize(("owner", "thief"), PAIRS)
def test_a_thief_is_not_admitted_at_any_second_of_a_minute(owner, thief):
    evidence = send(watching(owner), walk(f"{thief}-later"))
    assert evidence[-1].walking and not admitted(evidence)


def test_a_thief_is_accused_only_after_some_seconds():
    evidence = send(watching(), walk("b-later", 5, 30))
    assert min(e.seconds for e in evidence if e.verdict is Verdict.COUNTERFEIT) > 7


@pytest.mark.parametrize("name", ["a-sitting", "a-standing", "table", "no gravity"])
def test_what_is_not_walking_is_undecided(name):
    real = walk("a-later", 0, 20)
    if name == "table":
        samples = Samples(real.t, np.zeros_like(real.acc) + np.float32([0, 0, 9.81]))
    elif name == "no gravity":
        samples = Samples(real.t, real.acc - real.acc.mean(axis=0))
    else:
        samples = walk(name)
    assert {e.verdict for e in send(watching(), samples)} == {Verdict.UNDECIDED}


@pytest.mark.parametrize("degrees", [0, 35, 180])
@pytest.mark.parametrize("signs", [(1, -1, -1), (-1, 1, -1), (1, 1, 1), (-1, -1, -1)])
def test_how_the_phone_is_pocketed_and_its_platforms_signs_change_no_score(degrees, signs):
    samples = walk("a-later", 5, 20)
    other = pocketed(samples, degrees, signs)
    assert last_score(other) == pytest.approx(last_score(samples), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_harmonics_scorer_is_blind_to_any_turn(seed):
    scorer, samples = load_scorer("harmonics"), walk("a-later", 5, 20)
    owner = [enrol(scorer, [walk("a-first")])]
    plain, other = (
        judge_last(scorer, owner, analyse(scorer, s)) for s in (samples, turned(samples, seed))
    )
    assert other.score == pytest.approx(plain.score, abs=0.02)


@pytest.mark.parametrize(("owner", "thief"), PAIRS)
def test_people_who_carry_their_phones_sideways_are_not_alike(owner, thief):
    def sideways(samples):
        up = samples.acc.mean(axis=0) / np.linalg.norm(samples.acc.mean(axis=0))
        return Samples(samples.t, np.outer(samples.acc @ up, up) + np.cross(up, samples.acc))

    templates = [enrol(SCORER, [sideways(walk(f"{owner}-first"))])]
    own, other = (analyse(SCORER, sideways(walk(f"{who}-later"))) for who in (owner, thief))
    assert admitted(judge(SCORER, templates, own)) and not admitted(judge(SCORER, templates, other))


def test_a_phone_that_is_carried_flat_is_scored_too():
    samples = walk("a-later", 5, 20)
    up = samples.acc.mean(axis=0)
    flat = Samples(samples.t, samples.acc @ np.linalg.qr(up[:, None], "complete")[0][:, ::-1])
    assert np.isfinite(last_score(flat))


@pytest.mark.parametrize("rate", [20, 25, 100, 400])
def test_other_sampling_rates_are_recognised_too(rate):
    samples = walk("b-later", 5, 20)
    t = np.arange(5, 19.9, 1 / rate) + np.random.default_rng(0).uniform(0, 0.2 / rate)
    acc = np.column_stack([np.interp(t, samples.t, axis) for axis in samples.acc.T])
    assert admitted(send(watching("b"), Samples(t, acc.astype(np.float32))))


def test_a_phone_that_sends_too_little_is_told_so():
    last = send(watching(), walk("a-later", 0, 20)[::5])[-1]
    assert last.verdict is Verdict.UNDECIDED and "too few samples" in last.reason


@pytest.mark.parametrize("batch", [1, 7, 50, 5000])
def test_a_stream_is_judged_like_its_recording_however_it_is_batched(batch):
    snatched = in_turn(walk("b-later", 5, 22), walk("c-later", 5, 20))
    samples = in_turn(walk("a-later", 0, 9), snatched, gap=1.5)
    live = send(watching(), samples, batch)
    recorded = judge(SCORER, [template("a")], analyse(SCORER, samples))
    assert [(e.at, e.verdict) for e in live] == [(e.at, e.verdict) for e in recorded]
    assert [e.score or 0 for e in live] == pytest.approx([e.score or 0 for e in recorded], abs=0.01)


def test_a_settled_walk_is_embedded_every_other_second_and_scores_the_same(monkeypatch):
    samples, embed, windows = walk("a-later", 5, 45), SCORER.embed, []
    recogniser = watching(catch_replays=False)
    monkeypatch.setattr(SCORER, "embed", lambda s: windows.append(len(s)) or embed(s))
    passing = send(recogniser, samples)
    assert sum(windows) == 8 + 29 // 2
    monkeypatch.setattr(SCORER, "may_pass_windows", False)
    every = send(recogniser, samples)
    assert [e.seconds for e in passing] == [e.seconds for e in every]
    assert [e.score for e in passing[4:]] == pytest.approx([e.score for e in every[4:]], abs=0.5)


def test_phones_that_are_judged_together_do_not_mix():
    recogniser, walkers = (
        Recogniser(SCORER),
        {"own": "a-later", "stolen": "b-later", "still": "a-sitting"},
    )
    for phone, name in walkers.items():
        recogniser.set_templates(phone, [template("a")])
        recogniser.feed(phone, walk(name, 0, 20))
    together = {evidence.phone: evidence.score for evidence in recogniser.step()}
    alone = {
        phone: send(watching(), walk(name, 0, 20))[-1].score for phone, name in walkers.items()
    }
    assert together == pytest.approx(alone, abs=0.01)


@pytest.mark.parametrize("start", [5, 6])  # a settled walk's windows are embedded by turns
@pytest.mark.parametrize("pause", [0, 1, 4])
@pytest.mark.parametrize(("owner", "thief"), PAIRS)
def test_a_snatched_phone_does_not_inherit_its_owners_trust(owner, thief, pause, start):
    before = walk(f"{owner}-later", start, 35)
    still = Samples(before.t, 0 * before.acc + before.acc.mean(axis=0))[: 50 * pause + 1]
    evidence = send(watching(owner), in_turn(before, still, walk(f"{thief}-later", 10, 18)))
    assert -1 < admitted(evidence)[-1] - (35 - start) < 7 + pause
    assert evidence[-1].walk > evidence[28].walk


@pytest.mark.parametrize(
    ("earlier", "gap", "verdict"),
    [
        ("a", 2, Verdict.LEGITIMATE),
        ("b", 2, Verdict.UNDECIDED),
        ("b", 290, Verdict.LEGITIMATE),
    ],
)
def test_a_narrow_pass_is_not_enough_soon_after_a_strangers_walk(
    monkeypatch, earlier, gap, verdict
):
    again = walk("a-later", 30, 40)
    narrowly = replace(SCORER.calibration, admit=last_score(again) - 0.5)
    monkeypatch.setattr(SCORER, "calibration", narrowly)
    monkeypatch.setattr(SCORER, "guard", lambda _: [])
    samples = in_turn(walk(f"{earlier}-later", 5, 25), again, gap=gap)
    assert send(watching(), samples)[-1].verdict is verdict


def test_earlier_walks_never_count_for_a_later_one():
    past = analyse(SCORER, walk("a-later")).moments[-1].summary
    assert SCORER.suspicion(SCORER.read([template("a")]), past, 30) == 0


def test_they_count_against_it_only_if_they_suit_no_template():
    past = analyse(SCORER, walk("b-later")).moments[-1].summary
    assert SCORER.suspicion(SCORER.read([template("a"), template("c")]), past, 30) > 1
    assert SCORER.suspicion(SCORER.read([template("a"), template("b")]), past, 30) == 0


def test_a_few_good_steps_do_not_wipe_out_a_strangers_walk():
    parts = walk("b-later", 5, 35), walk("a-later", 5, 10), walk("a-later", 20, 25)
    last = analyse(SCORER, in_turn(*parts, gap=2)).moments[-1]
    profiles = SCORER.read([template("a")])
    assert SCORER.suspicion(profiles, last.past.summary, last.past.weight(last.at)) > 1


def test_a_ragged_walk_is_not_held_against_the_next():
    follower, embedding = WalkFollower(SCORER), np.ones(SCORER.width, np.float32)
    for regularity, remembered in ((0.5, False), (0.5, False), (0.9, True)):
        for at in range(6):
            follower.follow(Second(at, True, False, True, regularity, embedding, 2))
        assert (follower.follow(Second(6, False, False, False)).past is not None) is remembered


def test_a_verdict_outlasts_the_last_step_by_a_few_seconds_only():
    before = walk("a-later", 5, 20)
    still = Samples(before.t, 0 * before.acc + before.acc.mean(axis=0))
    assert 17.5 < admitted(send(watching(), in_turn(before, still)))[-1] < 20


def test_a_gap_in_the_stream_ends_the_evidence():
    evidence = send(watching(), in_turn(walk("a-later", 5, 20), walk("a-later", 20, 23), gap=1.1))
    assert 14 < admitted(evidence)[-1] < 15


def test_a_smaller_thief_share_asks_for_more_evidence():
    counts = [len(admitted(send(watching(thief_share=s), walk("a-later")))) for s in (0.01, 1e-9)]
    assert counts[0] > counts[1]
    with pytest.raises(GaitgateError, match="between 0 and 1"):
        watching(thief_share=0)


def test_a_thiefs_tries_teach_nothing():
    recogniser = watching(catch_replays=False)
    scores = [send(recogniser, walk("b-later", 0, 20))[-1].score for _ in range(5)]
    assert len(set(scores)) == 1


def test_a_confirmed_walk_adds_a_gait_and_gives_thieves_no_further_chance():
    recogniser = watching(catch_replays=False)
    assert not admitted(send(recogniser, walk("b-first", 0, 20)))  # stands in for other shoes
    both = [template("a"), recogniser.walk_template("phone")]
    recogniser.set_templates("phone", both)
    assert all(admitted(send(recogniser, walk(f"{p}-later", 0, 20))) for p in "ab")
    thief = analyse(SCORER, walk("c-later", 0, 20))
    each = [judge_last(SCORER, [one], thief).score for one in both]
    assert judge_last(SCORER, both, thief).score < max(each)


def test_a_short_walk_gives_no_template():
    recogniser = watching()
    send(recogniser, walk("a-later", 5, 11))
    assert recogniser.walk_template("phone") is None


def test_a_template_of_another_model_asks_for_a_new_enrolment():
    recogniser = watching()
    recogniser.set_templates("phone", [replace(template("a"), model="older")])
    last = send(recogniser, walk("a-later", 10, 25))[-1]
    assert last.verdict is Verdict.UNDECIDED and "enrol again" in last.reason
    assert recogniser.walk_template("phone").model == SCORER.model


def test_enrolment_counts_only_walking_and_says_what_is_missing():
    enrolment = Enrolment(SCORER)
    enrolment.add_recording(walk("a-sitting"))
    with pytest.raises(GaitgateError, match=r"0 s of walking.*trouser pocket"):
        enrolment.template()
    enrolment.add_recording(walk("a-first"))
    assert enrolment.progress().complete
    assert enrolment.template() == template("a")


def test_cadence_follows_the_pace():
    samples = walk("a-later")
    quicker = cadence(Samples(samples.t / 1.1, samples.acc))
    assert quicker == pytest.approx(1.1 * cadence(samples), rel=0.01)
    assert cadence(walk("a-sitting")) is None


def test_recognition_loads_neither_scipy_nor_torch():
    code = (
        "import sys, gaitgate.recognition.recogniser, gaitgate.recognition.scorers as s;"
        "s.load_scorer('embedding'); print({'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("share", [0.001, 0.01, 0.1])
def test_a_ragged_walk_needs_about_the_likeness_of_a_steady_one(share):
    scorer, axis = SCORER, np.eye(1, SCORER.width, dtype=np.float32)

    def least_likeness(steadiness):
        manner = Manner(20, steadiness, 2)
        for likeness in np.arange(0, 1, 0.002, np.float32):
            score = scorer.score(axis, likeness * axis[0], manner)
            if scorer.admits(score, manner, share):
                return likeness
        raise AssertionError

    assert least_likeness(0.5) > least_likeness(1.0) - 0.02
    assert least_likeness(0.6) > least_likeness(1.0) - 0.02
    assert least_likeness(0.3) > least_likeness(0.6) + 0.02


def test_a_rest_between_walks_is_reported_each_second_and_costs_the_next_walk_nothing():
    samples = in_turn(walk("a-later", 5, 15), walk("a-sitting", 0, 20), walk("a-later", 20, 30))
    live = send(watching(), samples)
    recorded = judge(SCORER, [template("a")], analyse(SCORER, samples))
    assert sum(e.resting for e in live) > 15 and live[-1].verdict is Verdict.LEGITIMATE
    assert [replace(e, phone="", score=0) for e in live] == [replace(e, score=0) for e in recorded]


def test_a_resting_phone_hears_of_its_new_templates():
    recogniser = watching()
    assert send(recogniser, walk("a-sitting", 0, 10))[-1].reason == "not walking"
    recogniser.set_templates("phone", [])
    recogniser.feed("phone", walk("a-sitting", 10, 12))
    assert recogniser.step()[-1].reason == "not enrolled"
