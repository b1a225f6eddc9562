"""Broker logins for everything but phones. Each holds a dot, which no phone's name can."""

from gaitgate.edges.admin.common import NotFound, audit, check_name
from gaitgate.edges.store.passwords import new_password
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

DAEMON = "gaitgate.daemon"
TOOLS = "gaitgate.tools"
ROLES = ("receiver", "lock", "viewer", "worker")


def issue_login(store: Store, actor: str, name: str) -> str:
    """Returns the new password, which replaces any earlier one."""
    if name not in (DAEMON, TOOLS):
        role, _, holder = name.partition(".")
        if role not in ROLES:
            forms = ", ".join(f"{role}.NAME" for role in ROLES)
            raise GaitgateError(f"a login is one of {DAEMON}, {TOOLS}, {forms}")
        check_name(holder)
    password, password_hash = new_password()
    with store.db.writing():
        store.db.run("REPLACE INTO logins VALUES (?, ?)", name, password_hash)
        audit(store, actor, f"issued the login {name}")
    return password


def remove_login(store: Store, actor: str, name: str) -> None:
    with store.db.writing():
        if not store.db.run("DELETE FROM logins WHERE name = ?", name):
            raise NotFound(f"no login is called {name[:60]!r}")
        audit(store, actor, f"removed the login {name}")
