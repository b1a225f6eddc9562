"""What earlier releases stored: a template of `a-first` each, and their model files."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from demo_walks import SCORER, admitted, send, template, walk, watching

from gaitgate.edges.recordings import read_walk
from gaitgate.errors import GaitgateError
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.evidence import Template, Verdict
from gaitgate.recognition.scorers import MODELS, load_scorer
from gaitgate.recognition.scorers.model_file import CHECKSUM_BYTES, checksum
from gaitgate.recognition.trials import analyse, judge, judge_last

HERE = Path(__file__).parent


class Release(NamedTuple):
    scorer: str
    stored: Template
    alike_then: float  # `a-later`, from 5 to 25 s
    scored_then: float
    calibration: dict  # as its model file had it


def stored(version, model):
    return Template(model, (HERE / f"template-{version}.bin").read_bytes(), 60)


FIRST = Release(
    "harmonics",
    stored("0.1.0", "embedding-68ee54644985"),
    0.991,
    14.64,
    {"slope": 21.262, "offset": -5.425, "allowance": 22.506, "pivot": 0.4207, "half_seconds": 0.5}
    | {"admit": 3.351, "spread": 2.369, "accuse": -4.173, "change": 0.328},
)
SECOND = Release(
    "moments",
    stored("0.2.0", "embedding-d7fc3459e31a"),
    0.974,
    15.36,
    {"slope": 22.471, "offset": -6.286, "allowance": 21.787, "pivot": 0.4261, "half_seconds": 0.5}
    | {"admit": 3.110, "spread": 2.372, "accuse": -4.308, "change": 0.313}
    | {"dilution": 0.7, "gyroscope_gain": 0.97},
)
THIRD = Release(
    "views",
    stored("0.5.0", "embedding-c7c5eef514ff"),
    0.983,
    14.45,
    {"slope": 20.027, "offset": -5.442, "allowance": 13.812, "pivot": 0.4108, "half_seconds": 0.5}
    | {"admit": 2.615, "spread": 2.547, "accuse": -0.925, "change": 0.302}
    | {"dilution": 1.0, "gyroscope_gain": 0.97},
)
LATER_NOTES = "crowds", "forecast", "outline", "stairs"
each_release = pytest.mark.parametrize("release", [FIRST, SECOND, THIRD], ids=lambda r: r.scorer)


def likeness(scorer, stored, samples):
    return scorer.similarities(scorer.read([stored]), analyse(scorer, samples).moments[-1].summary)[
        0
    ]


def as_written_then(folder, name, calibration, *later_notes):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(MODELS / f"{name}.onnx")
    notes = {note.key: note.value for note in model.metadata_props if note.key not in later_notes}
    onnx.helper.set_model_props(model, notes | {"calibration": json.dumps(calibration)})
    file = model.SerializeToString()
    (folder / "mine.onnx").write_bytes(file[:-CHECKSUM_BYTES] + checksum(file))
    return load_scorer(str(folder / "mine.onnx"))


def with_templates(*templates):
    recogniser = watching(catch_replays=False)
    recogniser.set_templates("phone", templates)
    return recogniser


@each_release
def test_a_stored_template_is_as_like_its_owner_as_it_was(release):
    recogniser = with_templates(release.stored)
    assert send(recogniser, walk("a-later", 5, 25))[-1].verdict is Verdict.LEGITIMATE
    found = likeness(SCORER.suited_to([release.stored]), release.stored, walk("a-later", 5, 25))
    assert found == pytest.approx(release.alike_then, abs=0.001)
    assert not admitted(send(recogniser, walk("b-later")))
    assert SCORER.usable([release.stored]) == [release.stored]


@pytest.mark.parametrize(("release", "alike_then"), [(SECOND, 0.937), (THIRD, 0.951)])
def test_so_is_its_part_for_the_gyroscope(release, alike_then):
    samples = read_walk(HERE / "six_axes" / "a-later.csv")
    found = likeness(load_scorer(release.scorer), release.stored, samples)
    assert found == pytest.approx(alike_then, abs=0.001)


@pytest.mark.parametrize(("older", "newer"), [(FIRST, SECOND), (SECOND, THIRD), (FIRST, THIRD)])
def test_of_two_earlier_models_the_newer_judges(older, newer):
    assert SCORER.usable([older.stored, newer.stored]) == [newer.stored]
    assert SCORER.usable([newer.stored, older.stored]) == [newer.stored]


@each_release
def test_a_walk_that_its_owner_confirms_counts_beside_it(release):
    recogniser = with_templates(release.stored)
    send(recogniser, walk("b-first", 0, 20))  # stands in for other shoes
    recogniser = with_templates(release.stored, recogniser.walk_template("phone"))
    assert all(admitted(send(recogniser, walk(f"{person}-later", 0, 20))) for person in "ab")


@each_release
def test_a_new_enrolment_takes_over_even_in_the_middle_of_a_walk(release):
    recogniser, samples = with_templates(release.stored), walk("a-later", 5, 25)
    send(recogniser, samples[:300])
    recogniser.set_templates("phone", [release.stored, template("a")])
    recogniser.feed("phone", samples[300:])
    alone = send(watching(), samples[300:])[-1].score
    assert recogniser.step()[-1].score == pytest.approx(alone, abs=0.01)
    assert SCORER.usable([release.stored, template("a")]) == [template("a")]


@each_release
def test_a_model_file_of_ones_own_still_gives_the_scores_that_it_gave(tmp_path, release):
    scorer = as_written_then(tmp_path, release.scorer, release.calibration, *LATER_NOTES)
    last = judge_last(scorer, [release.stored], analyse(scorer, walk("a-later", 5, 25)))
    assert last.verdict is Verdict.LEGITIMATE
    assert last.score == pytest.approx(release.scored_then, abs=0.02)


def test_a_copy_of_the_default_model_still_serves_those_on_earlier_ones(tmp_path):
    scorer = as_written_then(tmp_path, "embedding", asdict(SCORER.calibration))
    assert scorer.usable([THIRD.stored]) == [THIRD.stored]


def test_one_without_an_outline_accuses_by_its_score(tmp_path):
    scorer = as_written_then(tmp_path, SECOND.scorer, SECOND.calibration, *LATER_NOTES)
    evidence = judge(scorer, [SECOND.stored], analyse(scorer, walk("b-later")))
    accusing = [e.score for e in evidence if e.verdict is Verdict.COUNTERFEIT]
    assert accusing and max(accusing) <= SECOND.calibration["accuse"]


def test_one_that_only_lists_its_crowds_keeps_that_guard(tmp_path):
    calibration = asdict(SCORER.calibration)
    del calibration["usual_likeness"], calibration["trunk_doubt"]
    scorer = as_written_then(tmp_path, "embedding", calibration, "forecast")
    assert admitted(judge(scorer, [template("a")], analyse(scorer, walk("a-later"))))
    slow = enrol(scorer, [walk("a-first")[np.arange(0, 3000, 3.8).astype(int)]])
    assert scorer.guard(scorer.read([slow]))


def test_a_model_file_of_a_later_release_is_refused(tmp_path):
    file = (MODELS / "embedding.onnx").read_bytes().replace(b'"format": 3', b'"format": 4')
    (tmp_path / "later.onnx").write_bytes(file[:-CHECKSUM_BYTES] + checksum(file))
    with pytest.raises(GaitgateError, match="a later release"):
        load_scorer(str(tmp_path / "later.onnx"))
