"""Leave-one-out trials on labelled videos: each pass against everyone's other passes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitgate.camera.gait import Gait
from gaitgate.camera.ground import Ground
from gaitgate.camera.measure import measure
from gaitgate.camera.models import MODELS, log_ratios
from gaitgate.camera.tables import Label
from gaitgate.camera.video import Footage
from gaitgate.edges.motion.series import Doubles
from gaitgate.errors import GaitgateError
from gaitgate.evaluation import metrics
from gaitgate.evaluation.metrics import Trial

# `gait` is the paper's pair: cadence and stride.
FEATURE_SETS = ("gait", "gait+height", "gait+build", "gait+build+height", "build")


class Sample(NamedTuple):
    label: Label
    gait: Gait


def features(gait: Gait, feature_set: str) -> Doubles:
    """In metres where there is a calibration. Sizes vary in proportion, hence the logarithms."""
    found: list[float] = []
    if "gait" in feature_set:
        found += [np.log(gait.cadence), np.log(gait.stride_m or gait.stride_heights)]
    if "height" in feature_set:
        found.append(np.log(gait.height_m or gait.height_px))
    if "build" in feature_set:
        found += [np.log(x + 1e-3) if "width" in name else x for name, x in gait.build.items()]
    return np.array(found)


class Study:
    def __init__(self, labels: Sequence[Label], ground: Ground | None = None) -> None:
        self._labels, self._ground = labels, ground
        self._measured: dict[Label, list[Sample]] = {}
        self.left_out: list[str] = []

    def compare(self, enrol_on: Collection[str], try_on: Collection[str]) -> list[dict[str, Any]]:
        """The report's figures, for each set of features under each model."""
        enrolled, probes = self.samples(enrol_on), self.samples(try_on)
        method = (
            f"Enrolled on {', '.join(enrol_on) or 'every scenario'} and tried on"
            f" {', '.join(try_on) or 'every scenario'}, leaving the pass that is tried out."
        )
        return [
            {"features": feature_set, "model": model, "method": method, "left_out": self.left_out}
            | metrics.measure(run_trials(enrolled, probes, feature_set, model))
            for feature_set in FEATURE_SETS
            for model in MODELS
            if "gait" in feature_set or model != "regression"  # which needs a cadence
        ]

    def samples(self, scenarios: Collection[str]) -> list[Sample]:
        """Every pass in these scenarios, or in all if none is named."""
        known = {label.scenario for label in self._labels}
        wanted = {name.casefold() for name in scenarios} or known
        if missing := sorted(wanted - known):
            listed = ", ".join(sorted(filter(None, known))) or "none"
            raise GaitgateError(f"no video has the scenario {missing[0]!r}; there are: {listed}")
        labels = [label for label in self._labels if label.scenario in wanted]
        return [sample for label in labels for sample in self._passes(label)]

    def _passes(self, label: Label) -> list[Sample]:
        if label not in self._measured:
            footage = Footage(str(label.video))
            gaits = measure(footage, self._ground)
            self._measured[label] = [Sample(label, gait) for gait in gaits]
            if footage.problem or not gaits:
                self.left_out.append(footage.problem or f"{label.video}: nobody walks in full view")
        return self._measured[label]


def run_trials(
    enrolled: Sequence[Sample], probes: Sequence[Sample], feature_set: str, model: str
) -> list[Trial]:
    known = [(sample, features(sample.gait, feature_set)) for sample in enrolled]
    trials: list[Trial] = []
    for number, probe in enumerate(probes):
        passes = defaultdict(list)
        for sample, vector in known:
            if sample is not probe:
                passes[sample.label.person].append(vector)
        if len(passes) < 2 or max(map(len, passes.values())) < 2:
            raise GaitgateError("an evaluation takes two or more people, with several passes each")
        people = [np.array(vectors) for vectors in passes.values()]
        scores = log_ratios(MODELS[model], people, features(probe.gait, feature_set))
        trials += [
            Trial(person, probe.label.person, str(number), score)
            for person, score in zip(passes, scores.tolist(), strict=True)
        ]
    return trials
