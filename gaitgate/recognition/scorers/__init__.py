"""The scorers, by name. Each is imported only when it is asked for."""

from functools import cache, partial
from pathlib import Path

from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers.base import Scorer

__all__ = ["NAMES", "Scorer", "load_scorer"]

DEFAULT = "embedding-25253635ec2f"
# What the default was before, by the model that its templates name; the newest first.
EARLIER = {
    "embedding-c7c5eef514ff": "views",
    "embedding-d7fc3459e31a": "moments",
    "embedding-68ee54644985": "harmonics",
}
NAMES = ("embedding", *EARLIER.values(), "peak-pdf", "transformer", "lstm", "fft", "cadence")
MODELS = Path(__file__).parent.parent / "models"


def load_scorer(name: str) -> Scorer:
    """One of NAMES, or the path of an .onnx file that `gaitgate train` wrote."""
    if name == "peak-pdf":
        from gaitgate.recognition.scorers.peak_pdf import PeakPdf

        return PeakPdf()
    if name not in NAMES and not name.endswith(".onnx"):
        raise GaitgateError(f"There is no scorer {name!r}. Choose one of: {', '.join(NAMES)}.")
    from gaitgate.recognition.scorers.network import NetworkScorer

    scorer = NetworkScorer.load(MODELS / f"{name}.onnx" if name in NAMES else Path(name))
    # The default may have been rebuilt in place, or copied and given thresholds of its own.
    if name == "embedding" or scorer.model == DEFAULT:
        scorer.earlier = {model: cache(partial(load_scorer, of)) for model, of in EARLIER.items()}
    return scorer
