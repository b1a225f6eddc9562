"""The demo's three walkers, whom the shipped models were not trained on."""

from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np

from gaitgate.edges.recordings import read_walk
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.evidence import Evidence, Template, Verdict
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import EARLIER, load_scorer
from gaitgate.recognition.trials import analyse, judge
from gaitgate.recognition.walking import cadence

WALKS = Path(__file__).parents[2] / "simulator" / "walks"
SCORER = load_scorer("embedding")
GUARDED = ["embedding", *EARLIER.values()]
PAIRS = list(permutations("abc", 2))


def walk(name: str, start: float = 0, end: float = 99) -> Samples:
    whole = read_walk(WALKS / f"{name}.csv")
    return whole[(whole.t >= start) & (whole.t < end)]


@cache
def template(person: str) -> Template:
    return enrol(SCORER, [walk(f"{person}-first")])


def in_turn(*parts: Samples, gap: float = 0.02) -> Samples:
    times, start = [], 0.0
    for part in parts:
        times.append(part.t - part.t[0] + start)
        start = times[-1][-1] + gap
    return Samples(np.concatenate(times), np.concatenate([part.acc for part in parts]))


def turned(samples: Samples, seed: int, scale: float = 1, noise: float = 0) -> Samples:
    rng = np.random.default_rng(seed)
    acc = scale * samples.acc @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return Samples(samples.t, (acc + rng.normal(0, noise, acc.shape)).astype(np.float32))


def pocketed(samples: Samples, degrees: float, signs: tuple[int, int, int]) -> Samples:
    """Spun in the plane of the screen, and flipped. iOS negates its accelerometer alone."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.float32([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) * np.float32(signs)
    gyr = None if samples.gyr is None else samples.gyr @ turn * np.prod(signs)
    return Samples(samples.t, samples.acc @ turn, gyr)


def on_the_trunk(samples: Samples) -> Samples:
    """Stands in for a belt or a chest pocket, which feels both legs alike."""
    step = 60 / cadence(samples)
    other = [np.interp(samples.t + step, samples.t, axis) for axis in samples.acc.T]
    return Samples(samples.t, ((samples.acc + np.transpose(other)) / 2).astype(np.float32))[:-50]


def watching(person: str = "a", **settings) -> Recogniser:
    recogniser = Recogniser(SCORER, **settings)
    recogniser.set_templates("phone", [template(person)])
    return recogniser


def send(recogniser: Recogniser, samples: Samples, batch: int = 50) -> list[Evidence]:
    """As a new stream."""
    recogniser.interrupt("phone")
    evidence = []
    for start in range(0, len(samples), batch):
        recogniser.feed("phone", samples[start : start + batch])
        evidence += recogniser.step()
    return evidence


def last_score(samples: Samples) -> float:
    return send(watching(), samples)[-1].score


def admitted(evidence: list[Evidence]) -> list[float]:
    return [second.at for second in evidence if second.verdict is Verdict.LEGITIMATE]


def thieves_in(scorer, altered, start: float = 0) -> int:
    """Of all pairs, when every recording is altered alike."""
    templates = {p: [enrol(scorer, [altered(walk(f"{p}-first"))])] for p in "abc"}
    walks = {p: analyse(scorer, altered(walk(f"{p}-later", start))) for p in "abc"}
    return sum(bool(admitted(judge(scorer, templates[p], walks[thief]))) for p, thief in PAIRS)
