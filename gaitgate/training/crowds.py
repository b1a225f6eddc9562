"""Finds the directions in which a model's embeddings lean when everyone has a common fault."""

import numpy as np

from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.walking import strides_in_motion
from gaitgate.recognition.windows import Floats
from gaitgate.training.corpus import Corpus
from gaitgate.training.faults import common

WINDOWS = 1000  # that each crowd is the mean of
SCORERS = ("embedding", "harmonics")  # in which people in general lean no way


def find_crowds(scorer: Scorer, corpus: Corpus) -> Floats:
    people = np.resize(corpus.groups()[0], WINDOWS)
    drawn = corpus.draw(people, 1, np.random.default_rng(0))
    walking = (strides_in_motion(windows)[1] for windows in common(drawn))
    return unit(np.array([scorer.embed(s).mean(axis=0) for s in walking if len(s) > WINDOWS / 10]))
