"""`gaitgate worker`: scores the phones that the decider gives it, and stores nothing."""

import asyncio
import secrets
import signal
import time
from dataclasses import replace
from math import inf

import structlog

from gaitgate.daemon.logs import Warnings
from gaitgate.daemon.scoring import Scoring
from gaitgate.daemon.timers import GATHER_S, TICK_S, every
from gaitgate.daemon.workers.letters import (
    PHONES_A_LETTER,
    SAY_SOMETHING_EVERY_S,
    Envelopes,
    Finding,
    Orders,
    Report,
)
from gaitgate.edges import systemd
from gaitgate.edges.config import WorkerConfig
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.link import Link, credentials
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import BadMessage

NAME_THE_HEARD_EVERY_S = 5.0
ABANDONED_AFTER_S = 15.0
CLOCK_DRIFT = 0.001  # the most that two machines' steady clocks are taken to part, each second

log = structlog.get_logger()


class Worker:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._envelopes = Envelopes(config.key_file)
        self._orders_topic = topics.orders(config.name)
        login = credentials(config.login)
        self._link = Link(config.broker, login, (), self._on_message, gather_s=GATHER_S)
        self._warnings = Warnings()
        self._start_session()

    def _start_session(self) -> None:
        """Knowing nobody, which makes the decider tell us everyone."""
        self._scoring = Scoring(self._config.recognition)
        self._session, self._run = secrets.token_hex(16), ""
        self._orders = self._reports = 0
        self._reported = self._named = self._ordered = -inf
        self._ahead = 0.0  # the decider's clock less ours, by its latest orders
        self._most_ahead = -inf

    async def run(self) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with self._link, asyncio.TaskGroup() as tasks:
            routines = [every(TICK_S, self._tick), systemd.keep_watchdog_quiet()]
            running = [tasks.create_task(routine) for routine in routines]
            systemd.notify("READY=1")
            log.info("ready", worker=self._config.name)
            await stop.wait()
            for task in running:
                task.cancel()

    def _on_message(self, message: Message) -> None:
        try:
            if message.topic == self._orders_topic:
                self._obey(self._envelopes.open(message, Orders), time.monotonic())
            else:
                self._scoring.take(message, time.monotonic())
        except BadMessage as error:
            self._scoring.tally.drop(error)

    def _obey(self, orders: Orders, now: float) -> None:
        if orders.session != self._session:
            return
        if orders.number != self._orders + 1 or self._run not in ("", orders.run):
            log.info("orders_missed")
            self._start_session()
            return
        self._orders, self._run, scoring = orders.number, orders.run, self._scoring
        self._ordered = now
        # Orders queue behind motion. So a backlog dates our evidence earlier, never later.
        self._ahead = orders.clock - now
        self._most_ahead = max(self._ahead, self._most_ahead - CLOCK_DRIFT * SAY_SOMETHING_EVERY_S)
        scoring.keep_up(self._most_ahead - self._ahead, now)
        scoring.set_thief_share(orders.thief_share)
        scoring.feels_steps = orders.feels_steps
        if orders.challenge:
            scoring.set_challenge(orders.challenge)
        for phone in orders.gone:
            scoring.forget(phone)
        for resident in orders.residents:
            scoring.put(resident)
        for phone, seen in orders.seen_walks.items():
            scoring.set_seen_walks(phone, seen)
        for phone in orders.near:
            scoring.note_near(phone, now)
        for phone, payload in orders.motion:
            try:
                scoring.receive(phone, payload, now)
            except BadMessage as error:
                scoring.tally.drop(error)

    def _tick(self) -> None:
        if self._orders and time.monotonic() - self._ordered > ABANDONED_AFTER_S:
            self._start_session()  # the decider may have given ours to a namesake
        now, scoring = time.monotonic(), self._scoring
        findings = [
            Finding(
                replace(evidence, at=evidence.at + self._ahead),
                scoring.walk_template(evidence.phone),
                scoring.seen_walks(evidence.phone),
                tuple(at + self._ahead for at in scoring.steps(evidence.phone)),
            )
            for evidence in scoring.step(now)
            if evidence.phone in scoring.triage.near
        ]
        if scoring.triage.changed:
            self._link.subscribe([self._orders_topic, *scoring.subscriptions()])
        while findings or now - self._reported >= SAY_SOMETHING_EVERY_S:
            self._report(findings[:PHONES_A_LETTER], now)
            del findings[:PHONES_A_LETTER]

    def _report(self, findings: list[Finding], now: float) -> None:
        scoring, heard = self._scoring, [finding.evidence.phone for finding in findings]
        if now - self._named >= NAME_THE_HEARD_EVERY_S:
            heard = [phone for phone, at in scoring.heard.items() if at > self._named]
            self._named = now
        self._reports, self._reported = self._reports + 1, now
        report = Report(
            session=self._session,
            number=self._reports,
            run=self._run,
            recognition=(scoring.scorer.model, self._config.recognition.catch_replays),
            findings=findings,
            heard=heard,
            tally=scoring.tally.counts,
            shed=scoring.shed,
        )
        if self._link.publish(self._envelopes.seal(topics.reports(self._config.name), report)):
            scoring.tally.counts.clear()
        self._warnings.dropped(scoring.tally.take_examples())


async def run(config: WorkerConfig) -> None:
    await Worker(config).run()
