"""The store as the daemon uses it. The admin's operations are in gaitgate.edges.admin."""

import re
import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any, Self

import msgspec

from gaitgate.core.actions import Alert, Decision, Outcome, UnlockConfirmed
from gaitgate.core.directory import Directory, Permission, Phone, Resident
from gaitgate.core.events import Way
from gaitgate.edges.store import passwords
from gaitgate.edges.store.audit import AuditLog, Kind
from gaitgate.edges.store.database import Database, StoreError
from gaitgate.edges.store.disk import folder_lock, hand_over, make_folder, new_file
from gaitgate.edges.store.settings import StoreSettings
from gaitgate.edges.store.vault import KEY_BYTES, Vault
from gaitgate.recognition.evidence import Template

DAY_S = 86_400
MERGE_PAGES = 200  # of the search index, at a time
MAX_TRACE_POINTS = 30  # enough for a small plot

_PHONE_SECRET = msgspec.msgpack.Decoder(tuple[bytes | None, tuple[str, ...]])
_HOURS = msgspec.json.Decoder(tuple[tuple[int, int], ...])
_PHONE_LOGINS = """
    SELECT phones.name, password_hash FROM phones JOIN residents ON residents.name = resident
    WHERE NOT phones.revoked AND NOT residents.revoked"""


@dataclass(frozen=True, slots=True)
class Changes:
    revision: int  # the next call's `since`
    residents: list[Resident]  # new or changed, each whole
    removed: list[str]  # never one of `residents`, so the two apply in either order
    lockdown: bool
    damaged: list[str] = field(default_factory=list)  # residents with a row that was left out


def create_store(settings: StoreSettings) -> None:
    """Make an empty database, and a key unless there is one."""
    make_folder(settings.path.parent)
    with new_file(settings.path) as draft, closing(Database(draft, 0)) as db:
        if not settings.key_file.exists():
            make_folder(settings.key_file.parent)
            with new_file(settings.key_file) as key_file:
                key_file.write_text(secrets.token_hex(KEY_BYTES) + "\n")
            hand_over(settings.key_file)
        vault = Vault(settings.key_file)
        db.prepare(new=True)
        db.run("INSERT INTO building (id, key_check) VALUES (1, ?)", vault.seal("key check"))
        AuditLog(db, vault).start()
    hand_over(settings.path)


def without_names(text: str, names: Iterable[str | None]) -> str:
    longest_first = sorted(filter(None, names), key=len, reverse=True)
    pattern = "|".join(map(re.escape, longest_first))
    return re.sub(rf"(?i)(?<![\w-])(?:{pattern})(?![\w-])", "[erased]", text) if pattern else text


class Store:
    """Every call blocks. One that finds the database busy fails after `busy_s` seconds."""

    def __init__(self, settings: StoreSettings, busy_s: float = 10.0) -> None:
        self.settings = settings
        self._delivered: set[str] = set()
        self._merge_pages = 0
        if not settings.path.exists():
            raise StoreError(
                f"{settings.path}: no database here; check `store.path`, or run `gaitgate init`"
            )
        self.vault = Vault(settings.key_file)
        with ExitStack() as stack:
            stack.enter_context(folder_lock(settings.path, alone=False))
            self.db = stack.enter_context(closing(Database(settings.path, busy_s)))
            self.db.prepare()
            if self.db.value("SELECT key_check FROM building") != self.vault.seal("key check"):
                raise StoreError(f"{settings.key_file} is not the key of {settings.path}")
            self.close = stack.pop_all().close
        self.audit = AuditLog(self.db, self.vault)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def changes(self, since: int) -> Changes:
        """What changed after revision `since`; from 0, everyone.

        The database keeps no trace of the erased, so `removed` names those whom this Store object
        has delivered before and who are now gone. Give each follower a Store of its own.
        """
        state = "SELECT revision, erased_revision, lockdown FROM building"
        [(revision, _, lockdown)] = self.db.rows(state)
        if revision == since:
            return Changes(revision, [], [], bool(lockdown))
        with self.db.reading():
            [(revision, erased_revision, lockdown)] = self.db.rows(state)
            damaged: list[str] = []
            chosen = ("revision > ?", since) if since else ("true",)
            residents = self.load(*chosen, damaged=damaged)
            removed: set[str] = set()
            if erased_revision > since:
                present = self.db.rows("SELECT name FROM residents")
                removed = self._delivered.difference(name for (name,) in present)
        self._delivered -= removed
        self._delivered.update(resident.name for resident in residents)
        return Changes(revision, residents, sorted(removed), bool(lockdown), damaged)

    def load(
        self, where: str, *values: object, templates: bool = True, damaged: list[str] | None = None
    ) -> list[Resident]:
        """The residents whose rows meet an SQL condition.

        A phone or template that does not decrypt is an error, unless `damaged` is given: it is
        then left out, and its owner is added to that list.
        """

        def theirs(columns: str, table: str) -> Iterator[Any]:
            chosen = f"WHERE resident IN (SELECT name FROM residents WHERE {where})"
            sql = f"SELECT resident, {columns} FROM {table} {'' if where == 'true' else chosen}"
            return self.db.each(f"{sql} ORDER BY rowid", *values)

        phones: dict[str, tuple[Phone, ...]] = defaultdict(tuple)
        permits: dict[str, tuple[Permission, ...]] = defaultdict(tuple)
        walks: dict[str, tuple[Template, ...]] = defaultdict(tuple)
        with self.db.reading():
            for owner, name, secret, offset, revoked, stolen, failures in theirs(
                "name, secret, rssi_offset, revoked, stolen, failures", "phones"
            ):
                if not (plain := self._decrypt(secret, f"phone {name} of {owner}", owner, damaged)):
                    continue
                key, beacons = _PHONE_SECRET.decode(plain)
                phones[owner] += (
                    Phone(name, owner, beacons, key, offset, bool(revoked), bool(stolen), failures),
                )
            for owner, gate, hours, *period in theirs(
                "gate, hours, starts, expires", "permissions"
            ):
                permits[owner] += (Permission(gate, hours and _HOURS.decode(hours), *period),)
            for owner, number, model, secret, seconds in (
                theirs("id, model, secret, seconds", "templates") if templates else ()
            ):
                row = f"template {number} of {owner} by {model}"
                if data := self._decrypt(secret, row, owner, damaged):
                    walks[owner] += (Template(model, data, seconds),)
            rows = self.db.rows(f"SELECT name, revoked FROM residents WHERE {where}", *values)
        return [Resident(n, phones[n], permits[n], walks[n], bool(revoked)) for n, revoked in rows]

    def _decrypt(self, secret: bytes, row: str, owner: str, damaged: list[str] | None) -> bytes:
        try:
            return self.vault.decrypt(secret, row)
        except StoreError:
            if damaged is None:
                raise
            damaged.append(owner)
            return b""

    def phone_secret(self, phone: Phone) -> bytes:
        plain = msgspec.msgpack.encode((phone.key, phone.beacons))
        return self.vault.encrypt(plain, f"phone {phone.name} of {phone.resident}")

    def template_secret(self, number: int, owner: str, template: Template) -> bytes:
        row = f"template {number} of {owner} by {template.model}"
        return self.vault.encrypt(template.data, row)

    def touch(self, resident: str | None = None) -> None:
        """Call inside a transaction that changes the directory, so that `changes` reports it."""
        revision = self.db.value("UPDATE building SET revision = revision + 1 RETURNING revision")
        self.db.run("UPDATE residents SET revision = ? WHERE name = ?", revision, resident)

    def record_decision(self, decision: Decision, zone: tzinfo | None) -> Decision:
        """Put it on disk, and return it as it stands: kept shut if access has just been lost."""
        with self.db.writing():
            if refusal := self._refusal(decision, zone):
                decision = replace(
                    decision, outcome=Outcome.KEPT_SHUT, reason=refusal, failures=None
                )
            if decision.failures is not None and (
                owner := self.db.value(
                    "UPDATE phones SET failures = ? WHERE name = ? AND failures != ? "
                    "RETURNING resident",
                    decision.failures,
                    decision.phone,
                    decision.failures,
                )
            ):
                self.touch(owner)
            # Thinned from the end, which holds the deciding score.
            trace = decision.trace[:: -(len(decision.trace) // MAX_TRACE_POINTS + 1)][::-1]
            detail = {
                "decision": decision.id,
                "way": decision.way,
                "verdict": decision.verdict,
                "score": decision.score,
                "trace": [(round(float(t), 1), round(float(score), 2)) for t, score in trace],
            }
            self._append(decision, Kind(decision.outcome), decision.reason, detail, decision.admin)
        return decision

    def _refusal(self, decision: Decision, zone: tzinfo | None) -> str | None:
        if decision.outcome is Outcome.KEPT_SHUT or decision.way is Way.ADMIN:
            return None
        name = decision.resident or ""
        directory = Directory(lockdown=bool(self.db.value("SELECT lockdown FROM building")))
        for resident in self.load("name = ?", name, templates=False, damaged=[]):
            directory.put(resident)
        return directory.refusal(name, decision.phone, decision.gate, decision.at.wall, zone)

    def record_alert(self, alert: Alert) -> int:
        """Returns the number by which the alert is acknowledged."""
        with self.db.writing():
            detail = {"alert": alert.kind, "decision": alert.decision}
            number = self._append(alert, Kind.ALERT, alert.message, detail)
            self.db.run("INSERT INTO alerts (id) VALUES (?)", number)
        return number

    def _append(
        self,
        about: Decision | Alert,
        kind: Kind,
        text: str,
        detail: dict[str, Any],
        actor: str | None = None,
    ) -> int:
        phone = about.phone
        owner = about.resident or self.db.value("SELECT resident FROM phones WHERE name = ?", phone)
        if (owner or phone) and not self.db.rows("SELECT 1 FROM residents WHERE name = ?", owner):
            # Erased while this was on its way here.
            text, owner, phone = without_names(text, (owner, phone)), None, None
            detail = {k: v for k, v in detail.items() if k not in ("score", "trace")}
        return self.audit.append(
            about.at.wall,
            kind,
            text,
            gate=about.gate,
            resident=owner,
            phone=phone,
            actor=actor,
            detail=detail,
        )

    def record_confirmation(self, confirmed: UnlockConfirmed) -> None:
        self.audit.append(
            confirmed.at.wall,
            Kind.CONFIRMED,
            f"the lock confirmed after {confirmed.after_s:.1f} s",
            gate=confirmed.gate,
            detail={"decision": confirmed.decision},
        )

    def note_heard(self, heard: Mapping[str, tuple[float | None, float | None]]) -> None:
        """When each phone's beacon and motion were last heard. None leaves a time as it is."""
        with self.db.writing():
            self.db.connection.executemany(
                "UPDATE phones SET beacon_heard = coalesce(?, beacon_heard), "
                "motion_heard = coalesce(?, motion_heard) WHERE name = ?",
                ((*walls, phone) for phone, walls in heard.items()),
            )

    def save_seen_walks(self, phone: str, data: bytes) -> None:
        secret = self.vault.encrypt(data, f"seen walks of {phone}")
        self.db.run(
            "REPLACE INTO seen_walks SELECT name, ? FROM phones WHERE name = ?", secret, phone
        )

    def seen_walks(
        self, resident: str | None = None, damaged: list[str] | None = None
    ) -> dict[str, bytes]:
        """Replay fingerprints by phone: everyone's, or one resident's."""
        rows = self.db.each(
            "SELECT resident, phone, seen_walks.secret FROM seen_walks JOIN phones ON name = phone "
            "WHERE resident = coalesce(?, resident)",
            resident,
        )
        return {
            name: self._decrypt(data, f"seen walks of {name}", owner, damaged)
            for owner, name, data in rows
        }

    def logins(self) -> tuple[dict[str, str], dict[str, str]]:
        """Password hashes of the services, and of the phones that may log in."""
        services = self.db.rows("SELECT name, password_hash FROM logins ORDER BY name")
        return dict(services), dict(self.db.rows(f"{_PHONE_LOGINS} ORDER BY phones.name"))

    def check_phone_password(self, phone: str, password: str) -> bool:
        rows = phone.isascii() and self.db.rows(f"{_PHONE_LOGINS} AND phones.name = ?", phone)
        return any(passwords.matches(password, known) for _, known in rows or ())

    def pruning_due(self) -> float:
        """When the oldest entry's retention ends."""
        oldest: float | None = self.db.value("SELECT wall FROM audit ORDER BY id LIMIT 1")
        return (oldest or 0) + self.settings.audit_days * DAY_S

    def prune(self, wall: float, within_s: float = 0.1) -> bool:
        """Apply the log's retention. False if time ran out first, and another call is due."""
        deadline = time.monotonic() + within_s
        if self.pruning_due() < wall:
            self._merge_pages = -MERGE_PAGES
        while not (
            self.audit.prune(wall - self.settings.audit_days * DAY_S) and self._merge_index()
        ):
            if time.monotonic() > deadline:
                return False
        self.sweep()
        return True

    def _merge_index(self) -> bool:
        """One step of dropping pruned entries' words, which FTS5 keeps for weeks. True if done.

        A negative count starts a merge of the whole index, and a positive one carries it on.
        """
        if self._merge_pages:
            before = self.db.connection.total_changes
            merge = "INSERT INTO audit_words (audit_words, rank) VALUES ('merge', ?)"
            self.db.run(merge, self._merge_pages)
            worked = self.db.connection.total_changes - before > 1
            self._merge_pages = MERGE_PAGES if worked else 0
        return not self._merge_pages

    def sweep(self) -> None:
        """After an erasure, wipe what it left in the search index, free space and the journal."""
        if erasures := self.db.value("SELECT unswept FROM building"):
            self.db.run("INSERT INTO audit_words (audit_words) VALUES ('optimize')")
            # secure_delete misses the copies that rows leave behind when pages are split.
            self.db.run("VACUUM")
            for _ in range(100):
                [(busy, pages, _)] = self.db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
                if pages >= 0:
                    break
                time.sleep(0.1)  # SQLite waits for readers, but not for another's checkpoint
            if busy:
                raise StoreError(f"{self.settings.path}: another program is reading the journal")
            self.db.run("UPDATE building SET unswept = 0 WHERE unswept = ?", erasures)
