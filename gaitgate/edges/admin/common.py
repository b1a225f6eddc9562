"""Checks and book-keeping that the operations share."""

import re
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from gaitgate.core.settings import NAME_PATTERN
from gaitgate.edges.store.audit import Kind
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError


class NotFound(GaitgateError):
    """No resident, phone, template or alert goes by that name or number."""


def check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise GaitgateError(
            f"{name[:60]!r}: a name is up to 40 lower-case letters, digits, - and _, "
            "and starts with a letter or digit"
        )


def one_line(text: str, what: str, limit: int = 200) -> str:
    """Free text, with nothing in it that a terminal would obey."""
    text = " ".join(text.split())
    if len(text) > limit:
        raise GaitgateError(f"{what} is over the limit of {limit} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise GaitgateError(f"{what} holds a control character")
    return unicodedata.normalize("NFC", text)


def require_resident(store: Store, name: str) -> None:
    if not store.db.rows("SELECT 1 FROM residents WHERE name = ?", name):
        raise NotFound(f"no resident is called {name[:60]!r}")


def owner_of(store: Store, phone: str) -> str:
    owner: str | None = store.db.value("SELECT resident FROM phones WHERE name = ?", phone)
    if owner is None:
        raise NotFound(f"no phone is called {phone[:60]!r}")
    return owner


def audit(
    store: Store,
    actor: str,
    text: str,
    resident: str | None = None,
    phone: str | None = None,
    gate: str | None = None,
) -> None:
    """Name people only in `resident` and `phone`, where erasure looks for them."""
    store.audit.append(
        time.time(), Kind.ADMIN, text, gate=gate, resident=resident, phone=phone, actor=actor
    )


@contextmanager
def changing(
    store: Store,
    actor: str,
    text: str,
    resident: str,
    phone: str | None = None,
    gate: str | None = None,
) -> Iterator[None]:
    """One audited change to a resident, which a running daemon picks up."""
    with store.db.writing():
        require_resident(store, resident)
        yield
        store.touch(resident)
        audit(store, actor, text, resident, phone, gate)
