"""Reads the sensors in one CSV file."""

import io
import math
import warnings
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gaitgate.edges.motion.series import Doubles, Series
from gaitgate.edges.recordings.columns import Layout, Sensor, find_layout
from gaitgate.edges.recordings.text import Header, find_header, numbered_rows
from gaitgate.edges.recordings.times import DAY, clock_seconds, guess_unit, unwind
from gaitgate.errors import GaitgateError

MOST_ROWS = 5_000_000
_PIECE_BYTES = 250_000
_MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none", "∞", "-∞"}


class Track(NamedTuple):
    series: Series
    unit: float | None  # of the values, if the file says


def find_table(text: bytes, bare: Sensor | None) -> tuple[Header, Layout] | None:
    header = find_header(text, lambda names: find_layout(names, bare))
    layout = header and find_layout(tuple(header.names), bare)
    return (header, layout) if header and layout else None


def read_table(text: bytes, header: Header, layout: Layout) -> dict[Sensor, Track]:
    if len(text) > MOST_ROWS and text.count(b"\n") > MOST_ROWS:
        raise GaitgateError(f"over the limit of {MOST_ROWS:,} rows")
    is_clock = _look_at_first_rows(text[header.end : header.end + 16_384], header, layout.time)
    columns = [layout.time, *(c for triple in layout.sensors.values() for c in triple.columns)]
    blocks, line = [], header.line
    for body in _pieces(text, header):
        rows = _read_quickly(body, header.delimiter, columns, is_clock)
        if rows is None:
            rows = _read_patiently(body, header._replace(line=line), columns, is_clock)
        blocks.append(rows)
        line += body.count(b"\n")
    rows = np.concatenate(blocks)
    if not (timed := np.isfinite(rows[:, 0])).all():
        rows = rows[timed]
    t = rows[:, 0]
    t = np.unwrap(t, period=DAY) if is_clock else t * (layout.time_unit or guess_unit(t))
    t = unwind(t)
    return {
        sensor: Track(Series(t, rows[:, 1 + 3 * n : 4 + 3 * n]), triple.unit)
        for n, (sensor, triple) in enumerate(layout.sensors.items())
    }


def _pieces(text: bytes, header: Header) -> Iterator[bytes]:
    """Whole lines, a few at a time, so that copies stay small and a bad row slows only its own."""
    start = header.end
    while True:
        end = len(text)
        if end - start > 2 * _PIECE_BYTES:
            end = text.rfind(b"\n", start, start + _PIECE_BYTES) + 1
            if not end:
                raise GaitgateError(f"a line is over the limit of {_PIECE_BYTES:,} bytes")
        body = text[start:end]
        if not body.isascii():
            body = body.replace("\N{MINUS SIGN}".encode(), b"-")
        yield body if header.delimiter == "," else body.replace(b",", b".")
        if (start := end) == len(text):
            return


def _look_at_first_rows(body: bytes, header: Header, time: int) -> bool:
    """Returns whether times are written as on a clock."""
    first = b"\n".join(body.split(b"\n", 8)[:8])
    rows = [row for _, row in numbered_rows(first, header) if len(row) > time]
    if rows and all(len([*filter(None, row)]) > len(header.names) + 2 for row in rows):
        raise GaitgateError(
            "the rows have more cells than the header; if commas also mark the decimals,"
            " export again with semicolons or decimal points"
        )
    return any(":" in row[time] or row[time].count("-") > 2 for row in rows)


def _read_quickly(
    body: bytes, delimiter: str, columns: list[int], is_clock: bool
) -> Doubles | None:
    gap, filled = 2 * delimiter.encode(), f"{delimiter}nan{delimiter}".encode()
    for _ in range(2):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # of an empty table
            return np.loadtxt(
                io.BytesIO(body),
                delimiter=None if delimiter == " " else delimiter,
                usecols=columns,
                converters={columns[0]: clock_seconds} if is_clock else None,
                quotechar='"',
                ndmin=2,
                encoding="latin-1",
            )
        # Combined exports leave the cells of other sensors empty.
        body = body.replace(gap, filled).replace(gap, filled).rstrip(b"\n") + b"\n"
        body = body.replace(gap[:1] + b"\n", filled[:-1] + b"\n")
    return None


def _read_patiently(body: bytes, header: Header, columns: list[int], is_clock: bool) -> Doubles:
    """Skips the odd note or broken row, but not so many that the result would mislead."""
    parsers: list[Callable[[str], float]] = [_number] * len(columns)
    if is_clock:
        parsers[0] = clock_seconds
    values, skipped, first_problem = array("d"), 0, ""
    for line, cells in numbered_rows(body, header):
        row = []
        try:
            for parse, column in zip(parsers, columns, strict=True):
                cell = cells[column] if column < len(cells) else ""
                row.append(parse(cell))
        except ValueError:
            skipped += 1
            first_problem = first_problem or (
                f"line {line}: cannot read {cell[:40]!r} in the column {header.names[column]!r}"
            )
            if skipped > 10 + len(values) / len(columns) / 50:
                raise GaitgateError(first_problem) from None
        else:
            values.extend(row)
    if skipped > len(values) / len(columns):
        raise GaitgateError(first_problem)
    return np.array(values).reshape(-1, len(columns))


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if cell.strip().lower() in _MISSING:
            return math.nan
        raise
