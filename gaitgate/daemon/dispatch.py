"""Carries out the core's actions. An unlock is on disk first, and then leaves in time or never."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import structlog

from gaitgate.core.actions import (
    UNLOCK_DEADLINE_S,
    Action,
    Alert,
    Decision,
    Outcome,
    UnlockConfirmed,
)
from gaitgate.core.events import UnlockWithheld
from gaitgate.daemon.engine import Engine
from gaitgate.daemon.ledger import Ledger
from gaitgate.daemon.metrics import Metrics
from gaitgate.edges import clock
from gaitgate.edges.mqtt import payloads
from gaitgate.edges.mqtt.echo import Echo
from gaitgate.edges.mqtt.link import Link
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.store import Store

GIVE_WAY_S = 0.005  # a disk that is slower than this must not hold up scoring

log = structlog.get_logger()


class Dispatcher:
    def __init__(
        self, engine: Engine, link: Link, echo: Echo, ledger: Ledger, metrics: Metrics
    ) -> None:
        self.watchers: list[Callable[[Action], None]] = [metrics.count]
        self._engine = engine
        self._link = link
        self._echo = echo
        self._ledger = ledger
        self._metrics = metrics
        self._admissions: set[asyncio.Task[Decision]] = set()

    def carry_out(self, actions: Iterable[Action]) -> None:
        for action in actions:
            if isinstance(action, Decision) and action.outcome is not Outcome.KEPT_SHUT:
                self.admit(action)
                continue
            if command := self._engine.command(action, clock.now()):
                self._link.publish(command)
            self._announce(action)
            self._record_soon(action)

    def admit(self, decision: Decision) -> asyncio.Task[Decision]:
        """The task gives the decision as it finally stood."""
        task = asyncio.create_task(self._admit(decision))
        self._admissions.add(task)
        task.add_done_callback(self._admissions.discard)
        return task

    async def give_way(self) -> None:
        """Lets waiting messages in, and an unlock that they decide go out."""
        self._link.stop_gathering()
        await asyncio.sleep(0)  # this resumes before the sockets are read,
        await asyncio.sleep(0)  # and this after
        if self._admissions:
            await asyncio.wait(self._admissions, timeout=GIVE_WAY_S)

    async def finish(self) -> None:
        await asyncio.gather(*self._admissions)

    async def _admit(self, decided: Decision) -> Decision:
        decision = await self._record(decided)
        if decision.outcome is Outcome.UNLOCKED and (obstacle := self._send(decision)):
            # The log already says unlocked, so a second entry under the same id corrects it.
            decision = _kept_shut(decision, obstacle)
            self._record_soon(decision)
        self._announce(decision)
        if decided.outcome is Outcome.UNLOCKED and decision.outcome is Outcome.KEPT_SHUT:
            withheld = UnlockWithheld(decision.gate, decision.id, decision.reason)
            self.carry_out(self._engine.handle([withheld], clock.now()))
        return decision

    async def _record(self, decision: Decision) -> Decision:
        if not (obstacle := self._obstacle(decision)):
            zone = self._engine.config.timezone
            try:
                return await self._ledger.call(lambda store: store.record_decision(decision, zone))
            except StoreError:
                obstacle = "the audit log cannot be written"
        shut = _kept_shut(decision, obstacle)
        self._record_soon(shut)
        return shut

    def _send(self, decision: Decision) -> str | None:
        """Returns why the unlock did not leave, if it did not."""
        if obstacle := self._obstacle(decision):
            return obstacle
        command = self._engine.command(decision, clock.now())
        if command is None or not self._link.publish(command):
            return "the lock cannot be reached"
        self._metrics.unlock_delay.observe(clock.now().steady - decision.at.steady)
        return None

    def _obstacle(self, decision: Decision) -> str | None:
        now = clock.now().steady
        if now - decision.at.steady > UNLOCK_DEADLINE_S:
            return "the decision came too late"
        # Behind a backlog, the sightings that decided this may be just as old.
        if not self._link.connected or self._echo.lag(now) > UNLOCK_DEADLINE_S:
            return "the broker is not answering in time"
        return None

    def _announce(self, action: Action) -> None:
        if announcement := self._engine.announcement(action):
            self._link.publish(announcement)
        match action:
            case Decision():
                log.info("attempt", **payloads.decision_fields(action))
            case Alert():
                log.warning("alert", **payloads.alert_fields(action))
        for watcher in self.watchers:
            watcher(action)

    def _record_soon(self, action: Action) -> None:
        match action:
            case Decision():
                self._ledger.write_soon(partial(Store.record_decision, decision=action, zone=None))
            case Alert():
                self._ledger.write_soon(partial(Store.record_alert, alert=action))
            case UnlockConfirmed():
                self._ledger.write_soon(partial(Store.record_confirmation, confirmed=action))


def _kept_shut(decision: Decision, reason: str) -> Decision:
    return replace(decision, outcome=Outcome.KEPT_SHUT, reason=reason)
