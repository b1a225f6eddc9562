import numpy as np
import pytest
from demo_walks import walk

from gaitgate.errors import GaitgateError
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.filters import low_pass
from gaitgate.recognition.scorers import MODELS, NAMES, load_scorer
from gaitgate.recognition.trials import analyse, judge_last
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import GRID


@pytest.mark.parametrize("name", NAMES)
def test_every_scorer_prefers_the_rest_of_the_enrolled_walk_to_a_strangers(name):
    scorer = load_scorer(name)
    owner = [enrol(scorer, [walk("a-first", 0, 35)])]
    own, other = (
        judge_last(scorer, owner, analyse(scorer, walk(n, 35))) for n in ("a-first", "b-first")
    )
    assert own.score > other.score


def test_the_default_model_is_under_five_megabytes():
    assert (MODELS / "embedding.onnx").stat().st_size < 5e6


def test_unknown_scorers_and_foreign_files_are_refused(tmp_path):
    with pytest.raises(GaitgateError, match="Choose one of"):
        load_scorer("magic")
    (tmp_path / "x.onnx").write_text("no model")
    with pytest.raises(GaitgateError, match="not a model"):
        load_scorer(str(tmp_path / "x.onnx"))


@pytest.mark.parametrize("kind", ["butterworth", "kalman", "fft"])
def test_a_filter_keeps_gravity_and_steps_and_damps_rattle(kind):
    tones = 9.8 + np.sin(2 * np.pi * np.outer([0, 1, 20], GRID), dtype=np.float32)
    [filtered] = low_pass(Strides(tones[None], np.ones(1), np.ones(1)), kind, 5).acc[:, :, 20:-20]
    assert filtered[0] == pytest.approx(9.8, abs=1e-3)
    assert filtered[1].std() > 0.65 and filtered[2].std() < 0.25
