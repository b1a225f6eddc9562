"""Import a building's residents from a spreadsheet's CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator

from gaitgate.core.settings import NAME_PATTERN
from gaitgate.edges.admin.permissions import permit
from gaitgate.edges.admin.residents import add_resident
from gaitgate.edges.config import Config
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

MAX_CSV_BYTES = 5_000_000
MAX_ROWS = 20_000
MAX_PROBLEMS = 10
HEADER_WITHIN_LINES = 20

# Headings, with all but their letters dropped, and the column that each stands for.
_COLUMNS = {
    **dict.fromkeys(("name", "resident"), "name"),
    **dict.fromkeys(("fullname",), "full_name"),
    **dict.fromkeys(("gates", "gate"), "gates"),
    **dict.fromkeys(("hours", "schedule"), "hours"),
    **dict.fromkeys(("starts", "start", "startdate", "from"), "starts"),
    **dict.fromkeys(("expires", "expiry", "expirydate", "enddate", "until"), "expires"),
}
_HARMLESS = {"note", "notes", "remark", "remarks", "comment", "comments", "email", "telephone"}


def import_residents(
    store: Store, actor: str, config: Config, data: bytes, ignore: Collection[str] = ()
) -> list[str]:
    """Add every row or none, and return the names. `ignore` lists headings to pass over."""
    rows = list(_rows(data, _HARMLESS | {_letters(heading) for heading in ignore}))
    if not rows:
        raise GaitgateError("there are no residents under the headings")
    names, problems = [], []
    with store.db.writing():
        for line, row in rows:
            try:
                names.append(add_row(store, actor, config, row))
            except StoreError:
                raise
            except GaitgateError as error:
                problems.append(f"line {line}: {error}")
                if len(problems) == MAX_PROBLEMS:
                    break
        if problems:
            raise GaitgateError("\n".join(["nobody was imported:", *problems]))
    return names


def add_row(store: Store, actor: str, config: Config, row: dict[str, str]) -> str:
    """One resident with their permissions, as typed in a sheet or a form. Returns the name."""
    typed = row.get("name") or row.get("full_name", "")
    name = typed.lower() if re.fullmatch(NAME_PATTERN, typed.lower()) else _plain(typed)
    if not name:
        raise GaitgateError("give this resident a `name` in Latin letters or digits")
    gates = re.findall(r"[^\s,;|/]+", row.get("gates", "").lower())
    when = [row.get(column, "") for column in ("hours", "starts", "expires")]
    if any(when) and not gates:
        raise GaitgateError("there are hours or dates, but no gates for them to apply to")
    with store.db.writing():
        add_resident(store, actor, name, row.get("full_name") or ("" if name == typed else typed))
        for gate in dict.fromkeys(gates):
            permit(store, actor, config, name, gate, *when)
    return name


def _plain(name: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", unaccented))[:40]


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _rows(data: bytes, ignore: set[str]) -> Iterator[tuple[int, dict[str, str]]]:
    if len(data) > MAX_CSV_BYTES:
        raise GaitgateError(f"the file is over the limit of {MAX_CSV_BYTES:,} bytes")
    try:
        lines = io.StringIO(data.decode("utf-8-sig"), newline=None).readlines()
    except UnicodeDecodeError:
        raise GaitgateError("the file is not UTF-8 text; save it as 'CSV UTF-8'") from None
    top, delimiter = _find_header(lines, ignore)
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        headings = next(reader)
        columns = _columns(headings, ignore)
        for count, cells in enumerate(row for row in reader if "".join(row).strip()):
            line = top + reader.line_num
            if count == MAX_ROWS:
                raise GaitgateError(f"the file is over the limit of {MAX_ROWS:,} residents")
            if any(
                c.strip() and not "".join(headings[n : n + 1]).strip() for n, c in enumerate(cells)
            ):
                raise GaitgateError(f"line {line}: a cell has no heading above it")
            if cells == headings:
                continue
            if _are_headings(cells, ignore) and sum(map(bool, cells)) > 1:
                raise _two_tables(top + 1, line)
            yield line, {c: cell.strip() for c, cell in zip(columns, cells, strict=False) if c}
    except csv.Error as error:
        raise GaitgateError(f"line {top + reader.line_num}: not valid CSV: {error}") from None


def _find_header(lines: list[str], ignore: set[str]) -> tuple[int, str]:
    """The line and separator that give the most known headings, among them a name."""
    best, found = 0, None
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for delimiter in ",;\t|":
            known = {_COLUMNS.get(_letters(cell)) for cell in line.split(delimiter, 1000)} - {None}
            if known & {"name", "full_name"} and len(known) > best:
                if found and _letters("".join(lines[found[0] + 1 : number])):
                    above = lines[found[0]].split(found[1], 1000)
                    if best > 1 or _are_headings(above, ignore):
                        raise _two_tables(found[0] + 1, number + 1)
                best, found = len(known), (number, delimiter)
    if found is None:
        raise GaitgateError("found no row of headings with `name` or `full name` in it")
    return found


def _are_headings(cells: list[str], ignore: set[str]) -> bool:
    words = set(map(_letters, cells)) - ignore - {""}
    return words <= _COLUMNS.keys() and any(_COLUMNS[word].endswith("name") for word in words)


def _two_tables(line: int, other: int) -> GaitgateError:
    return GaitgateError(
        f"lines {line} and {other} each begin a table; put everyone under one row of headings"
    )


def _columns(headings: list[str], ignore: set[str]) -> list[str | None]:
    columns: list[str | None] = []
    for heading in headings:
        word = _letters(heading)
        column = None if word in ignore else _COLUMNS.get(word)
        if column is None and heading.strip() and word not in ignore:
            # Passing over a misspelt expiry would let someone in for ever.
            known = ", ".join(dict.fromkeys(_COLUMNS.values()))
            raise GaitgateError(
                f"unknown column {heading[:60]!r}; name it one of {known}, or ask to --ignore it"
            )
        if column and column in columns:
            raise GaitgateError(f"two columns both give `{column}`; keep one")
        columns.append(column)
    return columns
