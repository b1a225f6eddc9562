"""Finds which numbers of a model's embedding are the broad traits of a gait."""

import numpy as np

from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.windows import Floats
from gaitgate.training.corpus import Corpus

STRETCHES, WINDOWS = 40, 5  # of each person, and in each stretch
BROAD = 20  # numbers, beyond which the weights fall with the square root of their rank


def find_outline(scorer: Scorer, corpus: Corpus) -> Floats:
    """The spread of each number over everyone's walks. Whitening has made them about equally noisy
    within one person, so a wide spread lies between people."""
    rng = np.random.default_rng(0)
    drawn = (corpus.draw(np.full(STRETCHES, n), WINDOWS, rng) for n in range(len(corpus.names)))
    walks = [scorer.embed(some).reshape(STRETCHES, WINDOWS, -1).sum(axis=1) for some in drawn]
    spreads = unit(np.concatenate(walks)).std(axis=0)
    # By rank, since how far the spreads differ depends on the model's last layers.
    ranks = (-spreads).argsort().argsort()
    return np.asarray((1 + ranks / BROAD) ** -0.5, np.float32)
