"""Times the store with many residents and a long audit log.

python benchmarks/audit.py [--residents 10000] [--rows 1000000]
"""

import os
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from gaitgate.core.actions import Decision, Outcome
from gaitgate.core.events import Moment, Way
from gaitgate.edges.admin import backup, log, phones, privacy, residents, templates
from gaitgate.edges.admin.log import Query
from gaitgate.edges.admin.spreadsheet import import_residents
from gaitgate.edges.config import Config
from gaitgate.edges.store.audit import Kind
from gaitgate.edges.store.store import DAY_S, Store, create_store
from gaitgate.recognition.evidence import Template

GATES = ("front", "back", "garage")
TEXTS = {
    Kind.UNLOCKED: "the walk matches the owner's over {} s",
    Kind.CONFIRMED: "the lock confirmed after 0.{} s",
    Kind.KEPT_SHUT: "only {} s of walking were heard",
}


def timed(label: str, work: Callable[[], object], repeats: int = 5) -> None:
    times, cpu = [], time.process_time()
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    cpu = (time.process_time() - cpu) / repeats
    print(f"{label:<46}{statistics.median(times) * 1e3:>11.3f} ms{cpu * 1e3:>11.3f} ms of CPU")


def fill_log(store: Store, names: list[str], rows: int, now: float) -> None:
    chance = random.Random(1)
    with store.db.writing():
        for n in range(rows):
            [kind] = chance.choices(list(TEXTS), (45, 45, 10))
            name = None if kind is Kind.CONFIRMED else chance.choice(names)
            store.audit.append(
                now + 90 * DAY_S * n / rows,
                kind,
                TEXTS[kind].format(chance.randrange(1, 30)),
                gate=chance.choice(GATES),
                resident=name,
                phone=name,
                detail={"decision": f"{n:032x}", "score": chance.random()},
            )


@click.command()
@click.option("--residents", "count", default=10_000)
@click.option("--rows", default=1_000_000)
def main(count: int, rows: int) -> None:
    with TemporaryDirectory() as folder:
        lock = {"type": "generic", "key_file": "unused"}
        config = Config.model_validate(
            {
                "store": {"path": f"{folder}/gaitgate.db", "key_file": f"{folder}/store.key"},
                "receivers": {"porch": {"type": "mqtt"}},
                "gates": {gate: {"outside": "porch", "lock": lock} for gate in GATES},
            }
        )
        create_store(config.store)
        with Store(config.store) as store:
            measure(store, config, [f"resident-{n}" for n in range(count)], rows)


def measure(store: Store, config: Config, names: list[str], rows: int) -> None:
    sheet = "\n".join(["name,gates", *(f"{name},front" for name in names)]).encode()
    timed("import", lambda: import_residents(store, "bench", config, sheet), 1)
    with store.db.writing():
        for name in names:
            residents.record_consent(store, "bench", name)
            templates.add_template(store, "bench", name, Template("m", os.urandom(4000), 60))
            added = phones.add_phone(store, "bench", name, name, [f"irk:{os.urandom(16).hex()}"])
    now, revision = time.time(), store.changes(0).revision
    timed("load everyone", lambda: store.changes(0))
    timed("poll, nothing changed", lambda: store.changes(revision), 1000)
    timed("check a password", lambda: store.check_phone_password(name, added.password), 100)
    timed("list residents", lambda: residents.list_residents(store))
    fill_log(store, names, rows, now)
    print(f"{store.settings.path.stat().st_size / 1e6:.0f} MB on disk")
    unlock = Decision("d", Moment(0, now), "front", Way.WALK, Outcome.UNLOCKED, "ok", name, name)
    timed("record an unlock", lambda: store.record_decision(unlock, None), 200)
    middle, end = now + 45 * DAY_S, now + 91 * DAY_S
    for label, query in {
        "newest": Query(),
        "resident": Query(name),
        "resident, gate and kind": Query(name, "back", Kind.KEPT_SHUT),
        "one day in the middle": Query(since=middle, until=middle + DAY_S),
        "gate over the whole period": Query(gate="back", since=0, until=end),
        "common words": Query(text="walk matches"),
        "an absent word": Query(text="giraffe"),
        "common words never together": Query(text="matches confirmed"),
        "the same over the whole period": Query(text="matches confirmed", since=0, until=end),
    }.items():
        timed(f"search: {label}", partial(log.search, store, query))
    timed("refused most often", lambda: log.refused_most(store, 0))
    timed("verify", store.audit.verify, 1)
    timed("back up", lambda: backup.back_up(store, "bench", Path(f"{store.db.path}.copy")), 1)
    timed("erase a resident", lambda: privacy.erase_resident(store, "bench", name), 1)
    timed("prune one batch", lambda: store.audit.prune(end))


if __name__ == "__main__":
    main()
