"""Writes a network as one ONNX file, and checks that the file computes what the network does."""

import hashlib
import io
import json
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch

from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers.calibration import Calibration
from gaitgate.recognition.scorers.network import CHECKSUM_BYTES, About, NetworkScorer, checksum
from gaitgate.recognition.walking import Strides
from gaitgate.training.networks import Network
from gaitgate.training.recipe import Recipe

TOLERANCE = 1e-4


def export(network: Network, recipe: Recipe, sample: Strides, path: Path) -> NetworkScorer:
    """The scorer that the file gives, which admits nobody until it is calibrated."""
    # Templates stay readable for as long as the weights and the filter stay the same.
    digest = hashlib.sha256(f"{recipe.filter} {recipe.cutoff_hz}".encode())
    for weights in (network.mean, network.scale, *network.parameters()):
        digest.update(weights.detach().numpy().tobytes())
    model = f"{recipe.scorer}-{digest.hexdigest()[:12]}"
    about = About(recipe.scorer, model, network.width, recipe.filter, recipe.cutoff_hz)
    features, graph = about.features(sample), io.BytesIO()
    torch.backends.mha.set_fastpath_enabled(False)  # its fused kernel has no ONNX form
    with warnings.catch_warnings(action="ignore"):  # of tracing, whose result is checked below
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
    path.write_bytes(graph.getvalue())
    annotate(path, about=about, recipe=recipe, calibration=Calibration())
    scorer = NetworkScorer.load(path)
    difference = float(np.abs(scorer.embed(sample) - network.embed(features)).max())
    if not difference < TOLERANCE:
        raise GaitgateError(f"The ONNX file differs from the trained network by {difference:.2g}.")
    return scorer


def annotate(path: Path, **notes: About | Recipe | Calibration) -> None:
    model = onnx.load_from_string(path.read_bytes())
    known = {note.key: note.value for note in model.metadata_props}
    known |= {key: json.dumps(asdict(note)) for key, note in notes.items()}
    known.pop("checksum", None)
    # The last note is the last thing in the file, so it can vouch for all that comes before.
    onnx.helper.set_model_props(model, known | {"checksum": "0" * CHECKSUM_BYTES})
    data = model.SerializeToString()
    path.write_bytes(data[:-CHECKSUM_BYTES] + checksum(data))
