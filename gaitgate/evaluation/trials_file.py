"""The table that `gaitgate score` reads and prints."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TextIO

from gaitgate.edges.recordings.text import find_header, numbered_rows, plain, read_bytes
from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Evidence

MOST_TRIALS = 2_000_000
RESULTS = ["score", "verdict", "reason"]

_FORMULA = re.compile(r"[=@\t]|[+-](?![\d.,]*([eE][+-]?\d+)?$)")


@dataclass(frozen=True, slots=True)
class TrialsFile:
    columns: list[str]
    rows: list[list[str]]
    trials: list[tuple[tuple[Path, ...], Path]]  # the enrolment and the probe of each row

    def write(self, results: Iterable[Evidence], out: TextIO) -> None:
        kept = [n for n, name in enumerate(self.columns) if name.lower() not in RESULTS]
        notes = [n for n in kept if self.columns[n] not in ("enrol", "probe")]
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow([_inert(self.columns[n]) for n in kept] + RESULTS)
        for row, result in zip(self.rows, results, strict=True):
            cells = [_inert(row[n]) if n in notes else row[n] for n in kept]
            score = "" if result.score is None else f"{result.score:.7g}"
            writer.writerow([*cells, score, result.verdict.value, result.reason])


def _inert(cell: str) -> str:
    """So that a spreadsheet does not run it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _spelt(name: str) -> str:
    if re.fullmatch("enroll?(ment)?", name, re.IGNORECASE):
        return "enrol"
    return "probe" if name.lower() == "probe" else name


def read_trials(path: Path) -> TrialsFile:
    try:
        return _read(plain(read_bytes(path)), path.parent)
    except (GaitgateError, csv.Error, OSError) as error:
        raise GaitgateError(f"{path}: {error}") from None


def _read(text: bytes, folder: Path) -> TrialsFile:
    header = find_header(text, lambda names: {"enrol", "probe"} <= set(map(_spelt, names)))
    if header is None:
        raise GaitgateError("found no header with the columns enrol and probe")
    if text.count(b"\n") > MOST_TRIALS:
        raise GaitgateError(f"over the limit of {MOST_TRIALS:,} rows")
    columns = [_spelt(name) for name in header.names]
    while not columns[-1]:
        columns.pop()
    if columns.count("enrol") + columns.count("probe") > 2:
        raise GaitgateError("the column enrol or probe appears twice; keep one")
    enrol, probe = columns.index("enrol"), columns.index("probe")

    @cache
    def find(name: str) -> Path:
        file = folder / name.strip().replace("\\", "/")
        if not name.strip():
            raise GaitgateError("both enrol and probe must name a recording")
        if not file.exists():
            raise GaitgateError(f"there is no recording {str(file)!r}")
        return file.resolve()

    @cache
    def find_all(names: str) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(map(find, names.strip(" |").split("|"))))

    rows, trials = [], []
    for line, cells in numbered_rows(text[header.end :], header):
        if cells == header.names or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        row = cells[: len(columns)] + [""] * (len(columns) - len(cells))
        try:
            if "".join(cells[len(columns) :]).strip():
                raise GaitgateError("more cells than the header; join recordings with |")
            trials.append((find_all(row[enrol]), find(row[probe])))
        except GaitgateError as error:
            raise GaitgateError(f"line {line}: {error}") from None
        rows.append(row)
    return TrialsFile(columns, rows, trials)
