"""The paper's two Bayesian models of one person's passes. Cadence is the first column.

A person has few passes, so what they cannot show (a covariance, a slope) leans on what everyone's
show. Not knowing it exactly also thickens the Gaussian's tails into Student's.
"""

from collections.abc import Callable, Sequence

import numpy as np

from gaitgate.edges.motion.series import Doubles

BORROWED_PASSES = 20  # the weight of everyone's spread, against a person's own passes
TAILS = 6  # degrees of freedom
LEAST_SPREAD = 1e-4

Model = Callable[[Sequence[Doubles], Doubles], Doubles]  # each person's passes, and a probe


def gaussian(people: Sequence[Doubles], probe: Doubles) -> Doubles:
    """Bivariate for cadence and stride; each further feature adds a dimension."""
    offsets = [passes - passes.mean(axis=0) for passes in people]
    return _likelihoods(offsets, [probe - passes.mean(axis=0) for passes in people])


def regression(people: Sequence[Doubles], probe: Doubles) -> Doubles:
    """Each feature follows cadence in a line, over the cadences that a person has shown."""
    offsets = [passes - passes.mean(axis=0) for passes in people]
    everyone = np.concatenate(offsets)
    borrowed = BORROWED_PASSES * everyone[:, 0] @ everyone / len(everyone)
    residues, misses = [], []
    for passes, own in zip(people, offsets, strict=True):
        paces = own[:, 0]
        moments = paces @ own + borrowed
        slope = np.append(0, moments[1:] / (moments[0] + 1e-12))
        explained = np.outer(paces, slope)
        residues.append(own - explained)
        miss = probe - passes.mean(axis=0)
        miss -= miss[0] * slope
        # The paper's cut-off just outside that range, made gradual.
        miss[0] = probe[0] - np.clip(probe[0], passes[:, 0].min(), passes[:, 0].max())
        misses.append(miss)
    return _likelihoods(residues, misses)


MODELS: dict[str, Model] = {"gaussian": gaussian, "regression": regression}


def log_ratios(model: Model, people: Sequence[Doubles], probe: Doubles) -> Doubles:
    """For each person, how much likelier the probe is theirs than anybody's."""
    return model(people, probe) - gaussian([np.concatenate(people)], probe)


def _likelihoods(offsets: list[Doubles], misses: list[Doubles]) -> Doubles:
    everyone = np.concatenate(offsets)
    shared = everyone.T @ everyone / max(len(everyone) - len(offsets), 1)
    found = []
    for own, miss in zip(offsets, misses, strict=True):
        spread = (own.T @ own + BORROWED_PASSES * shared) / (len(own) - 1 + BORROWED_PASSES)
        # Correlations take far more passes to learn than variances do, so they count half.
        spread = (spread + np.diag(np.diag(spread) + LEAST_SPREAD**2)) / 2
        distance = miss @ np.linalg.solve(spread, miss)
        volume = np.linalg.slogdet(spread)[1]
        found.append(-(volume + (TAILS + len(miss)) * np.log1p(distance / TAILS)) / 2)
    return np.array(found)
