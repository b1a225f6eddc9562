"""Writes a network as one ONNX file, and checks that the file computes what the network does."""

import hashlib
import io
import json
import warnings
from base64 import b64encode
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import onnx
import torch

from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.model_file import CHECKSUM_BYTES, About, checksum
from gaitgate.recognition.scorers.network import NetworkScorer
from gaitgate.recognition.walking import Strides
from gaitgate.recognition.windows import Floats
from gaitgate.training.networks import Network
from gaitgate.training.recipe import Recipe

TOLERANCE = 1e-4
MANY_WEIGHTS = 100_000  # in one matrix


def export(
    network: Network, six_axis: Network | None, recipe: Recipe, sample: Strides, path: Path
) -> None:
    """The file admits nobody until it is calibrated."""
    about = About(recipe.scorer, "", network.width, recipe.filter, recipe.cutoff_hz)
    pairs = [(network, about.features(sample))]
    if six_axis:
        about = replace(about, gyroscope_width=six_axis.width)
        pairs.append((six_axis, about.six_axis().features(sample)))
    # Templates stay readable for as long as the weights and the filter stay the same.
    digest = hashlib.sha256(f"{recipe.filter} {recipe.cutoff_hz}".encode())
    for part, _ in pairs:
        for weights in part.state_dict().values():
            if weights.numel() >= MANY_WEIGHTS:
                weights.copy_(weights.half())
            digest.update(weights.numpy().tobytes())
    about = replace(about, model=f"{recipe.scorer}-{digest.hexdigest()[:12]}")
    path.write_bytes(_graph(*pairs[0]))
    # A graph runs as a whole, so the one that few phones need travels in a note of the other.
    second = {"gyroscope": b64encode(_graph(*pairs[1])).decode()} if six_axis else {}
    annotate(path, about=about, recipe=recipe, calibration=Calibration(), **second)
    scorer = NetworkScorer.load(path)
    expected = np.hstack([part.embed(features) for part, features in pairs])
    difference = float(np.abs(scorer.embed(sample) - expected).max())
    if not difference < TOLERANCE:
        raise GaitgateError(f"The ONNX file differs from the trained network by {difference:.2g}.")


def _graph(network: Network, features: Floats) -> bytes:
    graph = io.BytesIO()
    torch.backends.mha.set_fastpath_enabled(False)  # its fused kernel has no ONNX form
    with warnings.catch_warnings(action="ignore"):  # of tracing, whose result is checked
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(features[:1]),),
            graph,  # type: ignore[arg-type]
            input_names=["features"],
            output_names=["embedding"],
            dynamic_axes={"features": {0: "windows"}, "embedding": {0: "windows"}},
            opset_version=17,
            dynamo=False,
        )
    return bytes(_halved(onnx.load_from_string(graph.getvalue())).SerializeToString())


def _halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stores large matrices in half precision. ONNX Runtime widens them once, as it loads."""
    for tensor in model.graph.initializer:
        weights, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if weights.size >= MANY_WEIGHTS:
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights.astype("f2"), f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model


def annotate(path: Path, **notes: About | Recipe | Calibration | Floats | str) -> None:
    model = onnx.load_from_string(path.read_bytes())
    known = {note.key: note.value for note in model.metadata_props}
    for key, note in notes.items():
        if isinstance(note, np.ndarray):
            known[key] = b64encode(note.astype("<f2").tobytes()).decode()
        else:
            known[key] = note if isinstance(note, str) else json.dumps(asdict(note))
    known.pop("checksum", None)
    # The last note is the last thing in the file, so it can vouch for all that comes before.
    onnx.helper.set_model_props(model, known | {"checksum": "0" * CHECKSUM_BYTES})
    data = model.SerializeToString()
    path.write_bytes(data[:-CHECKSUM_BYTES] + checksum(data))
