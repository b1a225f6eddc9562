"""A large building whose residents are copies of three real walkers."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gaitgate.edges.motion.series import join
from gaitgate.edges.mqtt.link import BrokerSettings
from gaitgate.edges.recordings import read_walk
from gaitgate.edges.store.store import Store
from gaitgate.recognition.enrolment import Enrolment
from gaitgate.recognition.evidence import Template, Verdict
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.scorers import Scorer, load_scorer
from gaitgate.recognition.trials import analyse, judge

from ..brokers import free_port
from ..scenario import Scenario, SimulatedGate, SimulatedResident
from ..site import Site, build_site, move_in

WALKS = Path(__file__).parent.parent / "walks"
PEOPLE = "abc"
RATE_HZ = 50
STARTS = 30  # phones of one walker begin this many different seconds into the walk
GATES = [f"gate-{number}" for number in range(60)]


@dataclass(frozen=True)
class Walker:
    template: Template
    seconds: list[Samples]  # two minutes of walking, a second at a time, each timed from zero
    recognised: list[bool]  # after each of those seconds
    past: bytes  # a full memory of earlier walks, as a phone has after a few days


def by_the_second(walk: Samples) -> list[Samples]:
    t = np.arange(RATE_HZ) / RATE_HZ
    starts = range(0, len(walk) - RATE_HZ + 1, RATE_HZ)
    return [Samples(t, walk.acc[start : start + RATE_HZ]) for start in starts]


@cache
def walkers() -> list[Walker]:
    scorer = load_scorer("embedding")
    return [_walker(scorer, person) for person in PEOPLE]


def walking(phone: int, second: int) -> Samples:
    walker, start = _part_of(phone)
    return walker.seconds[start + second]


def is_recognised(phone: int, second: int) -> bool:
    """Whether the phone's walk passes for its owner's around that second."""
    walker, start = _part_of(phone)
    return all(walker.recognised[start + second - 10 : start + second + 3])


def _part_of(phone: int) -> tuple[Walker, int]:
    start, person = divmod(phone, len(PEOPLE))
    return walkers()[person], start % STARTS


def _walker(scorer: Scorer, person: str) -> Walker:
    first, later = (read_walk(WALKS / f"{person}-{trial}.csv") for trial in ("first", "later"))
    enrolment = Enrolment(scorer)
    enrolment.add_recording(first)
    template, seconds = enrolment.template(), by_the_second(later) + by_the_second(first)
    whole = join([Samples(s.t + number, s.acc) for number, s in enumerate(seconds)])
    evidence = judge(scorer, [template], analyse(scorer, whole))
    owner = {int(second.at) for second in evidence if second.verdict is Verdict.LEGITIMATE}
    recogniser = Recogniser(scorer)
    others = [read_walk(path) for path in WALKS.glob(f"[!{person}]-[fl]*.csv")]
    for pace in (0.9, 0.95, 1, 1.05, 1.1):
        for walk in others:
            recogniser.interrupt(person)
            recogniser.feed(person, Samples(walk.t / pace, walk.acc))
            recogniser.step()
    recognised = [second in owner for second in range(len(seconds))]
    return Walker(template, seconds, recognised, recogniser.seen_walks(person))


def build(folder: Path, broker: BrokerSettings, enrolled: int) -> Site:
    """Phone n belongs to walker n modulo 3, and may pass gate n modulo the number of gates."""
    scenario = Scenario(
        receivers={gate: {"type": "mqtt"} for gate in GATES},
        gates={gate: SimulatedGate(outside=gate) for gate in GATES},
        expect=[],
    )
    site = build_site(scenario, folder, broker, web_port=free_port())
    with Store(site.config.store) as store, store.db.writing():
        for number in range(enrolled):
            name, walker = f"phone-{number}", walkers()[number % len(PEOPLE)]
            resident = SimulatedResident(gates=[GATES[number % len(GATES)]])
            move_in(site, store, name, resident, [walker.template])
            store.save_seen_walks(name, walker.past)
    return site
