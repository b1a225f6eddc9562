"""Finds the directions in which a model's embeddings lean when everyone has a known fault."""

from itertools import chain

import numpy as np

from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.walking import strides_in_motion
from gaitgate.recognition.windows import Floats
from gaitgate.training.corpus import Corpus
from gaitgate.training.faults import known

WINDOWS = 1000  # that each crowd is the mean of
SCORERS = ("embedding", "harmonics")  # in which people in general lean no way


def find_crowds(scorer: Scorer, corpus: Corpus) -> Floats:
    """One for each minor folder, and one for each known fault of a phone in a trouser pocket."""
    rng = np.random.default_rng(0)
    major, *minors = (corpus.draw(np.resize(group, WINDOWS), 1, rng) for group in corpus.groups())
    crowds = chain((minor.acc for minor in minors), known(major, rng))
    walking = (strides_in_motion(windows)[1] for windows in crowds)
    return unit(np.array([scorer.embed(s).mean(axis=0) for s in walking if len(s) > WINDOWS / 10]))
