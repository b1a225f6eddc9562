"""Blends of the demo's three walkers: these prove the plumbing, not accuracy."""

from pathlib import Path

import numpy as np
import pytest

from gaitgate.edges.recordings import read_walk
from gaitgate.recognition.features import pocket_frame
from gaitgate.recognition.scorers import load_scorer
from gaitgate.recognition.walking import find_strides

torch = pytest.importorskip("torch")

from gaitgate.training import traits  # noqa: E402
from gaitgate.training.corpus import Corpus  # noqa: E402
from gaitgate.training.made_up import MadeUp  # noqa: E402
from gaitgate.training.recipe import Recipe  # noqa: E402
from gaitgate.training.shapes import Shapes  # noqa: E402

WALKS = Path(__file__).parents[2] / "simulator" / "walks"


@pytest.fixture(scope="module")
def corpus():
    people = {p: [[read_walk(WALKS / f"{p}-first.csv")]] for p in "abc"}
    return Corpus.of(people, (), np.random.default_rng(0))


def drawn(corpus, people, windows=None):
    windows = pocket_frame(corpus.strides) if windows is None else windows
    return MadeUp(corpus, windows, np.array(people)).draw(100, np.random.default_rng(0))


def test_made_up_people_walk_and_are_most_like_themselves(corpus):
    pairs = drawn(corpus, [0, 1, 2])
    rows, found = find_strides(pairs.strides.acc)
    assert len(rows) > 180
    assert np.median(np.abs(found.period - pairs.strides.period[rows])) < 0.02
    one, other = np.split(load_scorer("moments").embed(pairs.strides), 2)
    likeness = one @ other.T
    assert likeness.diagonal().mean() > likeness.mean() + 0.15


def test_nobody_is_made_from_people_who_are_set_aside(corpus):
    windows = pocket_frame(corpus.strides)
    changed = np.where((corpus.person == 2)[:, None, None], 3 * windows, windows)
    for people, same in (([0, 1], True), ([0, 1, 2], False)):
        one, other = (drawn(corpus, people, w).strides.acc for w in (windows, changed))
        assert np.array_equal(one, other) == same


def test_the_loss_falls_and_the_seed_decides_the_weights(corpus, monkeypatch):
    monkeypatch.setattr(traits, "PEOPLE", 16)
    torch.set_num_threads(1)
    shapes = Shapes(torch.from_numpy(pocket_frame(corpus.strides))[:, None])

    def learnt(batches):
        said = []
        _, head = traits.learn(corpus, np.arange(3), Recipe(made_up=batches), said.append, shapes)
        return float(said[-1].split()[-1]), head[-1].weight

    (early, weights), (late, _) = learnt(5), learnt(150)
    assert late < 0.7 * early and torch.equal(weights, learnt(5)[1])
