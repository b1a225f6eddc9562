"""A resident's enrolled walks."""

import time
from dataclasses import dataclass
from typing import Literal

from gaitgate.edges.admin.common import NotFound, audit, changing, one_line, require_resident
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Template
from gaitgate.recognition.scorers import Scorer

Source = Literal["enrolled", "confirmed"]

MAX_OF_A_SOURCE = 5  # for each resident
MAX_TEMPLATE_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class TemplateInfo:
    id: int
    resident: str
    model: str
    source: Source
    label: str
    seconds: float
    added: float


def add_template(
    store: Store,
    actor: str,
    resident: str,
    template: Template,
    source: Source = "enrolled",
    label: str = "",
) -> int:
    """Past the limit, one of the same source gives way: another model's, or else the oldest."""
    if not 0 < len(template.data) <= MAX_TEMPLATE_BYTES or not 0 < template.seconds < 86_400:
        raise GaitgateError(f"a template is a walk of under a day, in {MAX_TEMPLATE_BYTES:,} bytes")
    text = f"added a template: {source}, {template.seconds:.0f} s, model {template.model}"
    with changing(store, actor, text, resident):
        if store.db.value("SELECT consented FROM residents WHERE name = ?", resident) is None:
            raise GaitgateError(f"{resident} has not consented to a template of their walk")
        number: int = store.db.value(
            "INSERT INTO templates VALUES (NULL, ?, ?, ?, ?, ?, ?, x'') RETURNING id",
            resident,
            template.model,
            source,
            one_line(label, "the label"),
            float(template.seconds),
            time.time(),
        )
        secret = store.template_secret(number, resident, template)
        store.db.run("UPDATE templates SET secret = ? WHERE id = ?", secret, number)
        for (surplus,) in store.db.rows(
            "DELETE FROM templates WHERE id IN (SELECT id FROM templates WHERE resident = ? "
            "AND source = ? ORDER BY model = ? DESC, id DESC LIMIT -1 OFFSET ?) RETURNING id",
            resident,
            source,
            template.model,
            MAX_OF_A_SOURCE,
        ):
            audit(store, actor, f"dropped template {surplus} to make room", resident)
    return number


def list_templates(store: Store, resident: str | None = None) -> list[TemplateInfo]:
    sql = "SELECT id, resident, model, source, label, seconds, added FROM templates"
    if resident is None:
        rows = store.db.rows(f"{sql} ORDER BY id")
    else:
        require_resident(store, resident)
        rows = store.db.rows(f"{sql} WHERE resident = ? ORDER BY id", resident)
    return [TemplateInfo(*row) for row in rows]


def unused_notice(store: Store, resident: str, scorer: Scorer) -> str:
    """What to tell a resident who has just enrolled, if that has retired older templates."""
    stored = list_templates(store, resident)
    if not (unused := len(stored) - len(scorer.usable(stored))):
        return ""
    return (
        f"{unused} older walk(s) of another model no longer count. "
        "Enrol once more in any other shoes or trousers."
    )


def remove_template(store: Store, actor: str, resident: str, number: int) -> None:
    with changing(store, actor, f"removed template {number}", resident):
        if not store.db.run(
            "DELETE FROM templates WHERE id = ? AND resident = ?", number, resident
        ):
            raise NotFound(f"{resident} has no template {number}")
