"""Who may pass which gate, and when."""

import time
from datetime import tzinfo

import msgspec

from gaitgate.core.directory import Permission
from gaitgate.edges.admin.common import NotFound, changing
from gaitgate.edges.admin.times import describe_hours, local_time, parse_hours, parse_time
from gaitgate.edges.config import Config
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError


def permit(
    store: Store,
    actor: str,
    config: Config,
    resident: str,
    gate: str,
    hours: str = "",
    starts: str = "",
    expires: str = "",
) -> Permission:
    """Replaces the resident's permission for this gate. Times are as typed, in the local zone."""
    if gate not in config.gates:
        raise NotFound(f"no gate is called {gate[:60]!r}; there are: {', '.join(config.gates)}")
    permission = Permission(
        gate,
        parse_hours(hours),
        parse_time(starts, config.timezone) if starts else None,
        parse_time(expires, config.timezone, end=True) if expires else None,
    )
    if permission.expires is not None:
        if permission.expires <= time.time():
            raise GaitgateError(f"the expiry {expires!r} is in the past")
        if permission.expires <= (permission.starts or 0):
            raise GaitgateError(f"the expiry {expires!r} is not after the start {starts!r}")
    text = f"permitted: {describe_permission(permission, config.timezone)}"
    with changing(store, actor, text, resident, gate=gate):
        store.db.run(
            "REPLACE INTO permissions VALUES (?, ?, ?, ?, ?)",
            resident,
            gate,
            permission.hours and msgspec.json.encode(permission.hours).decode(),
            permission.starts,
            permission.expires,
        )
    return permission


def withdraw(store: Store, actor: str, resident: str, gate: str) -> None:
    with changing(store, actor, "withdrew the permission", resident, gate=gate):
        if not store.db.run(
            "DELETE FROM permissions WHERE resident = ? AND gate = ?", resident, gate
        ):
            raise NotFound(f"{resident} has no permission for {gate[:60]!r}")


def describe_permission(permission: Permission, zone: tzinfo | None) -> str:
    text = describe_hours(permission.hours)
    for word, wall in (("from", permission.starts), ("until", permission.expires)):
        if wall is not None:
            text += f", {word} {local_time(wall, zone):%Y-%m-%d %H:%M}"
    return text
