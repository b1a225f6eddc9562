"""Error rates from a plain table of trials, whatever made the scores. Shares are 0 to 1."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Verdict

DRAWS = 1000  # of the bootstrap
CURVE_POINTS = 300

Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Trial(NamedTuple):
    claimed: str  # whose enrolment
    true: str  # who walked
    probe: str  # the same for every trial of one walk
    score: float | None  # higher is more alike; None counts as a refusal at any threshold
    verdict: Verdict | None = None


def measure(trials: Sequence[Trial]) -> dict[str, Any]:
    """Everything in the report, ready for JSON."""
    names = sorted({t.claimed for t in trials} | {t.true for t in trials})
    number = {name: n for n, name in enumerate(names)}
    claimed = np.array([number[t.claimed] for t in trials], np.intp)
    true = np.array([number[t.true] for t in trials], np.intp)
    scores = np.array([-np.inf if t.score is None else t.score for t in trials])
    own, scored = claimed == true, np.isfinite(scores)
    if not (own & scored).any() or not (~own & scored).any():
        raise GaitgateError("Error rates need scores of both owners and other people.")
    levels, ranks = np.unique(scores, return_inverse=True)
    lowest = int(not scored.all())  # no threshold is so low as to admit a trial without a score
    far, frr = error_curves(ranks, own, np.ones(len(own)), lowest)
    eer, at = equal_error_rate(far, frr)
    threshold = levels[min(lowest + at, len(levels) - 1)]
    # Without verdicts, decisions are taken at the threshold of equal error.
    accepted, accused = scores >= threshold, scored & (scores < threshold)
    if has_verdicts := all(t.verdict for t in trials):
        accepted = np.array([t.verdict == Verdict.LEGITIMATE for t in trials])
        accused = np.array([t.verdict == Verdict.COUNTERFEIT for t in trials])
    by_person = [
        {"person": names[n], **_decisions(own[rows], accepted[rows], accused[rows])}
        for n in np.unique(claimed)
        for rows in [claimed == n]
    ]
    edges = np.histogram_bin_edges(scores[scored], 50)
    # Thinned evenly along each axis, and finely where false accepts are rare.
    steps = np.linspace(0, 1, CURVE_POINTS // 3)
    marks = [np.searchsorted(-far, -np.append(steps, 1e-5**steps)), np.searchsorted(frr, steps)]
    points = np.unique(np.concatenate(marks).clip(0, len(far) - 1))
    return {
        "people": len(names),
        "unscored_trials": int((~scored).sum()),
        "eer": eer,
        "eer_interval": _bootstrap(ranks, claimed, true, len(names), lowest),
        "eer_threshold": float(threshold),
        "frr_at_1_percent": float(frr[far <= 0.01].min()),
        "decided_by": "verdicts" if has_verdicts else "eer_threshold",
        **_decisions(own, accepted, accused),
        "mean_accuracy": float(np.mean([person["accuracy"] for person in by_person])),
        "by_person": by_person,
        "curve": {"far": far[points].tolist(), "frr": frr[points].tolist()},
        "cmc": _cmc([t.probe for t in trials], scores, own, len(by_person)),
        "histogram": {
            "edges": edges.tolist(),
            "owners": np.histogram(scores[own & scored], edges)[0].tolist(),
            "others": np.histogram(scores[~own & scored], edges)[0].tolist(),
        },
    }


def error_curves(
    ranks: Indices, own: Mask, weights: Doubles, lowest: int = 0
) -> tuple[Doubles, Doubles]:
    """False accepts and refusals, with the threshold at each rank from `lowest`, then above all."""
    owners = np.bincount(ranks + 1, weights * own).cumsum()
    others = np.bincount(ranks + 1, weights * ~own).cumsum()
    return 1 - others[lowest:] / others[-1], owners[lowest:] / owners[-1]


def equal_error_rate(far: Doubles, frr: Doubles) -> tuple[float, int]:
    at = int(np.abs(far - frr).argmin())
    return float(far[at] + frr[at]) / 2, at


def _bootstrap(
    ranks: Indices, claimed: Indices, true: Indices, people: int, lowest: int
) -> list[float]:
    """People are drawn, not trials: one person's trials succeed and fail together."""
    if people < 3:  # every usable draw would be the same
        return [0.0, 1.0]
    own = claimed == true
    rates: list[float] = []
    rng = np.random.default_rng(0)
    highest = int(ranks.max())
    # Finer steps add only time. Rounding up keeps the unscored apart.
    ranks = -(-ranks * min(highest, 5000) // max(highest, 1))
    while len(rates) < DRAWS:
        drawn = rng.multinomial(people, np.full(people, 1 / people)).astype(np.float64)
        weights = drawn[claimed] * np.where(own, 1, drawn[true])
        if weights @ own and weights @ ~own:
            rates.append(equal_error_rate(*error_curves(ranks, own, weights, lowest))[0])
    return [float(rate) for rate in np.quantile(rates, [0.025, 0.975])]


def _decisions(own: Mask, accepted: Mask, accused: Mask) -> dict[str, Any]:
    def share(decided: Mask, among: Mask) -> float | None:
        return float(decided[among].mean()) if among.any() else None

    return {
        "owner_trials": int(own.sum()),
        "thief_trials": int((~own).sum()),
        "owner_in": share(accepted, own),
        "owner_accused": share(accused, own),
        "thief_in": share(accepted, ~own),
        "thief_flagged": share(accused, ~own),
        "accuracy": float((accepted == own).mean()),
    }


def _cmc(probes: list[str], scores: Doubles, own: Mask, enrolled: int) -> list[float]:
    """For each rank, the share of probes whose walker is placed that high. Ties count against."""
    probe = np.unique(probes, return_inverse=True)[1]
    own_score = np.full(probe.max() + 1, np.nan)
    own_score[probe[own]] = scores[own]
    ahead = np.bincount(probe, ~own & (scores >= own_score[probe])).astype(np.intp)
    placed = np.bincount(ahead[np.isfinite(own_score)], minlength=enrolled).cumsum()
    return [float(share) for share in placed / (~np.isnan(own_score)).sum()]
