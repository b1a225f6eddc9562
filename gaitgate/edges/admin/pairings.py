"""A phone's paired browser and its PIN. The cookie says which phone asks; the PIN, who holds it."""

import math
import re
import secrets
import time
from dataclasses import dataclass
from itertools import pairwise

from gaitgate.edges.admin import guessable
from gaitgate.edges.admin.common import audit
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.errors import GaitgateError

FREE_TRIES = 5
FIRST_WAIT_S = 300  # doubles with each further wrong PIN, up to a day


@dataclass(frozen=True, slots=True)
class Holder:
    resident: str
    phone: str


@dataclass(frozen=True, slots=True)
class PairingInfo:
    """Holds no secret."""

    phone: str
    invited_until: float | None
    paired: float | None
    wrong_pins: int | None
    pin_locked_until: float | None
    passkeys: int


class Unproven(GaitgateError):
    """The PIN or passkey was missing or wrong."""


class PinLocked(Unproven):
    def __init__(self, seconds: float, *, just_now: bool) -> None:
        super().__init__(
            f"too many wrong PINs; try again in {math.ceil(seconds / 60)} min, "
            "use a passkey, or ask for a new invitation"
        )
        self.just_now = just_now


def holder_where(store: Store, where: str, *values: object) -> Holder | None:
    """Never a stolen or revoked phone, or a revoked resident's."""
    rows = store.db.rows(
        "SELECT resident, phones.name FROM phones JOIN residents ON residents.name = resident "
        f"WHERE {where} AND NOT (stolen OR phones.revoked OR residents.revoked)",
        *values,
    )
    return Holder(*rows[0]) if rows else None


def paired(store: Store, token: str) -> Holder | None:
    where = "phones.name = (SELECT phone FROM pairings WHERE token = ?)"
    return holder_where(store, where, store.vault.seal("pairing", token))


def pair(store: Store, holder: Holder, pin_hash: str) -> str:
    """Ends any earlier pairing of this phone, with its passkeys."""
    token = secrets.token_urlsafe(32)
    with store.db.writing():
        store.db.run("DELETE FROM pairings WHERE phone = ?", holder.phone)
        store.db.run(
            "INSERT INTO pairings (phone, token, pin_hash, added) VALUES (?, ?, ?, ?)",
            holder.phone,
            store.vault.seal("pairing", token),
            pin_hash,
            time.time(),
        )
        note(store, holder, "accepted an invitation and chose a PIN")
    return token


def hashed_pin(store: Store, pin: str) -> str:
    if not re.fullmatch("[0-9]{6,12}", pin):
        raise GaitgateError("a PIN is 6 to 12 digits")
    steps = {(int(b) - int(a)) % 10 for a, b in pairwise(pin)}
    if steps in ({1}, {9}) or len(set(pin)) < 3 or re.fullmatch(r"(.{3})\1+|((.)\3)+", pin):
        raise GaitgateError("that PIN is too easy to guess; avoid runs and repeats")
    return guessable.hashed(store, pin)


def set_pin(store: Store, holder: Holder, pin: str) -> None:
    pin_hash = hashed_pin(store, pin)
    with store.db.writing():
        store.db.run("UPDATE pairings SET pin_hash = ? WHERE phone = ?", pin_hash, holder.phone)
        note(store, holder, "changed the PIN")


def check_pin(store: Store, holder: Holder, pin: str) -> None:
    """A try is on disk before it is checked, so neither a race nor a restart gives a free one."""
    with store.db.writing():
        sql = "SELECT pin_hash, wrong_pins, locked_until FROM pairings WHERE phone = ?"
        known, wrong, locked_until = (store.db.rows(sql, holder.phone) or [(None, 0, 0)])[0]
        if locked_until > (now := time.time()):
            raise PinLocked(locked_until - now, just_now=False)
        left = FREE_TRIES - wrong - 1
        wait = 0 if left > 0 else min(FIRST_WAIT_S * 2**-left, DAY_S)
        store.db.run(
            "UPDATE pairings SET wrong_pins = wrong_pins + 1, locked_until = ? WHERE phone = ?",
            wait and now + wait,
            holder.phone,
        )
    if guessable.matches(store, pin, known):
        forgive(store, holder)
        return
    note(store, holder, "a wrong PIN was given")
    if wait:
        raise PinLocked(wait, just_now=True)
    raise Unproven(f"wrong PIN; {left} {'try' if left == 1 else 'tries'} left")


def forgive(store: Store, holder: Holder) -> None:
    sql = "UPDATE pairings SET wrong_pins = 0, locked_until = 0 WHERE phone = ?"
    store.db.run(sql, holder.phone)


def list_pairings(store: Store, resident: str) -> list[PairingInfo]:
    rows = store.db.rows(
        "SELECT name, expires, added, wrong_pins, nullif(locked_until, 0), "
        "(SELECT count(*) FROM passkeys WHERE passkeys.phone = name) FROM phones "
        "LEFT JOIN invitations ON invitations.phone = name "
        "LEFT JOIN pairings ON pairings.phone = name WHERE resident = ?",
        resident,
    )
    return [PairingInfo(*row) for row in rows]


def note(store: Store, holder: Holder, text: str) -> None:
    """Audit what a resident does on their own page."""
    with store.db.writing():
        if holder_where(store, "phones.name = ?", holder.phone) != holder:
            raise Unproven("this phone has just lost its access")  # and an erased name stays out
        audit(store, holder.resident, text, holder.resident, holder.phone)
