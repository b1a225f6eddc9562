"""Times the dashboard through HTTP, against a real daemon with many residents and a long log.

python benchmarks/dashboard.py [--residents 10000] [--rows 1000000]
"""

import asyncio
import os
import statistics
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import click
from audit import GATES, fill_log

from gaitgate.edges.admin import accounts
from gaitgate.edges.mqtt.link import Link
from gaitgate.edges.store.store import Store
from gaitgate.recognition.evidence import Template
from gaitgate.simulator.brokers import Mosquitto, free_port
from gaitgate.simulator.live import daemon_process
from gaitgate.simulator.receivers import encode_sighting
from gaitgate.simulator.scenario import Scenario, SimulatedResident
from gaitgate.simulator.site import Site, build_site, move_in

PASSWORD = accounts.made_up_password()
REPEATS = 9
IDLE_S = 20
UNTIL = date.today() - timedelta(2)
ROUTES = [
    "status",
    "residents",
    "residents?search=nt-99",
    "residents/resident-7",
    "refused",
    "log",
    "log?resident=resident-7&gate=back&kind=kept_shut",
    "log?text=walk+matches",
    "log?text=matches+confirmed",
    # Of the log's 90 days: just under and just over log.WIDE_PERIOD, and nearly all.
    *(
        f"log?text=matches+confirmed&since={UNTIL - timedelta(days)}&until={UNTIL}"
        for days in (55, 59, 86)
    ),
]


def cpu_s(pid: int) -> float:
    """Of all its threads, from the scheduler's own count."""
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


async def measure(http: aiohttp.ClientSession, pid: int, site: Site) -> None:
    async def call(method: str, route: str, body: Any = None) -> bytes:
        async with http.request(method, f"/api/{route}", json=body) as answer:
            return await answer.read()

    async def idle(label: str) -> None:
        before = cpu_s(pid)
        await asyncio.sleep(IDLE_S)
        print(f"idle, {label}: {(cpu_s(pid) - before) / IDLE_S:.2%} of a core")

    await call("POST", "session", {"name": "admin", "password": PASSWORD})
    for route in ROUTES:
        times, before = [], cpu_s(pid)
        for _ in range(REPEATS):
            start = time.perf_counter()
            await call("GET", route)
            times.append(time.perf_counter() - start)
        wall, cpu = statistics.median(times), (cpu_s(pid) - before) / REPEATS
        print(f"{route:<62}{wall * 1e3:>7.1f} ms{cpu * 1e3:>7.1f} ms of CPU")
    await idle("no dashboard")
    async with http.get("/api/live") as stream:
        await idle("one dashboard")
        delays = []
        async with Link(site.config.broker, None) as receiver:
            await receiver.ready()
            for phone in list(site.phones.values())[-20:]:
                await call("PATCH", f"phones/{phone.name}", {"stolen": True})
                await asyncio.sleep(2)  # until the stream is calm again
                start, settings = time.perf_counter(), site.config.receivers["front"]
                receiver.publish(encode_sighting("front", settings, phone.beacon, -60))
                while (
                    f"{phone.name}'s stolen phone".encode() not in await stream.content.readline()
                ):
                    assert not stream.content.at_eof()
                delays.append(time.perf_counter() - start)
        print(f"stolen phone's beacon to its alert, slowest of 20: {max(delays) * 1e3:.0f} ms")
    for method, route in (("GET", "log.csv"), ("DELETE", "residents/resident-7")):
        start, slow, outcomes = time.perf_counter(), asyncio.create_task(call(method, route)), []
        while not slow.done():
            outcomes.append(b'"kept_shut"' not in await call("POST", "gates/front/open"))
            await asyncio.sleep(0.2)
        assert b'"unfinished":"' not in await slow
        took, opened = time.perf_counter() - start, f"{sum(outcomes)} of {len(outcomes)}"
        print(f"{method} {route}: {took:.1f} s, during which {opened} unlocks went through")


async def run(folder: Path, count: int, rows: int) -> None:
    gates = {gate: {"outside": gate} for gate in GATES}
    building = {"gates": gates, "receivers": {gate: {"type": "mqtt"} for gate in GATES}}
    scenario, port = Scenario.model_validate(building | {"expect": []}), free_port()
    with Mosquitto(folder) as broker:
        site = build_site(scenario, folder, broker.settings, port)
        with Store(site.config.store) as store:
            accounts.add_account(store, "bench", "admin", "admin", PASSWORD)
            names = [f"resident-{number}" for number in range(count)]
            with store.db.writing():
                for name in names:
                    walks = [Template("m", os.urandom(4000), 60)]
                    move_in(site, store, name, SimulatedResident(), walks)
            fill_log(store, names, rows, time.time() - 89 * 86_400)
            async with (
                daemon_process(site.config_file, broker.settings) as daemon,
                aiohttp.ClientSession(f"http://localhost:{port}", raise_for_status=True) as http,
            ):
                await measure(http, daemon.pid, site)


@click.command()
@click.option("--residents", "count", default=10_000)
@click.option("--rows", default=1_000_000)
def main(count: int, rows: int) -> None:
    with TemporaryDirectory() as folder:
        asyncio.run(run(Path(folder), count, rows))


if __name__ == "__main__":
    main()
