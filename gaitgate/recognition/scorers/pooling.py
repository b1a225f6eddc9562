"""Several recordings in one enrolment, or a long one.

Thresholds are set on one minute of one wearing. Pooling more averages away what is peculiar to
each, so that more of the template is what strangers share, and they come closer to it.
"""

from itertools import combinations

import numpy as np

from gaitgate.recognition.windows import Floats

MINUTE = 60  # windows
POWER = 0.75  # with it, as many thieves get in as with one recording
LEAST_AGREEMENT = 0.85  # below this lie short pieces of one walk, which draw no more thieves
FEWEST_WINDOWS = 20  # by which two recordings are told apart
UNLIKE = 0.12  # most strangers are less alike than this, and few walks of one person


def allowance(walks: list[Floats]) -> float:
    """What their profile must be scaled by: 1 for a minute, and less if its parts differ."""
    parts = [part for w in walks for part in np.array_split(w, max(round(len(w) / MINUTE), 1))]
    if len(parts) == 1:
        return 1.0
    mean = np.average(list(map(_direction, parts)), axis=0, weights=list(map(len, parts)))
    return float(max(float(np.linalg.norm(mean)), LEAST_AGREEMENT) ** POWER)


def unlike_pair(walks: dict[int, Floats]) -> tuple[int, int] | None:
    """The numbers of two that seem to be of different people."""
    long = {n: _direction(walk) for n, walk in walks.items() if len(walk) >= FEWEST_WINDOWS}
    return next(((a, b) for a, b in combinations(long, 2) if long[a] @ long[b] < UNLIKE), None)


def _direction(embeddings: Floats) -> Floats:
    total = embeddings.sum(axis=0)
    return np.asarray(total / (np.linalg.norm(total) + 1e-9))
