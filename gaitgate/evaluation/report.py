"""One self-contained HTML page, and the same figures as JSON."""

import io
import json
import os
import warnings
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from gaitgate.errors import GaitgateError
from gaitgate.evaluation.plots import PLOTS, Figures, Plot


def check_place(path: Path) -> None:
    """Refuses a report that could not be written, or whose JSON would replace some other file."""
    if not (path.parent.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)):
        raise GaitgateError(f"Cannot write {path}; give --report a writable folder that exists.")
    beside = path.with_suffix(".json")
    if beside.exists() and not _replaceable(beside):
        raise GaitgateError(
            f"The report's figures would overwrite {beside}, which is not an earlier report's."
            " Move it, or give --report another name."
        )


def _replaceable(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if not (text := path.read_bytes()):  # as when the shell has just made it for --json
            return True
        figures = json.loads(text)
        return isinstance(figures, dict) and {"eer", "curve", "by_person"} <= figures.keys()
    return False


def percent(share: float | None) -> str:
    """Never rounds some to none, or most to all."""
    if share is None:
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def write_report(path: Path, title: str, figures: Figures) -> None:
    """`figures` is what `metrics.measure` returns, perhaps with `Study.figures` added."""
    pages = Environment(
        loader=PackageLoader("gaitgate", "evaluation"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["percent"] = percent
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
