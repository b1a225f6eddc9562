"""Phones, their beacons and their credentials."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gaitgate.core.directory import Phone
from gaitgate.edges.admin.common import changing, check_name, owner_of
from gaitgate.edges.proximity.beacons import describe_beacon, parse_beacon
from gaitgate.edges.store.passwords import new_password
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

MAX_PHONES = 10  # for each resident
MAX_BEACONS = 8  # for each phone
MAX_RSSI_OFFSET_DB = 30


@dataclass(frozen=True, slots=True)
class Credentials:
    """Shown once. The phone's name is its login."""

    phone: str
    password: str = field(repr=False)
    key: bytes | None = field(repr=False)


def add_phone(
    store: Store,
    actor: str,
    resident: str,
    name: str,
    beacons: Sequence[str] = (),
    *,
    signs: bool = True,
) -> Credentials:
    """`signs` is false for a stock app, which cannot sign its frames."""
    check_name(name)
    password, password_hash = new_password()
    phone = Phone(name, resident, key=_new_key(signs))
    with changing(store, actor, f"added a phone that {_signing(signs)}", resident, name):
        if store.db.value("SELECT count(*) FROM phones WHERE resident = ?", resident) >= MAX_PHONES:
            raise GaitgateError(f"{resident} has {MAX_PHONES} phones already; remove one first")
        if not store.db.run(
            "INSERT INTO phones (name, resident, secret, password_hash) VALUES (?, ?, x'', ?) "
            "ON CONFLICT DO NOTHING",
            name,
            resident,
            password_hash,
        ):
            raise GaitgateError(f"there is already a phone called {name!r}")
        _save_with_beacons(store, phone, beacons)
    return Credentials(name, password, phone.key)


def set_beacons(store: Store, actor: str, name: str, beacons: Sequence[str]) -> None:
    with store.db.writing():
        phone = load_phone(store, name)
        with changing(store, actor, "changed the phone's beacons", phone.resident, name):
            _save_with_beacons(store, phone, beacons)


def renew_credentials(
    store: Store, actor: str, name: str, *, signs: bool | None = None
) -> Credentials:
    """The old password and key stop working. By default the phone signs if it did before."""
    password, password_hash = new_password()
    with store.db.writing():
        phone = load_phone(store, name)
        signs = phone.key is not None if signs is None else signs
        phone = replace(phone, key=_new_key(signs))
        text = f"gave new credentials to a phone that {_signing(signs)}"
        _set(store, actor, name, text, "password_hash", password_hash)
        store.db.run("UPDATE phones SET secret = ? WHERE name = ?", store.phone_secret(phone), name)
    return Credentials(name, password, phone.key)


def set_phone_revoked(store: Store, actor: str, name: str, revoked: bool) -> None:
    text = f"{'revoked' if revoked else 'restored'} the phone"
    _set(store, actor, name, text, "revoked", revoked)


def set_stolen(store: Store, actor: str, name: str, stolen: bool) -> None:
    """A stolen phone keeps its login, so that it can still be heard and raise alerts."""
    text = f"reported the phone {'stolen' if stolen else 'found'}"
    with store.db.writing():
        _set(store, actor, name, text, "stolen", stolen)
        if stolen:  # the thief may hold its link, or have chosen the PIN with it
            store.db.run("DELETE FROM invitations WHERE phone = ?", name)
            store.db.run("DELETE FROM pairings WHERE phone = ?", name)


def clear_failures(store: Store, actor: str, name: str) -> None:
    _set(store, actor, name, "cleared the phone's failed approaches", "failures", 0)


def set_rssi_offset(store: Store, actor: str, name: str, decibels: float) -> None:
    if not abs(decibels) <= MAX_RSSI_OFFSET_DB:
        raise GaitgateError(f"an RSSI offset is within {MAX_RSSI_OFFSET_DB} dB of zero")
    text = f"set the phone's RSSI offset to {decibels:+g} dB"
    _set(store, actor, name, text, "rssi_offset", decibels)


def remove_phone(store: Store, actor: str, name: str) -> None:
    """Frees its name and beacons. Its history stays in the log, under its resident."""
    with (
        store.db.writing(),
        changing(store, actor, "removed the phone", owner_of(store, name), name),
    ):
        store.db.run("DELETE FROM phones WHERE name = ?", name)


def _set(store: Store, actor: str, name: str, text: str, column: str, value: object) -> None:
    with store.db.writing(), changing(store, actor, text, owner_of(store, name), name):
        store.db.run(f"UPDATE phones SET {column} = ? WHERE name = ?", value, name)


def load_phone(store: Store, name: str) -> Phone:
    [owner] = store.load("name = ?", owner_of(store, name), templates=False, damaged=[])
    for phone in owner.phones:
        if phone.name == name:
            return phone
    raise GaitgateError(f"the phone {name} is damaged; remove it and add it again")


def _new_key(signs: bool) -> bytes | None:
    return secrets.token_bytes(32) if signs else None


def _signing(signs: bool) -> str:
    return "signs its frames" if signs else "does not sign its frames"


def _save_with_beacons(store: Store, phone: Phone, typed: Sequence[str]) -> None:
    if len(typed) > MAX_BEACONS:
        raise GaitgateError(f"a phone has at most {MAX_BEACONS} beacons")
    phone = replace(phone, beacons=tuple(dict.fromkeys(map(parse_beacon, typed))))
    store.db.run("DELETE FROM beacons WHERE phone = ?", phone.name)
    for beacon in phone.beacons:
        # An EID is its key, whatever clock it is said to run on.
        identity = beacon.rsplit(":", 2)[0] if beacon.startswith("eddystone-eid:") else beacon
        fingerprint = store.vault.seal("beacon", identity)
        if other := store.db.value("SELECT phone FROM beacons WHERE fingerprint = ?", fingerprint):
            raise GaitgateError(f"{describe_beacon(beacon)} already belongs to the phone {other}")
        store.db.run("INSERT INTO beacons VALUES (?, ?)", fingerprint, phone.name)
    secret = store.phone_secret(phone)
    store.db.run("UPDATE phones SET secret = ? WHERE name = ?", secret, phone.name)
