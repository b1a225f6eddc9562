"""The open-set protocol of "Gait as a Password", on people the network has not seen."""

import numpy as np

from gaitgate.evaluation.metrics import equal_error_rate, error_curves
from gaitgate.recognition.scorers import Scorer
from gaitgate.recognition.scorers.network import unit
from gaitgate.recognition.windows import Floats

RESAMPLES = 10


def halves_error(
    scorer: Scorer, people: list[Floats], windows: int = 1, shuffled: bool = True
) -> float:
    """The equal error rate, from each person's embeddings in order of time.

    Half the people enrol with half their windows. Their other half, and all the strangers'
    windows, are tried `windows` at a time: owners against their own template, strangers against
    the nearest. The paper draws the halves at random; unshuffled, the earlier half enrols.
    """
    rng, errors = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        order = rng.permutation(len(people))
        templates, owners = [], []
        for known in order[: len(order) // 2]:
            rows = rng.permutation(people[known]) if shuffled else people[known]
            templates.append(scorer.profile(rows[: len(rows) // 2]))
            owners.append(_probes(rows[len(rows) // 2 :], windows) @ templates[-1])
        unknown = [people[n] for n in order[len(order) // 2 :]]
        probes = [_probes(rng.permutation(r) if shuffled else r, windows) for r in unknown]
        strangers = (np.concatenate(probes) @ np.array(templates).T).max(axis=1)
        errors.append(equal_error(np.concatenate(owners), strangers))
    return float(np.mean(errors))


def equal_error(owners: Floats, strangers: Floats) -> float:
    scores = np.concatenate([owners, strangers])
    own = np.arange(len(scores)) < len(owners)
    ranks = np.unique(scores, return_inverse=True)[1]
    return equal_error_rate(*error_curves(ranks, own, np.ones(len(own))))[0]


def _probes(rows: Floats, windows: int) -> Floats:
    whole = rows[: len(rows) // windows * windows]
    return unit(whole.reshape(-1, windows, rows.shape[1]).sum(axis=1))
