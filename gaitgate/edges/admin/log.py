"""Search and export the audit log, and acknowledge its alerts."""

import csv
import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import tzinfo
from typing import Any, TextIO

import msgspec

from gaitgate.core.actions import AlertKind, Outcome
from gaitgate.edges.admin.common import NotFound, audit, one_line
from gaitgate.edges.admin.times import local_time, parse_time
from gaitgate.edges.store.audit import Kind, Row
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

MAX_PAGE = 10_000
MAX_WORDS = 10
MAX_ID = 2**63 - 1
WIDE_PERIOD = 0.6  # of the log; over half, since a row costs more to read than its index entry


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    wall: float
    kind: str
    gate: str | None
    resident: str | None
    phone: str | None
    actor: str | None
    text: str
    # A decision: decision (its id), way, verdict, score, trace. An alert: alert (its kind),
    # decision. A confirmation: decision. An acknowledgement: acknowledges (the alert's id).
    detail: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Query:
    resident: str | None = None
    gate: str | None = None
    kind: Kind | None = None
    since: float | None = None
    until: float | None = None
    text: str = ""  # whole words, all of which must occur


@dataclass(frozen=True, slots=True)
class AlertInfo:
    alert: Entry
    acknowledgement: Entry | None


def parse_query(typed: Mapping[str, str], zone: tzinfo | None) -> Query:
    """From what a person typed under the names of Query's fields."""
    filters = [field.name for field in fields(Query)]
    if unknown := typed.keys() - {*filters, "limit", "before"}:
        raise GaitgateError(f"unknown filter {min(unknown)[:60]!r}; use {', '.join(filters)}")
    resident, gate, kind, since, until, text = (typed.get(name, "") for name in filters)
    if kind and kind not in list(Kind):
        raise GaitgateError(f"the kind is one of {', '.join(Kind)}")
    return Query(
        resident,
        gate,
        Kind(kind) if kind else None,
        parse_time(since, zone) if since else None,
        parse_time(until, zone, end=True) if until else None,
        text,
    )


def _entry(row: Row) -> Entry:
    try:
        detail = msgspec.json.decode(row.detail, type=dict[str, Any])
    except msgspec.DecodeError:
        raise GaitgateError(f"entry {row.id} is damaged; run `gaitgate log verify`") from None
    return Entry(*row[:-3], detail)


def search(store: Store, query: Query, limit: int = 50, before: int | None = None) -> list[Entry]:
    """Newest first. For the next page, pass the last entry's id as `before`."""
    if not 1 <= limit <= MAX_PAGE:
        raise GaitgateError(f"a page holds 1 to {MAX_PAGE:,} entries")
    with store.db.reading():
        first, last = _ids_in_period(store, query)
        return _page(store, query, first, last if before is None else min(last, before - 1), limit)


def latest_decisions(store: Store, limit: int) -> list[Entry]:
    rows = store.audit.rows(
        "id IN (SELECT rowid FROM audit_words(?) ORDER BY rowid DESC LIMIT ?) ORDER BY id DESC",
        f"kind : ({' OR '.join(Outcome)})",
        limit,
    )
    return list(map(_entry, rows))


def everything(store: Store, query: Query) -> Iterator[Entry]:
    """Every match, newest first, a page at a time so that no reader holds the journal long."""
    first, last = _ids_in_period(store, query)
    while page := _page(store, query, first, last, MAX_PAGE):
        yield from page
        last = page[-1].id - 1


def _ids_in_period(store: Store, query: Query) -> tuple[int, int]:
    """Bounds on the ids. The clock may have been set back, so ids need not follow times."""
    if query.since is None and query.until is None:
        return 0, MAX_ID
    since = -math.inf if query.since is None else query.since
    until = math.inf if query.until is None else query.until
    by_time = "FROM audit INDEXED BY audit_by_wall WHERE wall >= ?1 AND wall < ?2"
    by_id = "FROM audit NOT INDEXED WHERE wall >= ?1 AND wall < ?2"

    def both_ends(ordered: str) -> str:
        return f"SELECT (SELECT id {ordered} LIMIT 1), (SELECT id {ordered} DESC LIMIT 1)"

    # Read whichever are fewer: the entries in the period, or those on either side of it.
    [(earliest, latest)] = store.db.rows(both_ends(f"{by_time} ORDER BY wall"), since, until)
    [(oldest, newest)] = store.db.rows(both_ends("FROM audit ORDER BY id"))
    wide = earliest and newest and latest - earliest > (newest - oldest) * WIDE_PERIOD
    sql = both_ends(f"{by_id} ORDER BY id") if wide else f"SELECT min(id), max(id) {by_time}"
    [(first, last)] = store.db.rows(sql, since, until)
    return first or MAX_ID, last or 0


def _page(store: Store, query: Query, first: int, last: int, limit: int) -> list[Entry]:
    exact = {"resident": query.resident, "gate": query.gate, "kind": query.kind}
    words = [word for word in one_line(query.text, "the search").split() if re.search(r"\w", word)]
    if len(words) > MAX_WORDS:
        raise GaitgateError(f"search for at most {MAX_WORDS} words")
    terms = [f"{c} : {_quoted(one_line(value, c))}" for c, value in exact.items() if value]
    tests: dict[str, object] = {f"audit.{column} = ?": value for column, value in exact.items()}
    tests |= {"+wall >= ?": query.since, "+wall < ?": query.until}
    for word in words:
        if word.lower() in AlertKind:  # which is not among an alert's indexed words
            terms.append(f"({_quoted(word)} OR kind : alert)")
            of_kind = f'audit.detail LIKE \'%"alert":"{AlertKind(word.lower())}"%\''
            ids = "audit.id IN (SELECT rowid FROM audit_words(?))"
            tests[f"({of_kind} OR {ids})"] = _quoted(word)
        else:
            terms.append(_quoted(word))
    source, key = "audit", "id"
    if terms:
        source, key = "audit_words CROSS JOIN audit ON id = audit_words.rowid", "audit_words.rowid"
        tests["audit_words MATCH ?"] = " AND ".join(terms)
    tests |= {f"{key} >= ?": first, f"{key} <= ?": max(last, 0)}
    tests = {test: value for test, value in tests.items() if value not in (None, "")}
    rows = store.db.rows(
        f"SELECT audit.* FROM {source} WHERE {' AND '.join(tests)} ORDER BY {key} DESC LIMIT ?",
        *tests.values(),
        limit,
    )
    return [_entry(Row(*row)) for row in rows]


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def export_csv(store: Store, actor: str, query: Query, zone: tzinfo | None, out: TextIO) -> None:
    audit(store, actor, "exported the audit log")
    writer = csv.writer(out)
    out.write("\ufeff")  # tells Excel that this is UTF-8
    texts, details = ("kind", "gate", "resident", "phone", "actor", "text"), ("way", "verdict")
    writer.writerow(("id", "time", *texts, *details, "alert", "decision", "score"))
    for entry in everything(store, query):
        cells = [getattr(entry, column) for column in texts]
        cells += map(entry.detail.get, (*details, "alert", "decision"))
        when = local_time(entry.wall, zone).isoformat(" ")
        writer.writerow((entry.id, when, *map(_inert, cells), entry.detail.get("score")))


# At the start of a cell, and wherever a spreadsheet with another separator would start one.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@＝＋－＠])""")


def _inert(cell: str | None) -> str:
    return _FORMULA.sub("'", cell) if cell else ""


def list_alerts(
    store: Store, *, only_open: bool = True, limit: int = 50, before: int | None = None
) -> list[AlertInfo]:
    """Newest first."""
    with store.db.reading():
        pairs = store.db.rows(
            "SELECT id, acknowledgement FROM alerts WHERE id < ? "
            f"{'AND acknowledgement IS NULL' if only_open else ''} ORDER BY id DESC LIMIT ?",
            before or MAX_ID,
            min(limit, MAX_PAGE),
        )
        wanted = msgspec.json.encode([number for pair in pairs for number in pair]).decode()
        rows = store.audit.rows("id IN (SELECT value FROM json_each(?))", wanted)
    entries = {row.id: _entry(row) for row in rows}
    return [AlertInfo(entries[alert], entries.get(note)) for alert, note in pairs]


def acknowledge(store: Store, actor: str, alert: int, note: str = "") -> None:
    note = one_line(note, "the note", 1000)
    with store.db.writing():
        found = store.audit.rows("id = (SELECT id FROM alerts WHERE id = ?)", alert)
        if not found:
            raise NotFound(f"there is no alert {alert}")
        if store.db.value("SELECT acknowledgement FROM alerts WHERE id = ?", alert):
            raise GaitgateError(f"alert {alert} has been acknowledged already")
        number = store.audit.append(
            time.time(),
            Kind.ACKNOWLEDGED,
            note,
            gate=found[0].gate,
            resident=found[0].resident,
            phone=found[0].phone,
            actor=actor,
            detail={"acknowledges": alert},
        )
        store.db.run("UPDATE alerts SET acknowledgement = ? WHERE id = ?", number, alert)


def refused_most(store: Store, since: float, limit: int = 10) -> list[tuple[str, int]]:
    """Residents, and how often a gate was kept shut to them."""
    return store.db.rows(
        "SELECT resident, count(*) FROM audit INDEXED BY audit_refusals "
        "WHERE kind = 'kept_shut' AND wall >= ? AND resident IS NOT NULL "
        "GROUP BY resident ORDER BY count(*) DESC, resident LIMIT ?",
        since,
        limit,
    )
