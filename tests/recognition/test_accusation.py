"""An accusation goes by a gait's outline, and an admission by all of it."""

from dataclasses import replace

import numpy as np
import pytest
from demo_walks import SCORER, template

from gaitgate.recognition.evidence import Manner, Verdict
from gaitgate.recognition.owner import Owner
from gaitgate.recognition.scorers import load_scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.walks import Moment

STEADY = Manner(20, 0.9, 2)


def verdict(broad, fine):
    """Of a walk with these likenesses to a template, in two broad and two fine numbers."""
    scorer = load_scorer("embedding")
    scorer.crowds = scorer.stairs = None
    scorer.outline = np.float32([1, 1] + [0.01] * (scorer.width - 2))
    profile, summary = np.zeros((2, scorer.width), np.float32)
    profile[:4] = unit(np.float32([1, 0, 3, 0]))
    summary[:4] = unit(
        np.float32([broad, (1 - broad**2) ** 0.5, 3 * fine, 3 * (1 - fine**2) ** 0.5])
    )
    stored = replace(template("a"), data=profile.astype("<f2").tobytes())
    moment = Moment(20, 0, None, summary, STEADY, False, None)
    return Owner(scorer, [stored]).judge("", moment, 0.01).verdict


@pytest.mark.parametrize(
    ("broad", "fine", "expected"),
    [
        (0.9, 0, Verdict.UNDECIDED),  # as an owner in other trousers
        (0, 0.15, Verdict.COUNTERFEIT),  # which scores more than that
        (0, 0.22, Verdict.UNDECIDED),  # on the whole, only a little unlike the owner
        (0, 0.9, Verdict.LEGITIMATE),
    ],
)
def test_only_a_walk_that_is_unlike_in_its_broad_traits_accuses(broad, fine, expected):
    assert verdict(broad, fine) is expected


def test_the_gyroscope_has_no_part_in_an_outline():
    summary = unit(np.random.default_rng(0).normal(size=SCORER.width).astype(np.float32))
    both = unit(np.concatenate([summary, summary[: SCORER.gyroscope_width]]))
    assert SCORER.outlines(both) == pytest.approx(SCORER.outlines(summary), abs=1e-6)
