"""Several recordings in one enrolment."""

from dataclasses import replace

import numpy as np
import pytest
from demo_walks import SCORER, walk

from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.scorers import pooling


def test_the_less_the_minutes_of_an_enrolment_agree_the_smaller_is_its_template():
    one, other = (np.tile(np.float32(row), (60, 1)) for row in ([1, 0], [0.6, 0.8]))
    assert pooling.allowance([one]) == 1 == pytest.approx(pooling.allowance([one, one]))
    apart = pooling.allowance([one, other])
    assert 0.9 < apart < 0.95 and pooling.allowance([np.vstack([one, other])]) == apart
    assert 0.85 < pooling.allowance([one, -one]) < apart


def test_a_template_of_two_wearings_is_scaled_down(monkeypatch):
    def size():
        later = walk("a-later")
        walks = walk("a-first"), replace(later, t=later.t * 1.15)
        return np.linalg.norm(SCORER.read([enrol(SCORER, walks)]))

    scaled = size()
    monkeypatch.setattr(pooling, "POWER", 0)
    assert 0.85 < scaled / size() < 0.99
