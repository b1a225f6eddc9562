"""Export and erase everything that is held about one resident."""

from typing import Any

import msgspec

from gaitgate.edges.admin.common import audit, require_resident
from gaitgate.edges.admin.log import Query, everything
from gaitgate.edges.admin.pairings import list_pairings
from gaitgate.edges.admin.residents import show_resident
from gaitgate.edges.store.audit import Kind, Row
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.store import DAY_S, Store, without_names
from gaitgate.errors import GaitgateError

_DECISION = "iif(json_valid(detail), json_extract(detail, '$.decision'), NULL)"


def export_resident(store: Store, actor: str, name: str) -> dict[str, Any]:
    """Ready for JSON, with bytes as base64. Keys and passwords stay out: they open doors."""
    with store.db.writing():
        require_resident(store, name)
        audit(store, actor, "exported the resident's data", name)
    with store.db.reading():
        data: dict[str, Any] = msgspec.to_builtins(show_resident(store, name))
        [resident] = store.load("name = ?", name, damaged=[])
        if len(resident.templates) < len(data["templates"]):
            raise GaitgateError(f"a template of {name} is damaged; remove it first")
        for described, template in zip(data["templates"], resident.templates, strict=True):
            described["data"] = msgspec.to_builtins(template.data)
        data["seen_walks"] = msgspec.to_builtins(store.seen_walks(name))
        data["pairings"] = msgspec.to_builtins(list_pairings(store, name))
        data["log"] = msgspec.to_builtins(list(everything(store, Query(resident=name))))
    return data


def erase_resident(store: Store, actor: str, name: str) -> None:
    """Their log entries become blanks, and their names are struck out of other notes and alerts."""
    with store.db.writing():
        require_resident(store, name)
        theirs = store.audit.rows("resident = ?", name)
        full_name = store.db.value("SELECT full_name FROM residents WHERE name = ?", name)
        phones = store.db.rows("SELECT name FROM phones WHERE resident = ?", name)
        names = {name, full_name, *(phone for (phone,) in phones), *(row.phone for row in theirs)}
        # What the lock made of their unlocks names nobody, but gives the gate and the second away.
        theirs += store.audit.rows(
            f"resident IS NULL AND kind IN ('confirmed', 'alert') AND {_DECISION} IN "
            f"(SELECT {_DECISION} FROM audit WHERE resident = ?)",
            name,
        )
        blanked = {row.id for row in theirs}
        changes = [(row, _blank(row)) for row in theirs]
        for row in store.audit.rows(
            "id IN (SELECT rowid FROM audit_words('kind : (alert OR acknowledged)')) "
            "AND resident IS NOT ?",
            name,
        ):
            if row.id not in blanked and (text := without_names(row.text, names)) != row.text:
                changes.append((row, row._replace(text=text)))
        store.db.run(
            "DELETE FROM alerts WHERE id IN (SELECT value FROM json_each(?))", str(list(blanked))
        )
        store.audit.rewrite(changes)
        store.db.run("DELETE FROM residents WHERE name = ?", name)
        store.touch()
        store.db.run("UPDATE building SET erased_revision = revision, unswept = unswept + 1")
        text = f"erased a resident, and {len(theirs)} entries about them"
        audit(store, "the resident" if actor == name else actor, text)
    try:
        store.sweep()
    except StoreError as error:
        raise UnfinishedErasure(
            f"{name} is erased, but traces remain in free space until the daemon wipes them, "
            f"or `gaitgate log prune` does. The cause: {error}"
        ) from error


class UnfinishedErasure(StoreError):
    """The resident is gone, so logins have changed, but the file is not yet wiped."""


def _blank(row: Row) -> Row:
    day = row.wall // DAY_S * DAY_S  # all that retention needs
    return Row(row.id, day, Kind.ERASED, None, None, None, None, "", "{}", row.link, b"")
