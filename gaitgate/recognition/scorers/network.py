"""Scores by the angle between mean embeddings, which a network in an ONNX file supplies."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Verdict
from gaitgate.recognition.features import FRONT_ENDS
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats

CHUNK = 256  # windows at a time, so that the working arrays stay in the cache
LATEST = 3  # windows that are compared with the rest of the walk


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12))


class NetworkScorer(Scorer):
    def __init__(
        self,
        name: str,
        model: str,
        network: Callable[[Floats], Floats],
        width: int,
        calibration: Calibration,
    ) -> None:
        self.name, self.model, self.width, self.calibration = name, model, width, calibration
        self._network = network

    @classmethod
    def load(cls, path: Path) -> "NetworkScorer":
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library is imported
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            about = json.loads(session.get_modelmeta().custom_metadata_map["gaitgate"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise GaitgateError(f"{path} is not a model from `gaitgate train`: {error}") from error
        return cls(
            about["scorer"],
            about["model"],
            lambda features: session.run(None, {"features": features})[0],
            session.get_outputs()[0].shape[1],
            Calibration(**about["calibration"]),
        )

    def embed(self, strides: Strides) -> Floats:
        embeddings = np.empty((len(strides), self.width), np.float32)
        for start in range(0, len(strides), CHUNK):
            rows = slice(start, start + CHUNK)
            embeddings[rows] = self._network(FRONT_ENDS[self.name](strides[rows]))
        return embeddings

    def summarise(self, embeddings: Floats, weights: Floats) -> Floats:
        return unit(weights @ embeddings)

    def score(self, profiles: Floats, summary: Floats, seconds: float) -> float:
        # The owner walks like one of the templates, so the ratios are averaged: a further
        # template gives a thief no further chance.
        ratios = [self.calibration.log_ratio(s, seconds) for s in (profiles @ summary).tolist()]
        return ratios[0] if len(ratios) == 1 else float(np.log(np.exp(ratios).mean()))

    def decide(self, score: float, seconds: float, steadiness: float, share: float) -> Verdict:
        return self.calibration.decide(score, seconds, steadiness, share)

    def rows_since_change(self, embeddings: Floats, weights: Floats) -> int | None:
        if len(embeddings) < 3 * LATEST:
            return None
        earlier = self.summarise(embeddings[: -2 * LATEST], weights[: -2 * LATEST])
        latest = self.summarise(embeddings[-LATEST:], weights[-LATEST:])
        return 1 if earlier @ latest < self.calibration.change else None
