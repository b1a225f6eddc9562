"""What release 0.1.0 stored: a template of `a-first`, and a model file of format 1."""

import shutil
from pathlib import Path

import pytest
from demo_walks import SCORER, admitted, send, template, walk, watching

from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Template, Verdict
from gaitgate.recognition.scorers import MODELS, load_scorer
from gaitgate.recognition.scorers.model_file import CHECKSUM_BYTES, checksum
from gaitgate.recognition.trials import analyse, judge_last

DATA = (Path(__file__).parent / "template-0.1.0.bin").read_bytes()
STORED = Template("embedding-68ee54644985", DATA, 60)
SCORED_THEN = 14.64  # `a-later`, from 5 to 25 s


def with_templates(*templates):
    recogniser = watching(catch_replays=False)
    recogniser.set_templates("phone", templates)
    return recogniser


def test_a_stored_template_goes_on_giving_the_scores_that_it_gave():
    recogniser = with_templates(STORED)
    last = send(recogniser, walk("a-later", 5, 25))[-1]
    assert last.verdict is Verdict.LEGITIMATE and last.score == pytest.approx(SCORED_THEN, abs=0.02)
    assert not admitted(send(recogniser, walk("b-later")))
    assert SCORER.usable([STORED]) == [STORED]


def test_a_walk_that_its_owner_confirms_counts_beside_it():
    recogniser = with_templates(STORED)
    send(recogniser, walk("b-first", 0, 20))  # stands in for other shoes
    recogniser = with_templates(STORED, recogniser.walk_template("phone"))
    assert all(admitted(send(recogniser, walk(f"{person}-later", 0, 20))) for person in "ab")


def test_a_new_enrolment_takes_over_even_in_the_middle_of_a_walk():
    recogniser, samples = with_templates(STORED), walk("a-later", 5, 25)
    send(recogniser, samples[:300])
    recogniser.set_templates("phone", [STORED, template("a")])
    recogniser.feed("phone", samples[300:])
    alone = send(watching(), samples[300:])[-1].score
    assert recogniser.step()[-1].score == pytest.approx(alone, abs=0.01)
    assert SCORER.usable([STORED, template("a")]) == [template("a")]


def test_a_model_file_of_ones_own_still_opens(tmp_path):
    scorer = load_scorer(str(shutil.copy(MODELS / "harmonics.onnx", tmp_path / "mine.onnx")))
    last = judge_last(scorer, [STORED], analyse(scorer, walk("a-later", 5, 25)))
    assert last.score == pytest.approx(SCORED_THEN, abs=0.02)


def test_a_model_file_of_a_later_release_is_refused(tmp_path):
    file = (MODELS / "embedding.onnx").read_bytes().replace(b'"format": 2', b'"format": 3')
    (tmp_path / "later.onnx").write_bytes(file[:-CHECKSUM_BYTES] + checksum(file))
    with pytest.raises(GaitgateError, match="a later release"):
        load_scorer(str(tmp_path / "later.onnx"))
