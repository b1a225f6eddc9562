"""A home as its admin would set it up: real commands, real Mosquitto with logins, a real daemon."""

import asyncio
import json
import os
import signal
import sys
import time
from contextlib import AsyncExitStack, suppress
from itertools import count

import aiohttp
import yaml
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families
from support import WALKS, Mosquitto, free_port, until

from gaitgate.cli.main import main
from gaitgate.edges import clock
from gaitgate.edges.config import load_config
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.link import Link
from gaitgate.edges.recordings import read_walk
from gaitgate.recognition.samples import Samples
from gaitgate.simulator.locks import make_simulated_lock
from gaitgate.simulator.phone import SimulatedPhone, beacon_numbered
from gaitgate.simulator.receivers import encode_sighting

OWNER, THIEF, SITTING = "a-later.csv", "b-later.csv", "a-sitting.csv"
ABSENT_S = 2.0
HEAD_START_S = 10  # of each walk, sent at once so that the tests need not wait for it
FAR_S = 3.5  # long enough for the daemon to see that the stream is live
STEP_S = 0.25


class Home:
    def __init__(self, folder):
        self.folder, self.config_file = folder, folder / "gaitgate.yaml"
        self.web_port, port = free_port(), free_port()
        CliRunner().invoke(main, ["init", str(folder), f"--port={port}", "--receiver=mqtt"])
        with_speed = {"absent_s": ABSENT_S, "dwell_s": 0.4, "patience_s": 4}
        self.edit(lambda c: c["gates"]["front"].update(approach=with_speed, door={"open_s": 1}))
        self.edit(lambda c: c.update(web={"port": self.web_port}))
        self.phones, self.links, self.log = {}, {}, []
        self.add_resident("owner")
        self.enrolment = WALKS / "a-first.csv"
        self.cli("enrol", "owner", self.enrolment, "--consent")
        viewer = json.loads(self.cli("login", "issue", "viewer.test", "--json"))
        self.passwords = {"viewer.test": viewer["password"]}
        conf = (folder / "mosquitto" / "mosquitto.conf").read_text()
        self.broker = Mosquitto(folder, port, conf)
        self.config = load_config(self.config_file)
        self.lock = make_simulated_lock("front", self.config.gates["front"].lock, 1)
        self.heard, self.commands = [], []
        self.on_unlock = lambda: None
        self.status, self.challenge = None, bytes(8)
        self._clock_jumps = count(0, 1000)
        self._stack = AsyncExitStack()

    def edit(self, change):
        config = yaml.safe_load(self.config_file.read_text())
        change(config)
        self.config_file.write_text(yaml.safe_dump(config))

    def cli(self, *words, code=0):
        result = CliRunner().invoke(main, [*map(str, words), f"--config={self.config_file}"])
        assert result.exit_code == code, (result.output, result.exception)
        return result.stdout if code == 0 else result.output

    def add_resident(self, name, *options):
        beacon = beacon_numbered(len(self.phones))
        self.cli("resident", "add", name, "--gate=front")
        shown = self.cli("phone", "add", name, name, f"--beacon={beacon}", "--json", *options)
        issued = json.loads(shown)
        key = issued["key"] and bytes.fromhex(issued["key"])
        self.phones[name] = SimulatedPhone(name, issued["password"], key, beacon)

    def audit(self, kind):
        return json.loads(self.cli("log", "show", f"--kind={kind}", "--json"))

    def logged(self, event):
        return [line for line in self.log if line.get("event") == event]

    @property
    def events(self):
        return [message["event_type"] for message in self.heard]

    async def __aenter__(self):
        self._stack.enter_context(self.broker)
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def open(self, **env):
        """Connects the devices, and starts the daemon."""
        self.broker.process.send_signal(signal.SIGHUP)  # for logins added since it started
        watched = [topics.STATUS, topics.ALERT, topics.verdict("+")]
        await self._connect("viewer.test", watched, self._watch)
        await self._connect("lock.front", self.lock.subscriptions(), self._command)
        await self._connect("receiver.front", [], print)
        for name in self.phones:
            await self._connect(name, [topics.CHALLENGE], self._note_challenge)
        self._post(self.lock.boot(clock.now()))
        await self.start_daemon(**env)
        return self

    async def spawn(self, *words, config="gaitgate.yaml", **env):
        process = await asyncio.create_subprocess_exec(
            *[sys.executable, "-m", "gaitgate", *words, f"--config={self.folder / config}"],
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=os.environ | env,
        )
        process.reading = asyncio.create_task(self._read_log(process.stderr))
        self._stack.push_async_callback(kill, process)
        return process

    async def start_daemon(self, **env):
        before = len(self.logged("broker_connected"))
        self.daemon = await self.spawn("run", **env)
        await until(
            lambda: len(self.logged("broker_connected")) > before or self.daemon.returncode, 60
        )
        assert self.daemon.returncode is None
        await self.settled()

    async def settled(self):
        await until(lambda: self.status == b"online")
        await until(lambda: all(link.connected for link in self.links.values()))
        await asyncio.sleep(ABSENT_S + 0.3)

    async def arrive(self, walk, skip_s=0, phone="owner", stay_s=6.0, at_gate=lambda: None):
        """Someone carries the phone up to the gate. Returns what was announced meanwhile."""
        before = len(self.heard)
        samples = read_walk(WALKS / walk)
        t = samples.t - samples.t[0] - skip_s
        dated = Samples(t + time.time() + next(self._clock_jumps), samples.acc)
        start, sent, far = time.monotonic(), 0.0, True
        end = FAR_S + stay_s
        while (spent := time.monotonic() - start) < end:
            if len(self.heard) > before:
                end = min(end, spent + 0.6)  # an alert may follow its verdict
            if far and spent > FAR_S:
                far = False
                at_gate()
            while sent + STEP_S <= spent + HEAD_START_S:
                self.send(phone, dated[(t >= sent) & (t < sent + STEP_S)])
                sent += STEP_S
            self.sight(phone, -85 if far else -50)
            await asyncio.sleep(STEP_S / 2)
        return self.events[before:]

    async def leave(self):
        await asyncio.sleep(ABSENT_S)

    def send(self, phone, samples):
        self.links[phone].publish(self.phones[phone].message(samples, self.challenge))

    def sight(self, phone, rssi):
        receiver, beacon = self.config.receivers["front"], self.phones[phone].beacon
        self.links["receiver.front"].publish(encode_sighting("front", receiver, beacon, rssi))

    async def get(self, path):
        url = f"http://127.0.0.1:{self.web_port}{path}"
        async with aiohttp.request("GET", url) as response:
            return response.status, await response.text()

    async def metric(self, name, **labels):
        _, text = await self.get("/metrics")
        return sum(
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == f"gaitgate_{name}" and labels.items() <= sample.labels.items()
        )

    async def _connect(self, login, subscriptions, on_message):
        known = self.passwords | {name: phone.password for name, phone in self.phones.items()}
        password = known.get(login) or (self.folder / "secrets" / login).read_text().strip()
        link = Link(self.broker.settings, (login, password), subscriptions, on_message)
        self.links[login] = await self._stack.enter_async_context(link)
        await link.ready(20)

    async def _read_log(self, stream):
        async for line in stream:
            print(line.decode(), end="")  # shown if the test fails
            self.log.append(json.loads(line) if line.startswith(b"{") else {"text": line.decode()})

    def _watch(self, message):
        if message.topic == topics.STATUS:
            self.status = message.payload
        else:
            self.heard.append(json.loads(message.payload))

    def _note_challenge(self, message):
        self.challenge = bytes.fromhex(message.payload.decode())

    def _command(self, message):
        command = json.loads(message.payload)
        if command["action"] == "unlock":
            self.commands.append(command)
            self.on_unlock()
        self._post(self.lock.receive(message, clock.now()))

    def _post(self, messages):
        for message in messages:
            self.links["lock.front"].publish(message)


async def kill(process):
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()
    await process.reading
