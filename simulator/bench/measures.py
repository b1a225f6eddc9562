"""The benchmark's phases, and its figures."""

import asyncio
import gc
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np
from prometheus_client import ProcessCollector
from prometheus_client.parser import text_string_to_metric_families

from gaitgate.core.presence import SETTLE_S
from gaitgate.edges.recordings import read_walk
from gaitgate.errors import GaitgateError

from ..brokers import Mosquitto
from ..live import daemon_process, worker_processes
from ..phone import SimulatedPhone
from ..site import Site, add_workers
from . import building
from .arrivals import Arrivals
from .building import walking
from .crowd import Crowd

WARM_UP_S = SETTLE_S  # also fills every window, and each walk's evidence
LOAD = 0.65  # of one core, at which capacity is measured
MOST_LAG_S = 1.0

Figures = dict[str, float]


class FellBehind(GaitgateError):
    pass


@dataclass(frozen=True)
class Plan:
    enrolled: int
    walking: int
    seconds: int  # of each measurement
    workers: int


class Bench:
    def __init__(self, plan: Plan, site: Site, say: Callable[[str], None]) -> None:
        self._plan, self._site, self._say = plan, site, say
        self._phones = list(site.phones.values())
        self._pids: list[int] = []

    async def run(self) -> Figures:
        plan = self._plan
        figures = await self._rush_hour()
        # As many phones as the first estimate says will really fit.
        phones = min(plan.enrolled, int(LOAD * figures["rush_hour_phones_per_core"]))
        while "phones_per_core" not in figures:
            phones = max(phones, plan.walking)
            try:
                figures |= await self._capacity(phones)
            except FellBehind as error:
                if phones == plan.walking:
                    raise
                self._say(f"Trying half as many, since {error}")
                phones //= 2
        self._say("The papers' way")
        plain = [replace(phone, key=None, sends="json") for phone in self._phones[: plan.walking]]
        figures["baseline_phones_per_core"] = await self._baseline(plain)
        return figures

    async def _rush_hour(self) -> Figures:
        plan, started = self._plan, time.monotonic()
        crowd = Crowd(self._phones[: plan.walking], walking)

        async with self._daemon():
            figures = {"start_s": time.monotonic() - started}
            self._say(f"{plan.enrolled} enrolled, and nobody about")
            await asyncio.sleep(2)
            before = self._used("cpu")
            await asyncio.sleep(plan.seconds / 2)
            figures["idle_core_share"] = (self._used("cpu") - before) / (plan.seconds / 2)
            self._say(f"{plan.walking} walking, and arrivals at {len(building.GATES)} gates")
            async with crowd.streaming(self._site.config.broker):
                await asyncio.sleep(WARM_UP_S)
                figures["rush_hour_phones_per_core"] = await self._phones_per_core(crowd, 3)
                arrivals = Arrivals(self._site, crowd)
                await arrivals.run(plan.seconds * 2)
                figures["rss_mb"] = self._used("resident_memory") / 1e6
        if not arrivals.delays:
            raise GaitgateError("no gate opened; is the machine too busy?")
        # An unlock that never came counts as the slowest.
        delays = [1000 * delay for delay in arrivals.delays] + [1000.0] * arrivals.missed
        median, p99 = np.percentile(delays, [50, 99], method="higher")
        return figures | {
            "unlock_p50_ms": median,
            "unlock_p99_ms": p99,
            "unlocks": len(arrivals.delays),
            "unlocks_missed": arrivals.missed,
        }

    async def _capacity(self, phones: int) -> Figures:
        still = building.by_the_second(read_walk(building.WALKS / "a-sitting.csv"))
        some, broker, seconds = self._phones[:phones], self._site.config.broker, self._plan.seconds
        figures: Figures = {"phones_streamed": phones}
        async with self._daemon():
            self._say(f"{phones} walking, and paho alone taking in the same messages")
            # Past what the rush hour sent, or it would be known as a replay.
            crowd = Crowd(some, lambda n, second: walking(n, second + 60))
            # In the same seconds, since a shared host's speed wanders from one minute to the next.
            async with self._rival("intake") as rate, crowd.streaming(broker):
                await asyncio.sleep(WARM_UP_S)
                limit = asyncio.ensure_future(rate(seconds))
                try:
                    figures["phones_per_core"] = await self._phones_per_core(crowd, seconds)
                finally:
                    figures["intake_limit_phones_per_core"] = await limit
            self._say(f"{phones} lying still")
            crowd = Crowd(some, lambda n, second: still[second % len(still)])
            async with crowd.streaming(broker):
                await asyncio.sleep(WARM_UP_S)
                figures["still_phones_per_core"] = await self._phones_per_core(crowd, seconds)
        return figures

    async def _phones_per_core(self, crowd: Crowd, seconds: float) -> float:
        """Raises unless the daemon examined all that was sent, on time."""
        before, sent, used = await read_metrics(self._site), crowd.sent, self._used("cpu")
        await asyncio.sleep(seconds)
        sent, used = crowd.sent - sent, self._used("cpu") - used
        after = await read_metrics(self._site)
        examined = after["motion_seconds_total"] - before["motion_seconds_total"]
        lost = after["messages_dropped_total"] + after["phones_shed"]
        # The counters are brought up to date twice a second.
        short = sent - examined > len(crowd.phones) * (1.2 if self._plan.workers else 0.7)
        if lost or short or after["broker_lag_seconds"] > MOST_LAG_S:
            raise FellBehind(
                f"the daemon did not keep up with {len(crowd.phones)} phones ({examined:.0f} of "
                f"{sent} seconds examined, {lost:.0f} dropped or shed); is the machine busy?"
            )
        return sent / used

    async def _baseline(self, phones: list[SimulatedPhone]) -> float:
        crowd, half = Crowd(phones, walking), self._plan.seconds / 2
        async with self._rival("baseline") as rate, crowd.streaming(self._site.config.broker):
            await asyncio.sleep(half)
            return await rate(half)

    @asynccontextmanager
    async def _rival(self, kind: str) -> AsyncIterator[Callable[[float], Awaitable[float]]]:
        """Gives a function that measures its messages for each CPU second, over some seconds."""
        broker, pipe = self._site.config.broker, asyncio.subprocess.PIPE
        command = [sys.executable, "-P", "-m", f"{__package__}.rivals", kind, str(broker.port)]
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)

        async def progress() -> list[float]:
            assert process.stdin and process.stdout
            process.stdin.write(b"\n")
            return [float(word) for word in (await process.stdout.readline()).split()]

        async def rate(seconds: float) -> float:
            before = await progress()
            await asyncio.sleep(seconds)
            handled, used = np.subtract(await progress(), before)
            return float(handled / used)

        try:
            await progress()
            yield rate
        finally:
            process.kill()
            await process.wait()

    @asynccontextmanager
    async def _daemon(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            site = self._site
            workers = await stack.enter_async_context(worker_processes(site))
            daemon = await stack.enter_async_context(
                daemon_process(site.config_file, site.config.broker)
            )
            self._pids = [process.pid for process in (daemon, *workers)]
            yield

    def _used(self, what: str) -> float:
        """By the daemon and its workers together, as the kernel counts it."""
        return sum(
            family.samples[0].value
            for pid in self._pids
            for family in ProcessCollector(pid=lambda: pid, registry=None).collect()  # noqa: B023
            if family.name.startswith(f"process_{what}")
        )


async def read_metrics(site: Site) -> Figures:
    url = f"http://127.0.0.1:{site.config.web.port}/metrics"
    async with aiohttp.request("GET", url) as response:
        lines = (await response.text()).splitlines()
    wanted = ("motion_seconds_total", "messages_dropped_total", "phones_shed", "broker_lag_s")
    text = "\n".join(line for line in lines if line.removeprefix("gaitgate_").startswith(wanted))
    totals: Figures = {}
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            name = sample.name.removeprefix("gaitgate_")
            totals[name] = totals.get(name, 0) + sample.value
    return totals


def measure(plan: Plan, say: Callable[[str], None]) -> Figures:
    with TemporaryDirectory(prefix="gaitgate-") as folder, Mosquitto(Path(folder)) as broker:
        say(f"Enrolling {plan.enrolled} residents")
        site = building.build(Path(folder), broker.settings, plan.enrolled)
        if plan.workers:
            add_workers(site, plan.workers)
        gc.freeze()  # or our own collections would be timed as the daemon's
        figures = asyncio.run(Bench(plan, site, say).run())
    return {name: float(f"{value:.4g}") for name, value in figures.items()}
