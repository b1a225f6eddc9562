"""Finds the directions in which a model's embeddings lean on stairs."""

import numpy as np
import torch

from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.windows import Floats
from gaitgate.training.corpus import Corpus
from gaitgate.training.shapes import k_means

KINDS = 4  # up and down, each at ease and in a hurry
WINDOWS = 6000  # of each corpus
MOST_MISTAKEN = 0.1  # the share of level windows that may lean as far as the usual one on stairs


def find_stairs(scorer: Scorer, level: Corpus, climbs: Corpus) -> Floats:
    rng = np.random.default_rng(0)
    on_level, on_stairs = (
        unit(scorer.embed(corpus.draw(np.resize(corpus.groups()[0], WINDOWS), 1, rng)))
        for corpus in (level, climbs)
    )
    directions = k_means(torch.from_numpy(rng.permutation(on_stairs)), KINDS).numpy()
    leanings = [(rows @ directions.T).max(axis=1) for rows in (on_level, on_stairs)]
    low, high = np.median(leanings, axis=1)
    if np.mean(leanings[0] > high) > MOST_MISTAKEN:
        raise GaitgateError(
            "The --stairs recordings are too like the level walks. Give only stairs, "
            "or a larger --size."
        )
    return np.asarray(np.column_stack([directions, np.full(KINDS, -low)]) / (high - low))
