"""A thief carries the owner's phone, so its faults are in the template and in the walk alike."""

from dataclasses import replace

import numpy as np
import pytest
from demo_walks import (
    GUARDED,
    PAIRS,
    SCORER,
    admitted,
    in_turn,
    send,
    template,
    thieves_in,
    walk,
    watching,
)

from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import Verdict
from gaitgate.recognition.scorers import crowds, load_scorer
from gaitgate.recognition.scorers.forecast import Forecast
from gaitgate.recognition.trials import analyse, judge, judge_last


def averaged(samples, count=7):
    axes = [np.convolve(axis, np.ones(count) / count, "same") for axis in samples.acc.T]
    return replace(samples, acc=np.float32(axes).T)


FAULTS = {
    "smoothed": averaged,
    "repeated": lambda s: replace(s, acc=s.acc[np.arange(len(s)) // 6 * 6]),
    "dead axis": lambda s: replace(s, acc=s.acc * np.float32([1, 1, 0])),
    "slow": lambda s: s[np.arange(0, len(s) - 1, 3.5).astype(int)],
}


@pytest.mark.parametrize("name", GUARDED)
def test_a_fault_that_makes_people_alike_admits_no_thief(name):
    scorer = load_scorer(name)
    assert [thieves_in(scorer, fault) for fault in FAULTS.values()] == [0] * len(FAULTS)
    scorer.crowds = scorer.stairs = None
    assert sum(thieves_in(scorer, fault) for fault in FAULTS.values()) > 0


def in_a_bag(samples):
    ratio = 1j * np.fft.rfftfreq(len(samples), 1 / 50)[:, None] / [1.1, 4, 1.5]
    spectra = np.fft.rfft(samples.acc, axis=0) * (1 + 0.4 * ratio) / (1 + 0.4 * ratio + ratio**2)
    return replace(samples, acc=np.float32(np.fft.irfft(spectra, len(samples), axis=0)))


def stamped_in_bunches(samples):
    return replace(samples, t=samples.t - np.arange(len(samples)) % 10 * 0.019)


@pytest.mark.parametrize("name", GUARDED)
def test_nor_does_one_that_is_on_no_list(name):
    scorer = load_scorer(name)
    assert not any(thieves_in(scorer, fault) for fault in (in_a_bag, stamped_in_bunches))
    scorer.crowds, scorer.stairs = replace(scorer.crowds, forecast=None), None
    assert any(thieves_in(scorer, fault) for fault in (in_a_bag, stamped_in_bunches))


def foretelling(multiple):
    """Crowds that foretell so many times the usual likeness for (1, 1, 0), along the first axis."""
    unit = np.float32([[0, 0, 0, 1, 0.2 * (multiple - 1), 0, 1, 0, 0]])
    return crowds.Crowds(np.float32([[0, 0, 1]]), 0.1, Forecast(unit), 0.2)


@pytest.mark.parametrize(
    ("multiple", "left"),
    [
        (0.97, [0.8, 1, 0, 1]),
        (1.4, [0, 1, 0, 0]),  # and no gyroscope
        (1.9, [0, 0.5, 0, 0]),
        (2.3, [0, 0, 0, 0]),
    ],
)
def test_the_stronger_a_foretold_crowd_the_less_is_left_of_a_template(multiple, left):
    guarded = foretelling(multiple).without(np.float32([1, 1, 0, 1]))
    assert guarded == pytest.approx(left, abs=0.001)


def test_a_usual_template_is_left_whole():
    assert foretelling(0.8).without(np.float32([1, 1, 0, 1])).tolist() == [1, 1, 0, 1]


def test_an_odd_walk_must_score_lower_to_accuse(monkeypatch):
    def accusations():
        walks = {p: analyse(SCORER, averaged(walk(f"{p}-later"), 4)) for p in "abc"}
        evidence = [e for p, thief in PAIRS for e in judge(SCORER, [template(p)], walks[thief])]
        return sum(e.verdict is Verdict.COUNTERFEIT for e in evidence)

    monkeypatch.setattr(SCORER, "stairs", None)
    excused = accusations()
    monkeypatch.setattr(SCORER, "calibration", replace(SCORER.calibration, odd_excuse=0))
    assert excused < accusations()


def test_a_confirmed_walk_is_guarded_too():
    recogniser = watching(catch_replays=False)
    send(recogniser, FAULTS["dead axis"](walk("a-first", 0, 30)))
    recogniser.set_templates("phone", [recogniser.walk_template("phone")])
    evidence = send(recogniser, FAULTS["dead axis"](walk("b-later", 0, 30)))
    assert not admitted(evidence) and "faulty" in evidence[-1].reason


@pytest.mark.parametrize("person", "abc")
def test_a_mild_one_still_lets_the_owner_in(person):
    first, later = (averaged(walk(f"{person}-{which}"), 3) for which in ("first", "later"))
    assert admitted(judge(SCORER, [enrol(SCORER, [first])], analyse(SCORER, later)))


@pytest.mark.parametrize("faulty", ["first", "later"])
def test_a_fault_at_enrolment_alone_or_at_the_gate_alone_accuses_nobody(monkeypatch, faulty):
    def verdicts():
        found = set()
        for owner, walker in PAIRS:
            walks = {"first": walk(f"{owner}-first"), "later": walk(f"{walker}-later")}
            walks[faulty] = FAULTS["dead axis"](walks[faulty])
            templates = [enrol(SCORER, [walks["first"]])]
            found |= {e.verdict for e in judge(SCORER, templates, analyse(SCORER, walks["later"]))}
        return found

    assert verdicts() == {Verdict.UNDECIDED}
    monkeypatch.setattr(SCORER, "crowds", None)
    assert Verdict.COUNTERFEIT in verdicts()


def test_one_faulty_template_among_sound_ones_silences_no_alert():
    templates = [enrol(SCORER, [FAULTS["dead axis"](walk("a-first"))]), template("a")]
    evidence = judge(SCORER, templates, analyse(SCORER, walk("b-later")))
    assert Verdict.COUNTERFEIT in {e.verdict for e in evidence}


@pytest.mark.parametrize(("owner", "thief"), PAIRS)
def test_a_snatch_is_still_noticed(owner, thief):
    walks = walk(f"{owner}-first"), walk(f"{owner}-later", 5, 35), walk(f"{thief}-later", 10, 18)
    first, *parts = (averaged(samples, 5) for samples in walks)
    last = judge_last(SCORER, [enrol(SCORER, [first])], analyse(SCORER, in_turn(*parts)))
    assert last.seconds < 10 and last.verdict is not Verdict.LEGITIMATE


def test_a_snatch_is_noticed_even_where_the_fault_makes_the_two_alike(monkeypatch):
    samples = FAULTS["dead axis"](in_turn(walk("a-later", 5, 25), walk("b-later", 10, 20)))
    assert analyse(SCORER, samples).moments[-1].manner.seconds < 15
    monkeypatch.setattr(SCORER, "crowds", None)
    assert analyse(SCORER, samples).moments[-1].manner.seconds > 25


def test_a_leaning_template_is_matched_without_its_gyroscope():
    profile = np.concatenate([SCORER.crowds.directions[0], np.ones(SCORER.gyroscope_width)])
    guarded = SCORER.crowds.without(profile)
    assert not guarded.any()


def test_an_enrolment_warns_of_it():
    enrolment = Enrolment(SCORER)
    enrolment.add_recording(FAULTS["dead axis"](walk("a-first")))
    assert "slow, smoothed or faulty" in enrolment.warning(enrolment.template())
