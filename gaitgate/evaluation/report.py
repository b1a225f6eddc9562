"""One self-contained HTML page, and the same figures as JSON."""

import io
import json
import warnings
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from gaitgate.evaluation.plots import PLOTS, Figures, Plot


def write_report(path: Path, title: str, figures: Figures) -> None:
    """`figures` is what `metrics.measure` returns, perhaps with `method` and `left_out` added."""
    pages = Environment(
        loader=PackageLoader("gaitgate", "evaluation"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    plots = [(plot, _svg(plot, figures)) for plot in PLOTS if figures.get(plot.needs)]
    page = pages.get_template("report.html").render(figures, title=title, plots=plots)
    path.write_text(page, encoding="utf-8", errors="replace")
    path.with_suffix(".json").write_text(json.dumps(figures, allow_nan=False), encoding="utf-8")


def _svg(plot: Plot, figures: Figures) -> str:
    # Names stay text: not read as formulas, and set by the browser, which has every script's font.
    with (
        rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "gaitgate"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(5, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        plot.draw(axes, figures)
        figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
    return b64encode(image.getvalue()).decode()
