"""A small building with the real daemon in this process, a real broker and simulated locks."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack

import aiohttp
from support import WALKS, free_port, until

from gaitgate.core.events import Sighting
from gaitgate.daemon.service import Service
from gaitgate.edges import clock
from gaitgate.edges.admin import accounts, log
from gaitgate.edges.config_editing import write_settings
from gaitgate.edges.store.store import Store
from gaitgate.simulator.live import LiveRun
from gaitgate.simulator.scenario import Scenario
from gaitgate.simulator.site import build_site
from gaitgate.simulator.world import World

PASSWORD = "a password for tests"
PIN = "402817"
OWNER = "flat-1"


def scenario(**parts):
    quick = {"approach": {"absent_s": 2}}  # so that no test waits for a receiver to settle
    building = {
        "receivers": {"porch": {"type": "mqtt"}, "yard": {"type": "mqtt"}},
        "gates": {"front": {"outside": "porch", **quick}, "back": {"outside": "yard", **quick}},
        "residents": {OWNER: {"enrol": [WALKS / "a-first.csv"], "gates": ["front"]}},
        "expect": [],
    }
    return Scenario.model_validate(building | parts)


def walk(recording, phone=OWNER, at=2.5, seconds=12, toward="front", **more):
    path = WALKS / f"{recording}.csv"
    return dict(at=at, phone=phone, recording=path, seconds=seconds, toward=toward, **more)


class Client:
    """Keeps cookies, as a browser does. A call gives the JSON, and checks the status."""

    def __init__(self, url, http):
        self.url, self.http = url, http

    async def __call__(self, method, path, body=None, status=200, **more):
        async with self.http.request(method, f"{self.url}/api{path}", json=body, **more) as answer:
            assert answer.status == status, await answer.text()
            return await answer.json()


class Premises(AsyncExitStack):
    def __init__(self, folder, broker):
        super().__init__()
        self.port, self.broker = free_port(), broker.settings
        self.url = f"http://localhost:{self.port}"
        self.site = build_site(scenario(), folder, self.broker, self.port)
        self.store = self.enter_context(Store(self.site.config.store))
        for role in ("admin", "viewer"):
            accounts.add_account(self.store, "test", role, role, PASSWORD)
        self._running = None
        self._devices = self.push_async_exit(AsyncExitStack())
        self.push_async_callback(self.stop)

    async def start(self, **web_settings):
        """Starts the daemon, or restarts it."""
        await self.stop()
        write_settings(self.site.config_file, ["web"], web_settings)
        self.service = Service(self.site.config_file)
        self._running = asyncio.create_task(self.service.run())
        await until(lambda: self._running.done() or not self.service.problems())
        if self._running.done():
            self._running.result()
        return self

    async def stop(self):
        running, self._running = self._running, None
        if running and not running.done():
            os.kill(os.getpid(), signal.SIGTERM)  # the daemon's handler takes it
            await running

    async def connect_devices(self, **parts):
        """Gives the run, whose `play()` plays these parts of a scenario in real time."""
        await self._devices.aclose()
        people = {name: {} for name in self.site.phones}
        self.world = World(scenario(residents=people, **parts), self.site)
        run = await self._devices.enter_async_context(LiveRun(self.world, self.broker, {}))
        run.post(self.world.begin(clock.now()))
        return run

    def hear(self, phone=OWNER, receiver="porch", rssi=-50):
        self.service.engine.handle([Sighting(receiver, phone, rssi)], clock.now())

    def logged(self, **query):
        return log.search(self.store, log.Query(**query))

    async def client(self, role=None):
        http = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))
        client = Client(self.url, await self.enter_async_context(http))
        if role:
            await client("POST", "/session", {"name": role, "password": PASSWORD})
        return client

    async def paired_phone(self, admin, resident=OWNER, consent=True):
        link = (await admin("POST", f"/residents/{resident}/invitation", {}))["link"]
        phone = await self.client()
        accepted = {"token": link.partition("=")[2], "pin": PIN, "consent": consent}
        await phone("POST", "/invitation/accept", accepted)
        return phone
