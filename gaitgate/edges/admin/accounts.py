"""The dashboard's accounts, and their sessions."""

import secrets
import time
from dataclasses import dataclass
from typing import Literal

from gaitgate.edges.admin import guessable
from gaitgate.edges.admin.common import NotFound, audit, check_name
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.errors import GaitgateError

Role = Literal["admin", "viewer"]

SHORTEST_PASSWORD = 12
SESSION_S = {"admin": DAY_S // 2, "viewer": 30 * DAY_S}  # a viewer may be a screen on a wall


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    role: Role

    @property
    def actor(self) -> str:
        return f"web:{self.name}"


def made_up_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(4))


def add_account(store: Store, actor: str, name: str, role: Role, password: str) -> None:
    check_name(name)
    password_hash = _hashed(store, password)
    with store.db.writing():
        if not store.db.run(
            "INSERT INTO accounts VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            name,
            role,
            password_hash,
        ):
            raise GaitgateError(f"there is already an account called {name!r}")
        audit(store, actor, f"added the {role} account {name}")


def set_password(store: Store, actor: str, name: str, password: str) -> None:
    """Signs the account out everywhere."""
    password_hash = _hashed(store, password)
    with store.db.writing():
        if not store.db.run(
            "UPDATE accounts SET password_hash = ? WHERE name = ?", password_hash, name
        ):
            raise NotFound(f"no account is called {name[:60]!r}")
        store.db.run("DELETE FROM sessions WHERE account = ?", name)
        audit(store, actor, f"changed the password of the account {name}")


def remove_account(store: Store, actor: str, name: str) -> None:
    with store.db.writing():
        if not store.db.run("DELETE FROM accounts WHERE name = ?", name):
            raise NotFound(f"no account is called {name[:60]!r}")
        audit(store, actor, f"removed the account {name}")


def list_accounts(store: Store) -> list[Account]:
    return [Account(*row) for row in store.db.rows("SELECT name, role FROM accounts ORDER BY name")]


def sign_in(store: Store, name: str, password: str) -> tuple[Account, str] | None:
    """The account and a new session's token, or None if the name or password is wrong."""
    known = store.db.value("SELECT password_hash FROM accounts WHERE name = ?", name)
    if not guessable.matches(store, password, known):
        return None
    token, now = secrets.token_urlsafe(32), time.time()
    with store.db.writing():
        # The password may have been changed while it was being checked.
        role = store.db.value(
            "SELECT role FROM accounts WHERE name = ? AND password_hash = ?", name, known
        )
        if role is None:
            return None
        account = Account(name, role)
        store.db.run("DELETE FROM sessions WHERE expires < ?", now)
        store.db.run(
            "INSERT INTO sessions VALUES (?, ?, ?)",
            store.vault.seal("session", token),
            name,
            now + SESSION_S[role],
        )
        audit(store, account.actor, "signed in")
    return account, token


def signed_in(store: Store, token: str) -> Account | None:
    rows = store.db.rows(
        "SELECT name, role FROM sessions JOIN accounts ON name = account "
        "WHERE token = ? AND expires > ?",
        store.vault.seal("session", token),
        time.time(),
    )
    return Account(*rows[0]) if rows else None


def sign_out(store: Store, token: str) -> None:
    store.db.run("DELETE FROM sessions WHERE token = ?", store.vault.seal("session", token))


def _hashed(store: Store, password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise GaitgateError(f"a password has at least {SHORTEST_PASSWORD} characters")
    return guessable.hashed(store, password)
