"""The report's plots. Each draws one part of the figures, and says how to read it."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

Figures = dict[str, Any]

OWNERS, OTHERS = "#0b6aa2", "#d1600a"
_DET_TICKS = (0.1, 1, 5, 20, 50, 80)
_DET_LIMITS = (0.0004, 0.9)


def _deviates(shares: Any) -> list[float]:
    return [NormalDist().inv_cdf(share) for share in np.clip(shares, 1e-5, 1 - 1e-5)]


def _det(axes: Axes, figures: Figures) -> None:
    axes.plot(_deviates(figures["curve"]["far"]), _deviates(figures["curve"]["frr"]), color=OWNERS)
    # These axes never reach 0% or 100%, so a marker beyond them sits on the edge.
    eer = _deviates(np.clip([figures["eer"]], *_DET_LIMITS))
    axes.plot(eer, eer, "o", color="black", label="equal error", clip_on=False)
    if figures["decided_by"] == "verdicts":
        point = _deviates(np.clip([figures["thief_in"], 1 - figures["owner_in"]], *_DET_LIMITS))
        label = "the gate's verdicts" + " (no thief in)" * (not figures["thief_in"])
        axes.plot(*point, "s", color=OTHERS, label=label, clip_on=False, zorder=3)
    ticks, labels = _deviates(np.array(_DET_TICKS) / 100), [f"{tick}%" for tick in _DET_TICKS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    limits = _deviates(_DET_LIMITS)
    axes.set(xlim=limits, ylim=limits, xlabel="thieves let in", ylabel="owners refused")
    axes.legend()


def _roc(axes: Axes, figures: Figures) -> None:
    axes.plot(figures["curve"]["far"], 1 - np.array(figures["curve"]["frr"]), color=OWNERS)
    axes.plot([0, 1], [0, 1], ":", color="grey", label="chance")
    axes.set(xlabel="thieves let in", ylabel="owners let in")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")


def _cmc(axes: Axes, figures: Figures) -> None:
    axes.plot(range(1, len(figures["cmc"]) + 1), figures["cmc"], ".-", color=OWNERS)
    ranks = len(figures["cmc"])
    axes.set(xlabel="rank", ylabel="probes", ylim=(min(figures["cmc"][0] - 0.1, 0.5), 1.02))
    axes.set_xticks(np.unique(np.clip(MaxNLocator(integer=True).tick_values(1, ranks), 1, ranks)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _histogram(axes: Axes, figures: Figures) -> None:
    for key, label, colour in [("others", "thieves", OTHERS), ("owners", "owners", OWNERS)]:
        counts = np.array(figures["histogram"][key])
        edges = figures["histogram"]["edges"]
        axes.stairs(counts / counts.sum(), edges, fill=True, alpha=0.6, color=colour, label=label)
    axes.axvline(figures["eer_threshold"], color="black", linestyle=":", label="equal error")
    axes.set(xlabel="score", ylabel="share of trials")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()


def _by_person(axes: Axes, figures: Figures) -> None:
    people = [p for p in figures["by_person"] if None not in (p["owner_in"], p["thief_in"])]
    places = [(person["thief_in"], 1 - person["owner_in"]) for person in people]
    axes.plot(*zip(*places, strict=True), "o", color=OWNERS, alpha=0.6, clip_on=False)
    worst = {max(range(len(people)), key=lambda n: places[n][axis]) for axis in (0, 1) if people}
    for n in worst:
        if any(places[n]):
            axes.annotate(people[n]["person"][:16], places[n], (5, 3), textcoords="offset points")
    right, top = 1.05 * np.max([(0.01, 0.01), *places], axis=0)
    axes.set(xlabel="thieves let in", ylabel="owner refused", xlim=(0, right), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def _f_ratio(axes: Axes, figures: Figures) -> None:
    axes.plot(figures["f_ratio"]["hz"], figures["f_ratio"]["ratio"], color=OWNERS)
    axes.set(xlabel="frequency (Hz)", ylabel="F-ratio", ylim=(0, None))


def _pca(axes: Axes, figures: Figures) -> None:
    points, people = np.array(figures["pca"]["points"]), np.array(figures["pca"]["people"])
    names = list(dict.fromkeys(people))
    for n, name in enumerate(names):
        own = points[people == name]
        colour, marker = colormaps["tab10"](n % 10), "os^D"[n // 10 % 4]
        axes.plot(own[:, 0], own[:, 1], marker, color=colour, markersize=3, alpha=0.7)
        if len(names) <= 12:  # more labels would hide the points
            x, y = np.median(own, axis=0)
            axes.text(x, y, name[:16], fontsize=8, ha="center", va="bottom")
    first, second = figures["pca"]["explained"]
    axes.set(xlabel=f"first component ({first:.0%} of variance)", ylabel=f"second ({second:.0%})")


class Plot(NamedTuple):
    needs: str  # a key of the figures
    title: str
    caption: str
    draw: Callable[[Axes, Figures], None]


PLOTS = [
    Plot("curve", "DET", "The two errors at every threshold. Lower left is better.", _det),
    Plot("curve", "ROC", "The same trade on plain axes. Upper left is better.", _roc),
    Plot("histogram", "Scores", "Errors come from where the two overlap.", _histogram),
    Plot("cmc", "CMC", "How often the true walker is among the best matches.", _cmc),
    Plot(
        "by_person",
        "Errors by person",
        "One point for each owner; the worst are named.",
        _by_person,
    ),
    Plot(
        "f_ratio",
        "F-ratio spectrum",
        "Variance between people over variance within one.",
        _f_ratio,
    ),
    Plot("pca", "Embeddings (PCA)", "One point for each probe, one mark for each person.", _pca),
]
