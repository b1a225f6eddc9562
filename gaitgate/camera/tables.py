"""The two tables that people type: ground points, and who walks in which video."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from gaitgate.camera.ground import MOST_POINTS, GroundPoint
from gaitgate.edges.files import explain
from gaitgate.edges.recordings.text import find_header, numbered_rows, plain, read_bytes
from gaitgate.errors import GaitgateError

MOST_LABELS = 10_000
UNITS = {"ground_x_m": "ground_x", "ground_y_m": "ground_y"}
UNITS |= {"pixel_x_px": "pixel_x", "pixel_y_px": "pixel_y"}
SYNONYMS = {"video": "file", "place": "scenario", "session": "scenario"}


class Label(NamedTuple):
    video: Path
    person: str
    scenario: str


def read_points(path: Path) -> list[GroundPoint]:
    names = list(GroundPoint.model_fields)

    def point(cells: Mapping[str, str]) -> GroundPoint:
        spelt = str.maketrans({",": ".", "\N{MINUS SIGN}": "-"})
        return GroundPoint.model_validate({name: cells[name].translate(spelt) for name in names})

    return _read(path, names, UNITS, MOST_POINTS, point)


def read_labels(path: Path) -> list[Label]:
    """One for each video, which may have several rows."""
    labels: dict[Path, Label] = {}
    spellings: dict[str, str] = {}

    def add(cells: Mapping[str, str]) -> None:
        video = (path.parent / cells["file"].replace("\\", "/")).resolve()
        if not video.is_file():
            raise GaitgateError(f"there is no video {str(video)!r}")
        person = spellings.setdefault(cells["person"].casefold(), cells["person"])
        label = Label(video, person, cells.get("scenario", "").casefold())
        if labels.setdefault(video, label) != label:
            raise GaitgateError(f"{video.name} already has another person or scenario")

    _read(path, ["file", "person"], SYNONYMS, MOST_LABELS, add)
    return list(labels.values())


def _read[Row](
    path: Path,
    needed: Sequence[str],
    aliases: Mapping[str, str],
    most: int,
    parse: Callable[[Mapping[str, str]], Row],
) -> list[Row]:
    def spelt(name: str) -> str:
        words = "_".join(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
        return aliases.get(words, words)

    rows: list[Row] = []
    where = str(path)
    try:
        text = plain(read_bytes(path))
        if not (header := find_header(text, lambda names: {*needed} <= {*map(spelt, names)})):
            raise GaitgateError(f"found no header with the columns {', '.join(needed)}")
        names = [spelt(name) for name in header.names]
        if twice := [name for name in needed if names.count(name) > 1]:
            raise GaitgateError(f"the column {twice[0]} appears twice; keep one")
        for line, row in numbered_rows(text[header.end :], header):
            where, row = f"{path}, line {line}", [cell.strip() for cell in row]
            if row == header.names or (row[0].startswith(("#", "```")) and not any(row[1:])):
                continue
            cells = dict(zip(names, row, strict=False))
            if any(row[len(names) :]):
                raise GaitgateError("more cells than the header; is a comma marking decimals?")
            if empty := [name for name in needed if not cells.get(name)]:
                raise GaitgateError(f"{empty[0]} is empty")
            if len(rows) == most:
                raise GaitgateError(f"over the limit of {most:,} rows")
            rows.append(parse(cells))
    except ValidationError as error:
        raise GaitgateError(f"{where}: {explain(error.errors()[0])}") from None
    except (GaitgateError, csv.Error, ValueError) as error:
        raise GaitgateError(f"{where}: {error}") from None
    return rows
