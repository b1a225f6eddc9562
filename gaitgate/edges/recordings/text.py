"""Delimited text as people save it: any usual separator, perhaps under a title."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from gaitgate.errors import GaitgateError

MOST_BYTES = 300_000_000  # of a file, and of all that is unzipped from one
HEAD_BYTES = 32_768  # the header must lie within these


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    line: int  # counted from 1
    end: int  # the offset of the next line


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size <= MOST_BYTES:
        with path.open("rb") as file:
            raw = file.read() if path.is_file() else file.read(MOST_BYTES + 1)  # a pipe has no size
        if len(raw) <= MOST_BYTES:
            return raw
    raise GaitgateError(f"over the limit of {MOST_BYTES // 10**6} MB")


def plain(raw: bytes) -> bytes:
    """Without a byte-order mark, and with one kind of line end."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", "replace").encode()
    raw = raw.removeprefix(codecs.BOM_UTF8)
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw


def find_header(text: bytes, fits: Callable[[tuple[str, ...]], object]) -> Header | None:
    """The first line whose cells fit, and the separator that makes them fit."""
    end = 0
    for number, line in enumerate(text[:HEAD_BYTES].split(b"\n", 100)[:100], 1):
        end += len(line) + 1
        words = line.decode(errors="replace")
        for delimiter in [mark for mark in ",;\t|" if mark in words] or " ":
            cells = next(csv.reader([words], delimiter=delimiter, skipinitialspace=True))
            if fits(names := tuple(cell.strip() for cell in cells)):
                return Header(list(names), delimiter, number, end)
    return None


def numbered_rows(body: bytes, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The rows after the header that are not blank, each with its line number."""
    lines = io.TextIOWrapper(io.BytesIO(body), "utf-8", "replace")
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    return ((header.line + reader.line_num, row) for row in reader if "".join(row).strip())
