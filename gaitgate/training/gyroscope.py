"""The second network, of all six axes, and its guard against a faulty gyroscope.

A fault that is there both at enrolment and at the gate makes everyone look alike. So the network
gives nothing for a window that is more like one with a known fault than like a sound one.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
import torch
from torch import Tensor, nn

from gaitgate.recognition.scorers.model_file import About
from gaitgate.recognition.windows import WINDOW, Floats
from gaitgate.training.corpus import Corpus, People, with_gyroscope
from gaitgate.training.fitting import fit
from gaitgate.training.networks import Network, linear, run_in_chunks
from gaitgate.training.recipe import Recipe, Report
from gaitgate.training.whitening import RIDGE

FEWEST_PEOPLE = 20
WINDOWS = 60  # of each person, with each fault


def suffices(people: People, strangers: list[People], report: Report) -> bool:
    count = len(with_gyroscope(people))
    if count >= FEWEST_PEOPLE and any(with_gyroscope(f) == f.keys() for f in strangers):
        return True
    if count:
        report(
            f"The gyroscope is left out: it must work for {FEWEST_PEOPLE} people to train on, "
            "and for everyone in a calibration folder"
        )
    return False


def fit_six_axes(corpus: Corpus, recipe: Recipe, size: int, report: Report) -> Network:
    everyone, rng = np.arange(len(corpus.names)), np.random.default_rng(recipe.seed)
    report(f"Fitting a second network on the {len(everyone)} people with a gyroscope")
    closed_form = replace(recipe, scorer="six-axis", loss="none", size=size)
    network = fit(corpus, closed_form, everyone, everyone[:0], report).network
    shapes, head = network
    sound = corpus.draw(everyone.repeat(WINDOWS), 1, rng)
    assert sound.gyr is not None
    versions = (replace(sound, gyr=gyr) for gyr in [sound.gyr, *_faults(sound.acc, sound.gyr, rng)])
    front = About(closed_form.scorer, "", size, recipe.filter, recipe.cutoff_hz)
    rows = [run_in_chunks(shapes, front.features(strides)) for strides in versions]
    return Network(shapes, Guarded(head, _discriminant(rows)), width=network.width)


def _faults(acc: Floats, gyr: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    points = np.arange(WINDOW)
    for factor in (0.35, 2.5, -1):  # another unit, or sign
        yield gyr * np.float32(factor)
    for axis in np.eye(3, dtype=np.float32)[:, :, None]:
        yield gyr * (1 - axis)
        yield gyr * (1 - 2 * axis)
    for order in list(permutations(range(3)))[1:]:
        yield gyr[:, order]
    for late in (-3, 3, 8):
        yield gyr.take(points - late, axis=2, mode="clip")
    yield gyr[:, :, points // 7 * 7]  # read too seldom
    yield rng.normal(0, 0.5, gyr.shape).astype(np.float32)
    yield acc * np.float32(0.3)


def _discriminant(classes: list[Floats]) -> nn.Linear:
    """Its largest output names the class that a row is most likely of."""
    means = np.array([rows.mean(axis=0) for rows in classes], float)
    scatter = np.mean([np.cov(rows.T) for rows in classes], axis=0)
    scatter += RIDGE * scatter.diagonal().mean() * np.eye(len(scatter))
    weights = np.linalg.solve(scatter, (means - means[0]).T)
    return linear(weights, -np.vecdot((means + means[0]) / 2, weights.T))


class Guarded(nn.Module):
    def __init__(self, head: nn.Module, judge: nn.Module) -> None:
        super().__init__()
        self.head, self.judge = head, judge

    def forward(self, rows: Tensor) -> Tensor:
        sound = self.judge(rows).argmax(dim=1, keepdim=True) == 0
        return torch.as_tensor(self.head(rows) * sound)
