"""One-time invitations, each of which pairs the browser on one phone."""

import secrets
import time
from dataclasses import dataclass, field
from itertools import count
from uuid import uuid4

from gaitgate.edges.admin import pairings
from gaitgate.edges.admin.common import NotFound, audit
from gaitgate.edges.admin.phones import add_phone
from gaitgate.edges.admin.residents import record_consent, show_resident
from gaitgate.edges.proximity.beacons import ibeacon
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.errors import GaitgateError

VALID_S = 7 * DAY_S


@dataclass(frozen=True, slots=True)
class Invitation:
    phone: str
    expires: float
    token: str = field(repr=False)

    def link(self, site: str) -> str:
        """The token follows the #, so it reaches no server's or proxy's log."""
        return f"{site}/me#invitation={self.token}"


def invite(store: Store, actor: str, resident: str, phone: str = "") -> Invitation:
    """For the phone named, or else their first usable one. One that is missing is added."""
    with store.db.writing():
        person = show_resident(store, resident)
        barred = {
            known.name: known.revoked or known.stolen or known.damaged for known in person.phones
        }
        phone = phone or next((name for name in barred if not barred[name]), "")
        if person.revoked or barred.get(phone):
            raise GaitgateError(
                "a revoked resident, or a revoked, stolen or damaged phone, is not invited"
            )
        if phone not in barred:
            phone = phone or _free_name(store, resident)
            add_phone(store, actor, resident, phone, [ibeacon(uuid4(), 1, 1)], signs=False)
        invitation = Invitation(phone, time.time() + VALID_S, secrets.token_urlsafe(24))
        store.db.run(
            "REPLACE INTO invitations VALUES (?, ?, ?)",
            phone,
            store.vault.seal("invitation", invitation.token),
            invitation.expires,
        )
        audit(store, actor, "made an invitation", resident, phone)
    return invitation


def invited(store: Store, token: str) -> pairings.Holder:
    holder = pairings.holder_where(
        store,
        "phones.name = (SELECT phone FROM invitations WHERE token = ? AND expires > ?)",
        store.vault.seal("invitation", token),
        time.time(),
    )
    if holder is None:
        raise NotFound("this invitation has been used, or has expired; ask for a new one")
    return holder


def accept(store: Store, token: str, pin: str, consent: bool) -> str:
    """Uses the invitation up, and returns the token by which this browser is known from now on."""
    invited(store, token)  # before the slow hash
    pin_hash = pairings.hashed_pin(store, pin)
    with store.db.writing():
        holder = invited(store, token)
        store.db.run("DELETE FROM invitations WHERE phone = ?", holder.phone)
        if consent:
            record_consent(store, holder.resident, holder.resident)
        return pairings.pair(store, holder, pin_hash)


def _free_name(store: Store, resident: str) -> str:
    names = (f"{resident[:28]}-phone{f'-{n}' if n > 1 else ''}" for n in count(1))
    return next(n for n in names if not store.db.rows("SELECT 1 FROM phones WHERE name = ?", n))
