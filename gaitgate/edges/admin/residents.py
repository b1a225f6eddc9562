"""Add, list and revoke residents, and lock the building down."""

import time
from collections import defaultdict
from dataclasses import dataclass

from gaitgate.core.directory import Permission
from gaitgate.edges.admin.common import audit, changing, check_name, one_line, require_resident
from gaitgate.edges.admin.templates import TemplateInfo, list_templates
from gaitgate.edges.proximity.beacons import describe_beacon
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers import Scorer


@dataclass(frozen=True, slots=True)
class PhoneInfo:
    name: str
    beacons: list[str]  # without their keys
    signs: bool
    rssi_offset: float
    revoked: bool
    stolen: bool
    failures: int
    beacon_heard: float | None
    motion_heard: float | None
    damaged: bool  # its beacons and key do not decrypt, so it is ignored


@dataclass(frozen=True, slots=True)
class ResidentInfo:
    """Holds no secret."""

    name: str
    full_name: str
    added: float
    consented: float | None
    revoked: bool
    phones: list[PhoneInfo]
    permissions: tuple[Permission, ...]
    templates: list[TemplateInfo]

    def must_enrol(self, scorer: Scorer) -> bool:
        return not scorer.usable(self.templates)


def add_resident(store: Store, actor: str, name: str, full_name: str = "") -> None:
    check_name(name)
    with store.db.writing():
        if not store.db.run(
            "INSERT INTO residents (name, full_name, added) VALUES (?, ?, ?) "
            "ON CONFLICT DO NOTHING",
            name,
            one_line(full_name, "the full name"),
            time.time(),
        ):
            raise GaitgateError(f"there is already a resident called {name!r}")
        store.touch(name)
        audit(store, actor, "added the resident", name)


def record_consent(store: Store, actor: str, name: str) -> None:
    """The resident has agreed to a template of their walk being kept."""
    with changing(store, actor, "recorded consent to keeping gait templates", name):
        store.db.run("UPDATE residents SET consented = ? WHERE name = ?", time.time(), name)


def set_resident_revoked(store: Store, actor: str, name: str, revoked: bool) -> None:
    with changing(store, actor, f"{'revoked' if revoked else 'restored'} the resident", name):
        store.db.run("UPDATE residents SET revoked = ? WHERE name = ?", revoked, name)


def set_lockdown(store: Store, actor: str, on: bool) -> None:
    with store.db.writing():
        store.db.run("UPDATE building SET lockdown = ?", on)
        store.touch()
        audit(store, actor, f"turned lockdown {'on' if on else 'off'}")


def locked_down(store: Store) -> bool:
    return bool(store.db.value("SELECT lockdown FROM building"))


def show_resident(store: Store, name: str) -> ResidentInfo:
    with store.db.reading():
        require_resident(store, name)
        return _describe(store, "name = ?", name)[0]


def list_residents(store: Store) -> list[ResidentInfo]:
    with store.db.reading():
        return _describe(store, "true")


def find_residents(store: Store, words: str) -> list[str]:
    """In order, the names of those whose name or full name holds these words, in any case."""
    wanted = one_line(words, "the search").casefold().split()
    rows = store.db.rows("SELECT name, name || ' ' || full_name FROM residents ORDER BY name")
    for word in wanted:
        rows = [row for row in rows if word in row[1].casefold()]
    return [name for name, _ in rows]


def _describe(store: Store, where: str, *name: str) -> list[ResidentInfo]:
    residents = {r.name: r for r in store.load(where, *name, templates=False, damaged=[])}
    templates = defaultdict(list)
    for template in list_templates(store, *name):
        templates[template.resident].append(template)
    readable = {phone.name: phone for r in residents.values() for phone in r.phones}
    phones = defaultdict(list)
    for owner, phone_name, offset, revoked, stolen, failures, beacon, motion in store.db.rows(
        "SELECT resident, name, rssi_offset, revoked, stolen, failures, beacon_heard, motion_heard "
        f"FROM phones WHERE resident IN (SELECT name FROM residents WHERE {where}) ORDER BY rowid",
        *name,
    ):
        phone = readable.get(phone_name)
        phones[owner].append(
            PhoneInfo(
                phone_name,
                [describe_beacon(beacon) for beacon in phone.beacons] if phone else [],
                bool(phone and phone.key is not None),
                offset,
                bool(revoked),
                bool(stolen),
                failures,
                beacon,
                motion,
                damaged=phone is None,
            )
        )
    described = []
    for who, full_name, added, consented in store.db.rows(
        f"SELECT name, full_name, added, consented FROM residents WHERE {where} ORDER BY name",
        *name,
    ):
        resident = residents[who]
        described.append(
            ResidentInfo(
                who,
                full_name,
                added,
                consented,
                resident.revoked,
                phones[who],
                resident.permissions,
                templates[who],
            )
        )
    return described
