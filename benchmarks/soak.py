"""Two weeks of 200 residents in virtual time, through the daemon's engine and its store.

Fails unless memory and the database level off. Usage: python benchmarks/soak.py
"""

import gc
import random
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from prometheus_client import REGISTRY

from gaitgate.core.actions import Action, Alert, Decision, UnlockConfirmed
from gaitgate.edges.recordings import read_walk
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.simulator.bench.building import PEOPLE, WALKS
from gaitgate.simulator.scenario import Scenario, SimulatedResident, Walk
from gaitgate.simulator.site import build_site
from gaitgate.simulator.virtual import VirtualRun
from gaitgate.simulator.world import World

RESIDENTS = 200
DAYS = 14  # one week is too short to tell a step of the allocator from a leak
ARRIVALS_A_DAY = 3  # for each resident; with these, replay fingerprints fill up on the fifth day
AUDIT_DAYS = 2  # short, so that the run shows retention at work
THIEVES = 0.02


def fresh_walk(person: str, path: Path, dice: np.random.Generator) -> Path:
    """A real walk whose pace wanders, so that it is not a replay. Good for plumbing only."""
    walk = read_walk(WALKS / f"{person}-later.csv")
    wander = np.interp(walk.t, walk.t[::40], dice.normal(0, 0.04, len(walk.t[::40])))
    rows = np.column_stack([walk.t * dice.uniform(0.97, 1.03) + wander, walk.acc])
    np.savetxt(path, rows, "%.4f", ",", header="t,ax,ay,az", comments="")
    return path


def a_day(building: Scenario, folder: Path, day: int) -> Scenario:
    dice, shapes, walks = random.Random(day), np.random.default_rng(day), []
    for turn in range(ARRIVALS_A_DAY):
        files = [fresh_walk(p, folder / f"{p}-{turn}.csv", shapes) for p in PEOPLE]
        for number, name in enumerate(building.residents):
            walker = (number + (dice.random() < THIEVES)) % len(PEOPLE)
            at = 20 + (turn + 0.9 * dice.random()) * DAY_S / ARRIVALS_A_DAY
            walks.append(Walk(at=at, phone=name, recording=files[walker], toward="front"))
    return building.model_copy(update={"walks": walks, "until": DAY_S})


def main(folder: Path) -> bool:
    residents = {
        f"flat-{n}": SimulatedResident(enrol=[WALKS / f"{PEOPLE[n % len(PEOPLE)]}-first.csv"])
        for n in range(RESIDENTS)
    }
    building = Scenario(residents=residents, expect=[])
    site, start, sizes = build_site(building, folder), time.time(), []
    happened: Counter[str] = Counter()
    with Store(site.config.store.model_copy(update={"audit_days": AUDIT_DAYS})) as store:

        def record(action: Action) -> None:
            match action:
                case Decision(phone=str(phone)):
                    happened[store.record_decision(action, None).outcome] += 1
                    store.save_seen_walks(phone, run.engine.scoring.seen_walks(phone))
                case Alert():
                    happened[action.kind] += 1
                    store.record_alert(action)
                case UnlockConfirmed():
                    store.record_confirmation(action)

        run = VirtualRun(site, start, record)
        print("day  memory MB  database MB  what happened")
        for day in range(1, DAYS + 1):
            run.play(World(a_day(building, folder, day), site))
            store.prune(start + day * DAY_S, within_s=60)
            memory = (REGISTRY.get_sample_value("process_resident_memory_bytes") or 0) / 1e6
            pages = store.db.value("PRAGMA page_count") * store.db.value("PRAGMA page_size") / 1e6
            sizes.append((memory, pages))
            counts = ", ".join(f"{count} {what}" for what, count in happened.most_common())
            print(f"{day:3}  {memory:9.1f}  {pages:11.2f}  {counts}", flush=True)
            happened.clear()
            gc.collect()
    memory_growth, database_growth = np.divide(sizes[-1], sizes[-3])
    return bool(memory_growth < 1.02 and database_growth < 1.05)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else "It was still growing over the last two days.")
