"""Keeps the engine and the store in step: changes in, last-heard times and fingerprints out."""

import time
from contextlib import suppress

from gaitgate.core.actions import Action, Alert, AlertKind, Decision
from gaitgate.daemon.engine import Engine
from gaitgate.daemon.ledger import Ledger
from gaitgate.edges import clock
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.store import Store

PHONES_A_WRITE = 100  # so that an unlock's own write never waits long
MOST_PRUNED_S = 4 * 3600  # of the log each hour, so that a clock years ahead cannot wipe it
MOST_DAMAGE_ALERTS = 20


class Chores:
    def __init__(self, engine: Engine, ledger: Ledger) -> None:
        self._engine = engine
        self._ledger = ledger
        self._revision = 0
        self._noted = float("-inf")

    async def load(self) -> list[Action]:
        """Read everyone in. Alerts if a new model has left anybody without a template."""
        damaged, scoring = await self._read_changes(), self._engine.scoring
        walks = await self._ledger.call(lambda store: store.seen_walks(damaged=damaged))
        for phone, seen in walks.items():
            scoring.set_seen_walks(phone, seen)
        stranded = sum(
            not scoring.scorer.usable(resident.templates)
            for resident in self._engine.directory.residents.values()
            if resident.templates and not resident.revoked
        )
        message = (
            f"The model has changed, and {stranded} resident(s) must enrol again or confirm a "
            "walk the second way; `gaitgate resident list` names them"
        )
        alerts = [Alert(clock.now(), AlertKind.ENROL_AGAIN, message)] if stranded else []
        return [*alerts, *_damage_alerts(damaged)]

    async def follow_changes(self) -> list[Alert]:
        try:
            return _damage_alerts(await self._read_changes())
        except StoreError:
            return []  # the ledger has said so, and an unlock needs the store too

    async def _read_changes(self) -> list[str]:
        """Returns the residents whose data is damaged."""
        changes = await self._ledger.call(lambda store: store.changes(self._revision))
        self._engine.apply(changes)
        self._revision = changes.revision
        return changes.damaged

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
            wall = min(time.time(), await self._ledger.call(Store.pruning_due) + MOST_PRUNED_S)
            while not await self._ledger.call(lambda store: store.prune(wall)):
                pass


def _damage_alerts(residents: list[str]) -> list[Alert]:
    message = "Some of a resident's stored data is damaged, and is ignored; run `gaitgate check`"
    return [
        Alert(clock.now(), AlertKind.DAMAGED_DATA, message, resident=name)
        for name in sorted(set(residents))[:MOST_DAMAGE_ALERTS]
    ]
