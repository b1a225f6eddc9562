"""Finds the directions in which a model's embeddings lean on stairs."""

import numpy as np
import torch
from numpy.typing import NDArray

from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.scorers.stairs import Stairs
from gaitgate.recognition.windows import Floats
from gaitgate.training.corpus import Corpus
from gaitgate.training.shapes import k_means

KINDS = 4  # up and down, each at ease and in a hurry
WINDOWS = 6000  # of each corpus
FEWEST_PEOPLE = 20  # with fewer, it would learn them and not their stairs
FOLDS = 3
LEAST_CLIMB = 0.18  # that climbers show, in kinds found without them; level walkers show about 0.1


def find_stairs(scorer: Scorer, level: Corpus, climbs: Corpus) -> Floats | None:
    """The kinds that `Stairs` takes, unless these climbers have too little in common."""
    rng = np.random.default_rng(0)
    walkers, climbers = (np.resize(corpus.groups()[0], WINDOWS) for corpus in (level, climbs))
    on_level = unit(scorer.embed(level.draw(walkers, 1, rng)))
    on_stairs = unit(scorer.embed(climbs.draw(climbers, 1, rng)))

    def kinds(rows: Floats) -> Floats:
        directions = k_means(torch.from_numpy(rng.permutation(rows)), KINDS).numpy()
        directions = directions[directions.any(axis=1)]
        low, high = (np.median((some @ directions.T).max(axis=1)) for some in (on_level, rows))
        return np.asarray(np.insert(directions, scorer.width, -low, axis=1) / (high - low))

    def unseen(tried: NDArray[np.bool_]) -> Floats:
        return Stairs(kinds(on_stairs[~tried])).climb(on_stairs[tried])

    found = kinds(on_stairs)
    climb = np.median(np.concatenate([unseen(climbers % FOLDS == n) for n in range(FOLDS)]))
    return found if climb > LEAST_CLIMB and found[0, -1] < 0 else None
