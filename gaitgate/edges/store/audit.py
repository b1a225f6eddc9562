"""The audit log's keyed chain.

Each entry has a random link, and a seal over its content, its link and the link before it. The
two ends of the log are sealed as well. So without the key nothing can be changed, moved or cut
off, and with it an entry can be blanked alone, leaving no hash of what it said.

Whatever seals anew checks the old seal first, and logs a failure: it must not hide tampering.
"""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice, takewhile
from typing import Any, NamedTuple

import msgspec

from gaitgate.edges.store.database import Database
from gaitgate.edges.store.vault import Vault

PRUNE_BATCH = 200
VERIFY_BATCH = 10_000
MAX_FAULTS = 20


class Kind(StrEnum):
    UNLOCKED = "unlocked"  # these three are a decision's outcomes
    ALREADY_OPEN = "already_open"
    KEPT_SHUT = "kept_shut"
    CONFIRMED = "confirmed"
    ALERT = "alert"
    ACKNOWLEDGED = "acknowledged"
    ADMIN = "admin"
    ERASED = "erased"
    TAMPERED = "tampered"


class Row(NamedTuple):
    id: int
    wall: float
    kind: str
    gate: str | None
    resident: str | None
    phone: str | None
    actor: str | None
    text: str
    detail: str
    link: bytes
    seal: bytes


class _Ends(NamedTuple):
    pruned_id: int = 0
    pruned_link: bytes = b""
    last_id: int = 0
    last_link: bytes = b""


@dataclass(frozen=True, slots=True)
class Verification:
    entries: int
    last_id: int
    faults: list[str]


class AuditLog:
    def __init__(self, db: Database, vault: Vault) -> None:
        self._db = db
        self._vault = vault

    def start(self) -> None:
        self._save(_Ends())

    def append(
        self,
        wall: float,
        kind: Kind,
        text: str,
        *,
        gate: str | None = None,
        resident: str | None = None,
        phone: str | None = None,
        actor: str | None = None,
        detail: dict[str, Any] | None = None,
    ) -> int:
        with self._db.writing():
            ends = self._trusted_ends()
            # Past any row slipped in at the end, which would otherwise block the log for good.
            number = max(ends.last_id, self._db.value("SELECT max(id) FROM audit") or 0) + 1
            json = msgspec.json.encode(detail or {}, enc_hook=float).decode()
            wall, link = float(wall) + 0.0, os.urandom(8)  # SQLite drops the sign of -0.0
            row = Row(number, wall, kind, gate, resident, phone, actor, text, json, link, b"")
            self._db.run(
                "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *row[:-1],
                self._seal(row, ends.last_link),
            )
            self._save(ends._replace(last_id=number, last_link=link))
        return number

    def rows(self, where: str, *values: object) -> list[Row]:
        return list(map(Row._make, self._db.rows(f"SELECT * FROM audit WHERE {where}", *values)))

    def rewrite(self, changes: Iterable[tuple[Row, Row]]) -> None:
        """Replace entries, each given as it is and as it should be."""
        with self._db.writing():
            start = self._trusted_ends().pruned_link
            faults = []
            for old, new in changes:
                before = self._db.value("SELECT link FROM audit WHERE id = ?", old.id - 1) or start
                if old.seal != self._seal(old, before) or old.kind == Kind.TAMPERED:
                    faults.append(f"entry {old.id} was altered")
                self._db.run(
                    "UPDATE audit SET (wall, kind, gate, resident, phone, actor, text, detail, "
                    "seal) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
                    *new[1:-2],
                    self._seal(new, before),
                    old.id,
                )
            self._report(faults)

    def prune(self, before: float) -> bool:
        """Drop one batch of the oldest entries. True if none older than `before` is left."""
        with self._db.writing():
            oldest = self.rows("true ORDER BY id LIMIT ?", PRUNE_BATCH)
            old = list(takewhile(lambda row: row.wall < before, oldest))
            if old:
                ends = self._trusted_ends()
                faults = list(self._faults(old, ends.pruned_id, ends.pruned_link))
                self._db.run("DELETE FROM audit WHERE id <= ?", old[-1].id)
                self._save(ends._replace(pruned_id=old[-1].id, pruned_link=old[-1].link))
                self._report(faults)
        return len(old) < PRUNE_BATCH

    def verify(self) -> Verification:
        with self._db.reading():
            ends, sealed = self._ends()
            faults = [] if sealed else ["the record of the log's ends was altered"]
            entries, last_id, link = 0, ends.pruned_id, ends.pruned_link
            # From the very first row, which may have been slipped in before the log's start.
            batch = self.rows("true ORDER BY id LIMIT ?", VERIFY_BATCH)
            while batch:
                faults += islice(self._faults(batch, last_id, link), MAX_FAULTS)
                faults += (f"entry {r.id}: {r.text}" for r in batch if r.kind == Kind.TAMPERED)
                entries, last_id, link = entries + len(batch), batch[-1].id, batch[-1].link
                batch = self.rows("id > ? ORDER BY id LIMIT ?", last_id, VERIFY_BATCH)
        if (last_id, link) != (ends.last_id, ends.last_link):
            faults.append(f"the log ends at entry {last_id}, and should end at {ends.last_id}")
        return Verification(entries, last_id, faults[:MAX_FAULTS])

    def _faults(self, rows: Iterable[Row], last_id: int, link: bytes) -> Iterator[str]:
        for row in rows:
            if row.id > last_id + 1:
                yield f"entries {last_id + 1} to {row.id - 1} are missing"
            elif row.seal != self._seal(row, link):
                yield f"entry {row.id} was altered"
            last_id, link = row.id, row.link

    def _report(self, faults: list[str]) -> None:
        if faults:
            self.append(time.time(), Kind.TAMPERED, f"tampering was found: {faults[0]}")

    def _seal(self, row: Row, link_before: bytes) -> bytes:
        return self._vault.seal("entry", link_before, *row[:-1])

    def _ends(self) -> tuple[_Ends, bool]:
        for _, *values, seal in self._db.rows("SELECT * FROM audit_ends"):
            return _Ends(*values), seal == self._vault.seal("ends", *values)
        return _Ends(), False

    def _trusted_ends(self) -> _Ends:
        ends, sealed = self._ends()
        if sealed:
            return ends
        self._save(ends)
        self._report(["the record of the log's ends was altered"])
        return self._ends()[0]

    def _save(self, ends: _Ends) -> None:
        seal = self._vault.seal("ends", *ends)
        self._db.run("REPLACE INTO audit_ends VALUES (1, ?, ?, ?, ?, ?)", *ends, seal)
