"""CPU time and memory of the recogniser alone, for phones that each send 50 samples a second.

python benchmarks/recognition.py [SCORER]
"""

import sys
import time
import tracemalloc
from itertools import cycle, product
from pathlib import Path

import numpy as np

from gaitgate.edges.recordings import read_walk
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.replays import MOST_BYTES
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import load_scorer
from gaitgate.recognition.walks import WalkFollower, examine
from gaitgate.recognition.windows import Windower
from gaitgate.simulator import __file__ as simulator

WALKS = Path(simulator).parent / "walks"
SCORER = load_scorer(sys.argv[1] if sys.argv[1:] else "embedding")
TEMPLATES = [enrol(SCORER, [read_walk(WALKS / f"{person}-first.csv")]) for person in "abc"]
PHONES = [f"phone-{number}" for number in range(1000)]


def enrolled(phones: list[str]) -> Recogniser:
    """With full replay memories, which are the slowest to search."""
    recogniser, past = Recogniser(SCORER), np.random.default_rng(0).bytes(MOST_BYTES)
    for phone, template in zip(phones, cycle(TEMPLATES)):
        recogniser.set_templates(phone, [template])
        recogniser.set_seen_walks(phone, past)
    return recogniser


def stream(recogniser: Recogniser, walks: list[Samples], seconds: int, batch: int) -> float:
    """Milliseconds of CPU for each phone and second, when `batch` phones are judged at once."""
    started = time.process_time()
    for second in range(seconds):
        frames = cycle([walk[50 * second : 50 * second + 50] for walk in walks])
        for start in range(0, len(PHONES), batch):
            for phone in PHONES[start : start + batch]:
                recogniser.feed(phone, next(frames))
            recogniser.step()
    return (time.process_time() - started) * 1000 / seconds / len(PHONES)


def model_alone(walks: list[Samples], seconds: int, batch: int = 100) -> float:
    """As `stream`, from samples to embeddings: resampling, strides, front end and network."""
    windower, spent = Windower(), 0.0
    streams = [windower.open() for _ in PHONES]
    followers = [WalkFollower(SCORER) for _ in PHONES]  # they say which windows are passed over
    for second, start in product(range(seconds), range(0, len(PHONES), batch)):
        frames = cycle([walk[50 * second : 50 * second + 50] for walk in walks])
        some, following = streams[start : start + batch], followers[start : start + batch]
        spared = {row for row, follower in enumerate(following) if follower.passes_next}
        started = time.process_time()
        for one, frame in zip(some, frames, strict=False):
            windower.add(one, frame)
        ticks = windower.take(some)
        found = examine(SCORER, ticks, spared=spared)
        spent += time.process_time() - started
        for place, tick in zip(ticks.stream.tolist(), found, strict=True):
            following[place].follow(tick)
    return spent * 1000 / seconds / len(PHONES)


def main() -> None:
    walking = [read_walk(WALKS / f"{person}-later.csv") for person in "abc"]
    sitting = [read_walk(WALKS / "a-sitting.csv")]
    for batch in (1000, 100, 20, 5):
        cost = stream(enrolled(PHONES), walking, 40, batch)
        print(f"walking, {batch:4} phones a step: {cost:.3f} ms")
    print(f"of which the model and its input, 100 a step: {model_alone(walking, 40):.3f} ms")
    print(f"still,    100 phones a step: {stream(enrolled(PHONES), sitting, 25, 100):.3f} ms")
    everyone = [f"phone-{number}" for number in range(10_000)]
    started = time.process_time()
    enrolled(everyone)
    print(f"loading 10,000 phones: {time.process_time() - started:.2f} s")
    tracemalloc.start()
    recogniser = enrolled(everyone)
    print(f"10,000 enrolled: {tracemalloc.get_traced_memory()[0] / 1e6:.0f} MB")
    stream(recogniser, walking, 12, 1000)
    now, peak = (size / 1e6 for size in tracemalloc.get_traced_memory())
    print(f"with 1,000 of them walking: {now:.0f} MB, at most {peak:.0f} MB")


if __name__ == "__main__":
    main()
