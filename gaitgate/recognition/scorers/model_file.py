"""The ONNX files that `gaitgate train` writes: one network or two, and notes on their use."""

import hashlib
import json
import os
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from gaitgate.errors import GaitgateError
from gaitgate.recognition.features import FRONT_ENDS
from gaitgate.recognition.filters import low_pass
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.crowds import Crowds
from gaitgate.recognition.scorers.forecast import Forecast
from gaitgate.recognition.scorers.stairs import Stairs
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats

Network = Callable[[Floats], Floats]

FORMAT = 3  # in 1, the scorer called `embedding` was what is now `harmonics`
CHECKSUM_BYTES = 64


@dataclass(frozen=True, slots=True)
class About:
    """What a model file says of itself."""

    scorer: str
    model: str
    width: int
    filter: str = "none"
    cutoff_hz: float = 5.0
    gyroscope_width: int = 0  # of the second network, if there is one
    format: int = FORMAT

    def features(self, strides: Strides) -> Floats:
        return FRONT_ENDS[self.scorer](low_pass(strides, self.filter, self.cutoff_hz))

    def six_axis(self) -> About:
        return replace(self, scorer="six-axis", width=self.gyroscope_width)

    @classmethod
    def read(cls, note: str) -> About:
        about = cls(**{"format": 1} | json.loads(note))
        if about.format > FORMAT:
            raise ValueError("a later release of gaitgate wrote it")
        if about.format == 1 and about.scorer == "embedding":
            return replace(about, scorer="harmonics")
        return about


@dataclass(frozen=True, slots=True)
class Model:
    """All that a file holds."""

    about: About
    network: Network
    calibration: Calibration
    six_axis_network: Network | None = None
    crowds: Crowds | None = None
    outline: Floats | None = None  # a weight for each number of the accelerometer's embedding
    stairs: Stairs | None = None


def checksum(file: bytes) -> bytes:
    """What a model file ends with. Damaged weights would load, and might admit anyone."""
    return hashlib.sha256(file[:-CHECKSUM_BYTES]).hexdigest().encode()


def _is_whole(file: bytes) -> bool:
    return file.endswith(checksum(file))


def read_model(path: Path) -> Model:
    try:
        if not _is_whole(path.read_bytes()):
            raise ValueError("its checksum is wrong, so it may be damaged; install it again")
        network, notes = _open(path)  # given bytes, a session would keep them
        about = About.read(notes["about"])
        second = _when_needed(notes["gyroscope"]) if about.gyroscope_width else None
        calibration, crowds = Calibration(**json.loads(notes["calibration"])), None
        if "crowds" in notes:
            directions, units = _matrix(notes["crowds"], about.width), notes.get("forecast")
            forecast = Forecast(_matrix(units, 2 * about.width + 3)) if units else None
            crowds = Crowds(
                directions, calibration.usual_leaning, forecast, calibration.usual_likeness
            )
        outline = _matrix(notes["outline"], about.width)[0] if "outline" in notes else None
        stairs = Stairs(_matrix(notes["stairs"], about.width + 1)) if "stairs" in notes else None
        return Model(about, network, calibration, second, crowds, outline, stairs)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise GaitgateError(f"{path} is not a model from `gaitgate train`: {error}") from error


def _matrix(note: str, columns: int) -> Floats:
    return np.frombuffer(b64decode(note), "<f2").reshape(-1, columns).astype(np.float32)


def _when_needed(note: str) -> Network:
    """Opens the network at its first use, since many sites have no phone that needs it."""
    network = cache(lambda: _open(b64decode(note))[0])
    return lambda rows: network()(rows)


def _open(file: Path | bytes) -> tuple[Network, dict[str, str]]:
    """The network in an ONNX file, and the file's notes."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library is imported
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # a plan for each size of batch would take 7 MB
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    notes = session.get_modelmeta().custom_metadata_map
    return lambda rows: session.run(None, {"features": rows})[0], notes
