"""Keeps the engine and the store in step: changes in, last-heard times and fingerprints out."""

import time
from contextlib import suppress

from gaitgate.core.actions import Action, Alert, AlertKind, Decision
from gaitgate.daemon.engine import Engine
from gaitgate.daemon.ledger import Ledger
from gaitgate.edges import clock
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.store import Store

PHONES_A_WRITE = 200  # so that an unlock's own write never waits long


class Chores:
    def __init__(self, engine: Engine, ledger: Ledger) -> None:
        self._engine = engine
        self._ledger = ledger
        self._revision = 0
        self._noted = float("-inf")

    async def load(self) -> list[Action]:
        """Read everyone in. Alerts if a new model has left anybody without a template."""
        await self._read_changes()
        scoring = self._engine.scoring
        for phone, seen in (await self._ledger.call(Store.seen_walks)).items():
            scoring.set_seen_walks(phone, seen)
        stranded = sum(
            all(template.model != scoring.scorer.model for template in resident.templates)
            for resident in self._engine.directory.residents.values()
            if resident.templates and not resident.revoked
        )
        message = (
            f"The model has changed, and {stranded} resident(s) must enrol again or confirm a "
            "walk the second way; `gaitgate resident list` names them"
        )
        return [Alert(clock.now(), AlertKind.ENROL_AGAIN, message)] if stranded else []

    async def follow_changes(self) -> None:
        with suppress(StoreError):  # the ledger has said so, and no unlock passes it meanwhile
            await self._read_changes()

    async def _read_changes(self) -> None:
        changes = await self._ledger.call(lambda store: store.changes(self._revision))
        self._engine.apply(changes)
        self._revision = changes.revision

    def keep_fingerprints(self, action: Action) -> None:
        """A walk that has been to a gate must be known as a replay after a restart too."""
        if isinstance(action, Decision) and (phone := action.phone):
            seen = self._engine.scoring.seen_walks(phone)
            if seen:
                self._ledger.write_soon(lambda store: store.save_seen_walks(phone, seen))

    async def note_heard(self) -> None:
        now, since = clock.now(), self._noted
        self._noted = now.steady
        beacons, motion = (
            {phone: at + now.wall - now.steady for phone, at in heard.items() if at >= since}
            for heard in (self._engine.beacon_heard, self._engine.scoring.heard)
        )
        times = [(phone, (beacons.get(phone), motion.get(phone))) for phone in beacons | motion]
        with suppress(StoreError):
            while times:
                some, times = dict(times[:PHONES_A_WRITE]), times[PHONES_A_WRITE:]
                await self._ledger.call(lambda store: store.note_heard(some))  # noqa: B023

    async def prune(self) -> None:
        with suppress(StoreError):
            while not await self._ledger.call(lambda store: store.prune(time.time())):
                pass
            self._ledger.problem = None
