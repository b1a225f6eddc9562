"""Reads a folder of recordings as people and their sessions, and notes whatever it leaves out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gaitgate.edges.recordings import read_walk
from gaitgate.errors import GaitgateError
from gaitgate.recognition.samples import Samples

LAYOUTS = "PERSON/SESSION/FILE, PERSON/FILE or PERSON__SESSION__N.csv"

Sessions = list[list[Samples]]  # each a list of recordings


def read_folder(folder: Path, left_out: list[str]) -> Iterator[tuple[str, Sessions]]:
    """One person at a time, so that a large folder need not fit in memory."""
    seen: dict[bytes, Path] = {}

    def read(paths: list[Path]) -> Iterator[Samples]:
        for path in paths:
            name = path.relative_to(folder)
            try:
                walk = read_walk(path)
            except GaitgateError as error:
                left_out.append(str(error).replace(str(path), str(name), 1))
                continue
            if (first := seen.setdefault(walk.identity(), name)) == name:
                yield walk
            else:
                left_out.append(f"{name}: the same samples as {first}")

    for person, files in find_sessions(folder, left_out).items():
        sessions = [walks for paths in files if (walks := list(read(paths)))]
        if not sessions:
            left_out.append(f"{person}: no usable recordings")
        yield person, sessions


def find_sessions(folder: Path, left_out: list[str]) -> dict[str, list[list[Path]]]:
    """Each person's sessions, in order of name, as lists of recordings."""
    entries = _listing(folder)
    flat = any(map(_flat_name, entries))
    people: dict[str, list[Path]] = defaultdict(list)
    for path in entries:
        if named := _flat_name(path):
            people[named["person"]].append(path)
        elif not path.is_dir() or (flat and _is_recording(path)):
            left_out.append(f"{path.name}: neither in a person's folder nor named PERSON__SESSION")
        elif flat and any(_named_for_another(inner, path.name) for inner in _listing(path)):
            left_out.append(f"{path.name}/: not a person, since its files are named for others")
        else:
            people[path.name] += _listing(path)
    return {person: _sessions(person, paths, folder) for person, paths in people.items()}


def _sessions(person: str, paths: list[Path], folder: Path) -> list[list[Path]]:
    sessions: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(paths, key=lambda path: _natural(path.name.removeprefix(f"{person}__"))):
        named = _flat_name(path)
        session = named["session"] if named and not _named_for_another(path, person) else path.name
        sessions[session] += (
            [path] if path.parent == folder or _is_recording(path) else _listing(path)
        )
    return list(sessions.values())


def _flat_name(path: Path) -> re.Match[str] | None:
    return re.fullmatch(r"(?P<person>.+?)__(?P<session>.+?)(__.*)?", path.stem)


def _named_for_another(path: Path, person: str) -> bool:
    named = _flat_name(path)
    return named is not None and named["person"].lower() != person.lower()


def _listing(folder: Path) -> list[Path]:
    paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
    return sorted(paths, key=lambda path: _natural(path.name))


def _natural(name: str) -> str:
    """Sorts numbers in their own order, so that day2 comes before day10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.lower())


def _is_recording(path: Path) -> bool:
    """A file, or the unzipped export of Sensor Logger or phyphox."""
    return not path.is_dir() or (path / "Metadata.csv").exists() or (path / "meta").is_dir()
