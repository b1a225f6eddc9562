"""Scores by the angle between mean embeddings, which a network in an ONNX file supplies."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitgate.recognition.evidence import Manner
from gaitgate.recognition.scorers.base import Made, Scorer
from gaitgate.recognition.scorers.calibration import unsteadiness
from gaitgate.recognition.scorers.model_file import About, Model, Network, read_model
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats

CHUNK = 64  # windows at a time, so that the working arrays stay in the cache
GYROSCOPE_ADDS = 0.1  # at most, to a similarity: one whose fault goes unseen cannot admit alone
LEAST_CLOSENESS = 0.35
MOST_ROWS = 300  # of an enrolment, that its profile is solved for


@dataclass(frozen=True, slots=True)
class Rules:
    """How embeddings are summed up. A file's thresholds hold under those by which they were set."""

    favours_steady: bool = False
    may_pass_windows: bool = True
    evenness: float = 0.05  # the ridge of a profile's solution; an endless one would give the mean
    stretch: float = 0.5  # of a varied enrolment's profile


RULES = {  # by the format of the file
    1: Rules(favours_steady=True, may_pass_windows=False, evenness=0.15, stretch=0.35),
    2: Rules(evenness=0.15, stretch=0.35),
    3: Rules(),
}


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12))


def _direction(embeddings: Floats, rules: Rules) -> Floats:
    """The direction that suits every window alike, where a mean would favour the commonest."""
    rows = embeddings[:: len(embeddings) // MOST_ROWS + 1]
    likeness = rows @ rows.T
    ridge = rules.evenness * np.trace(likeness) * np.eye(len(rows), dtype=np.float32)
    direction = unit(np.linalg.solve(likeness + ridge, np.sqrt(likeness.diagonal())) @ rows)
    # Nobody comes as close to a varied enrolment as to an even one, so it is scaled up.
    closeness = max(float((unit(rows) @ direction).mean()), LEAST_CLOSENESS)
    return np.asarray(direction * np.float32(closeness**-rules.stretch))


def _mostly_there(gyroscope_size: float | np.floating, plain_size: float | np.floating) -> bool:
    """Each second without the gyroscope leaves its part of a walk's embeddings smaller."""
    return bool(gyroscope_size > 0.8 * plain_size)


def _run(network: Network, about: About, strides: Strides) -> Floats:
    embeddings = np.empty((len(strides), about.width), np.float32)
    for start in range(0, len(strides), CHUNK):
        rows = slice(start, start + CHUNK)
        embeddings[rows] = network(about.features(strides[rows]))
    return embeddings


class NetworkScorer(Scorer):
    """A second network, of all six axes, may add its embedding where the gyroscope works."""

    def __init__(self, model: Model) -> None:
        about, calibration = model.about, model.calibration
        self.name, self.model, self.width = about.scorer, about.model, about.width
        self.about, self.calibration, self.change = about, calibration, calibration.change
        self._network, self._six_axis_network = model.network, model.six_axis_network
        self.gyroscope_width = about.gyroscope_width
        self.crowds, self.outline, self.stairs = model.crowds, model.outline, model.stairs
        self._rules = rules = RULES[about.format]
        self.favours_steady, self.may_pass_windows = rules.favours_steady, rules.may_pass_windows
        # By model: those that go on judging whoever has not enrolled since they were replaced.
        self.earlier: dict[str, Callable[[], Scorer]] = {}

    @classmethod
    def load(cls, path: Path) -> NetworkScorer:
        return cls(read_model(path))

    def suited_to(self, templates: Iterable[Made]) -> Scorer:
        models = {template.model for template in templates}
        if self.model not in models:
            for model, load in self.earlier.items():
                if model in models:
                    return load()
        return self

    def embed(self, strides: Strides) -> Floats:
        embeddings = _run(self._network, self.about, strides)
        if strides.gyr is None or self._six_axis_network is None:
            return embeddings
        more = np.zeros((len(strides), self.gyroscope_width), np.float32)
        working = np.flatnonzero(strides.gyroscope_works())
        more[working] = _run(self._six_axis_network, self.about.six_axis(), strides[working])
        return np.asarray(np.hstack([embeddings, more]))

    def profile(self, embeddings: Floats) -> Floats:
        plain, more = embeddings[:, : self.width], embeddings[:, self.width :]
        views = [plain]
        if _mostly_there(np.linalg.norm(more), np.linalg.norm(plain)):
            views.append(more[more.any(axis=1)])
        return np.concatenate([_direction(view, self._rules) for view in views])

    def similarities(self, profiles: Floats, summary: Floats) -> Floats:
        """For each profile. The gyroscope counts if both it and the walk have one."""
        width = self.width
        if len(summary) == width:
            return np.asarray(profiles[:, :width].dot(summary))
        views = summary[:width], summary[width:]
        sizes = [math.sqrt(view.dot(view)) for view in views]
        plain = profiles[:, :width].dot(views[0]) / sizes[0]
        if profiles.shape[1] == width or not _mostly_there(sizes[1], sizes[0]):
            return np.asarray(plain)
        more = profiles[:, width:].dot(views[1]) / sizes[1]
        both = self.calibration.gyroscope_gain * (plain + more) / 2
        both = np.minimum(both, plain + GYROSCOPE_ADDS)
        return np.asarray(np.where(more == 0, plain, both))

    def score(self, profiles: Floats, summary: Floats, manner: Manner) -> float:
        ratio, ragged = self.calibration.log_ratio, unsteadiness(manner.steadiness)
        likenesses = self.similarities(profiles, summary).tolist()
        ratios = [ratio(likeness, manner.seconds, ragged) for likeness in likenesses]
        # The owner walks like one of the templates, so the ratios are averaged: a further
        # template gives a thief no further chance.
        best = float(max(ratios))
        if len(ratios) == 1:
            return best
        return best + math.log(sum(math.exp(other - best) for other in ratios) / len(ratios))

    def outlines(self, embeddings: Floats) -> Floats:
        """Stresses the broad traits. Fine detail sets an owner apart from a look-alike, but goes
        with other trousers or another pace. Broad traits last, and most strangers' differ."""
        if self.outline is None:
            return embeddings
        plain = embeddings[..., : self.width]
        stressed = plain * self.outline
        # A profile's length is part of it. A summary's is one, unless the gyroscope has a share.
        size = np.vecdot(plain, plain) if plain.ndim > 1 else 1
        scale = np.sqrt(size / (np.vecdot(stressed, stressed) + 1e-12))
        return np.asarray(stressed * scale[..., None])

    def suspicion(self, profiles: Floats, past: Floats, windows: float) -> float:
        return self.calibration.suspicion(max(self.similarities(profiles, past).tolist()), windows)

    def admits(self, score: float, manner: Manner, share: float) -> bool:
        return self.calibration.admits(score, manner, share)

    def suspects(self, score: float) -> bool:
        return score <= self.calibration.suspect

    def accuses(self, score: float, manner: Manner, oddness: float = 0) -> bool:
        return score + self.calibration.excuse(manner, oddness) <= self.calibration.accuse
