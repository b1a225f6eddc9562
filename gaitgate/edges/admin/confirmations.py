"""What follows when a resident has opened a gate the second way."""

from collections.abc import Collection

from gaitgate.core.actions import AlertKind
from gaitgate.edges.admin.log import acknowledge
from gaitgate.edges.admin.pairings import Holder
from gaitgate.edges.admin.templates import add_template
from gaitgate.edges.store.store import Store
from gaitgate.recognition.evidence import Template


def settle(store: Store, holder: Holder, explained: Collection[str], walk: Template | None) -> bool:
    """Resolves the suspension's alert and those of the `explained` decisions, and no others.

    Returns whether the walk was learnt.
    """
    name = holder.resident
    with store.db.writing():
        for number, kind, decision in store.db.rows(
            "SELECT id, json_extract(detail, '$.alert'), json_extract(detail, '$.decision') "
            "FROM audit JOIN alerts USING (id) "
            "WHERE resident = ? AND phone = ? AND acknowledgement IS NULL",
            name,
            holder.phone,
        ):
            owned_to = kind == AlertKind.INTRUDER and decision in explained
            if owned_to or (kind == AlertKind.SUSPENDED and decision):
                acknowledge(store, name, number, "the resident confirmed with a PIN or passkey")
        consented = store.db.value("SELECT consented FROM residents WHERE name = ?", name)
        if walk is None or consented is None:
            return False
        add_template(store, name, name, walk, "confirmed")
        return True
