"""Scores by the angle between mean embeddings, which a network in an ONNX file supplies."""

import hashlib
import json
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Verdict
from gaitgate.recognition.features import FRONT_ENDS
from gaitgate.recognition.filters import low_pass
from gaitgate.recognition.scorers.base import Scorer
from gaitgate.recognition.scorers.calibration import Calibration, unsteadiness
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats

CHUNK = 128  # windows at a time, so that the working arrays stay in the cache
CHECKSUM_BYTES = 64
LEAST_CLOSENESS = 0.35
MOST_ROWS = 300  # of an enrolment, that its profile is solved for
EVENNESS = 0.15  # the ridge of that solution; an endless one would give the plain mean


def checksum(file: bytes) -> bytes:
    """What a model file ends with. Damaged weights would load, and might admit anyone."""
    return hashlib.sha256(file[:-CHECKSUM_BYTES]).hexdigest().encode()


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12))


@dataclass(frozen=True, slots=True)
class About:
    """What a model file says of itself."""

    scorer: str
    model: str
    width: int
    filter: str = "none"
    cutoff_hz: float = 5.0

    def features(self, strides: Strides) -> Floats:
        return FRONT_ENDS[self.scorer](low_pass(strides, self.filter, self.cutoff_hz))


class NetworkScorer(Scorer):
    def __init__(
        self, about: About, network: Callable[[Floats], Floats], calibration: Calibration
    ) -> None:
        self.name, self.model, self.width = about.scorer, about.model, about.width
        self.about, self.calibration, self.change = about, calibration, calibration.change
        self._network = network

    @classmethod
    def load(cls, path: Path) -> "NetworkScorer":
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library is imported
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            file = path.read_bytes()
            if not file.endswith(checksum(file)):
                raise ValueError("its checksum is wrong, so it may be damaged; install it again")
            session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
            notes = session.get_modelmeta().custom_metadata_map
            about = About(**json.loads(notes["about"]))
            calibration = Calibration(**json.loads(notes["calibration"]))
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise GaitgateError(f"{path} is not a model from `gaitgate train`: {error}") from error
        return cls(about, lambda rows: session.run(None, {"features": rows})[0], calibration)

    def embed(self, strides: Strides) -> Floats:
        embeddings = np.empty((len(strides), self.width), np.float32)
        for start in range(0, len(strides), CHUNK):
            rows = slice(start, start + CHUNK)
            embeddings[rows] = self._network(self.about.features(strides[rows]))
        return embeddings

    def profile(self, embeddings: Floats) -> Floats:
        """The direction that suits every window alike, where a mean would favour the commonest."""
        rows = embeddings[:: len(embeddings) // MOST_ROWS + 1]
        likeness = rows @ rows.T
        ridge = EVENNESS * np.trace(likeness) * np.eye(len(rows), dtype=np.float32)
        direction = unit(np.linalg.solve(likeness + ridge, np.sqrt(likeness.diagonal())) @ rows)
        # Nobody comes as close to a varied enrolment as to an even one, so it is scaled up.
        closeness = max(float((unit(rows) @ direction).mean()), LEAST_CLOSENESS)
        return direction * np.float32(closeness**-0.35)

    def score(self, profiles: Floats, summary: Floats, seconds: float, steadiness: float) -> float:
        ratio, ragged = self.calibration.log_ratio, unsteadiness(steadiness)
        ratios = [
            ratio(similarity, seconds, ragged) for similarity in profiles.dot(summary).tolist()
        ]
        # The owner walks like one of the templates, so the ratios are averaged: a further
        # template gives a thief no further chance.
        best = float(max(ratios))
        if len(ratios) == 1:
            return best
        return best + math.log(sum(math.exp(other - best) for other in ratios) / len(ratios))

    def decide(self, score: float, seconds: float, steadiness: float, share: float) -> Verdict:
        return self.calibration.decide(score, seconds, steadiness, share)
