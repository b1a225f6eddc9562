"""Opens the containers that recordings come in, telling them apart by their content."""

import io
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec
import numpy as np

from gaitgate.edges.motion.series import Doubles, Series
from gaitgate.edges.recordings.columns import Sensor, sensor_named
from gaitgate.edges.recordings.table import Track, find_table, read_table
from gaitgate.edges.recordings.text import HEAD_BYTES, MOST_BYTES, plain, read_bytes
from gaitgate.edges.recordings.times import guess_unit, unwind
from gaitgate.errors import GaitgateError

MOST_MEMBERS = 200  # tables in one zip or folder
MOST_ENTRIES = 100_000  # of any kind in one zip, which may hold an app's photos too
MOST_READINGS = 3_000_000  # in JSON, of all sensors together

# An export has many sensors and we need few, so each is read only when it is called for.
Tracks = dict[Sensor, Callable[[], Track]]
Members = dict[PurePosixPath, tuple[int, Callable[[int], bytes]]]  # size, and read(at most)

_TABLES = (".csv", ".tsv", ".txt")
_OTHER = re.compile(r"\.|watch|wrist|headphone", re.IGNORECASE)  # hidden, or not the phone's
_LINEAR_IN_ANY_LANGUAGE = re.compile(r"lin[eé]a|линейн|线性|without ?g", re.IGNORECASE)
_NO_COLUMNS = (
    "found no header with a time and three axes of acceleration, such as t,ax,ay,az;"
    " export as CSV with the accelerometer switched on"
)
_NOT_SENSOR_LOGGER = "this JSON is not Sensor Logger's export; export the recording as CSV"
_UNREAD = {b"\xd0\xcf\x11\xe0": "an Excel workbook", b"SQLite format": "a SQLite database"}


def open_tracks(path: Path) -> Tracks:
    if path.is_dir():
        files = [file for file in path.iterdir() if file.is_file()]
        return _from_members(
            {PurePosixPath(f.name): (f.stat().st_size, partial(_head, f)) for f in files}
        )
    raw = read_bytes(path)
    if raw.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _from_zip(raw)
    for start, kind in _UNREAD.items():
        if raw.startswith(start):
            raise GaitgateError(f"this is {kind}; export the recording as CSV")
    text = plain(raw)
    if re.match(rb"\s*\[\s*[{\]]", text):
        return _from_json(text)
    if re.match(rb'\s*{\s*"', text):
        raise GaitgateError(_NOT_SENSOR_LOGGER)
    if not (table := find_table(text, _sensor_of_file(path.stem) or Sensor.ACCELERATION)):
        raise GaitgateError(_NO_COLUMNS if text else "the file is empty")
    return _ready(read_table(text, *table))


def _ready(tracks: dict[Sensor, Track]) -> Tracks:
    return {sensor: partial(tracks.__getitem__, sensor) for sensor in tracks}


def _sensor_of_file(stem: str) -> Sensor | None:
    return sensor_named(stem) if len(stem) > 3 else None  # g.csv is just a name


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _from_zip(raw: bytes) -> Tracks:
    if raw.count(b"PK\x01\x02") > MOST_ENTRIES:  # before ZipFile makes an object of each
        raise GaitgateError(f"over the limit of {MOST_ENTRIES:,} files in a zip")
    members = _unzip(ZipFile(io.BytesIO(raw)))
    if PurePosixPath("t.npy") in members:
        return _from_arrays(members)
    if PurePosixPath("xl/workbook.xml") in members:
        raise GaitgateError("this is an Excel workbook; export the recording as CSV")
    names = _named(members, ".json")
    if len(names) == 1 and not _named(members, *_TABLES):
        size, read = members[names[0]]
        _check_size([size])
        return _from_json(plain(read(size)))
    return _from_members(members)


def _unzip(archive: ZipFile) -> Members:
    def read(name: str, size: int) -> bytes:
        info = archive.getinfo(name)
        # Other methods cannot be unpacked a bounded piece at a time.
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or info.flag_bits & 1:
            raise GaitgateError("the zip is encrypted or packed in an unusual way; unzip it first")
        with archive.open(info) as member:
            return member.read(size)

    return {
        PurePosixPath(info.filename): (info.file_size, partial(read, info.filename))
        for info in archive.infolist()
    }


def _check_size(sizes: list[int]) -> None:
    if sum(sizes) > MOST_BYTES:
        raise GaitgateError(f"its contents are over the limit of {MOST_BYTES // 10**6} MB")


def _named(members: Members, *suffixes: str) -> list[PurePosixPath]:
    return [n for n in members if n.suffix.lower() in suffixes and not _OTHER.match(n.name)]


def _from_members(members: Members) -> Tracks:
    names = _named(members, *_TABLES)
    if len(names) > MOST_MEMBERS:
        raise GaitgateError(f"over the limit of {MOST_MEMBERS} tables in one recording")
    tracks: Tracks = {}
    sizes = []
    for name in names:
        size, read = members[name]
        bare = _sensor_of_file(name.stem) or (Sensor.ACCELERATION if len(names) == 1 else None)
        if not bare and _LINEAR_IN_ANY_LANGUAGE.search(name.stem):
            bare = Sensor.LINEAR
        if table := find_table(plain(read(HEAD_BYTES)), bare):
            sizes.append(size)
            load = cache(lambda r=read, s=size, t=table: read_table(plain(r(s)), *t))
            for sensor in table[1].sensors:
                if sensor in tracks and sensor is not Sensor.GYROSCOPE:
                    raise GaitgateError(f"holds more than one recording; name one, such as {name}")
                tracks.setdefault(sensor, partial(_pick, load, sensor))
    if not tracks:
        raise GaitgateError(_NO_COLUMNS)
    _check_size(sizes)
    return tracks


def _pick(load: Callable[[], dict[Sensor, Track]], sensor: Sensor) -> Track:
    return load()[sensor]


def _from_arrays(members: Members) -> Tracks:
    """NumPy's .npz, with t, acc and perhaps gyr."""
    _check_size([size for size, _ in members.values()])
    arrays: dict[str, Doubles] = {
        name.stem: np.lib.format.read_array(io.BytesIO(read(size))).astype(np.float64)
        for name, (size, read) in members.items()
        if name.stem in ("t", "acc", "gyr")
    }
    t = arrays.pop("t")
    if t.ndim != 1 or "acc" not in arrays or any(a.shape != (len(t), 3) for a in arrays.values()):
        raise GaitgateError("expected the arrays t (n), acc (n by 3) and perhaps gyr (n by 3)")
    sensors = {"acc": Sensor.ACCELERATION, "gyr": Sensor.GYROSCOPE}
    return _ready({sensors[name]: _track(t, values) for name, values in arrays.items()})


class _Entry(msgspec.Struct, gc=False):
    sensor: str = ""
    time: float | None = None
    x: float | None = None
    y: float | None = None
    z: float | None = None


def _from_json(text: bytes) -> Tracks:
    """Sensor Logger's, which writes its numbers as strings."""
    entries: dict[str, list[_Entry]] = defaultdict(list)
    if text.count(b"{") > MOST_READINGS:
        raise GaitgateError(f"over the limit of {MOST_READINGS:,} readings; export as zipped CSV")
    if b'""' in text:  # a missing number
        text = re.sub(rb'"(time|x|y|z)": ?""', rb'"\1":null', text)
    for entry in msgspec.json.decode(text, type=list[_Entry], strict=False):
        entries[entry.sensor].append(entry)
    if not any(entries):
        raise GaitgateError(_NOT_SENSOR_LOGGER)

    def read(rows: list[_Entry]) -> Track:
        axes = [r.x for r in rows], [r.y for r in rows], [r.z for r in rows]
        return _track(np.array([r.time for r in rows], np.float64), np.array(axes, np.float64).T)

    sensors: dict[Sensor, list[_Entry]] = defaultdict(list)
    for name, rows in entries.items():
        if sensor := sensor_named(name):
            sensors[sensor] += rows
    return {sensor: partial(read, rows) for sensor, rows in sensors.items()}


def _track(t: Doubles, values: Doubles) -> Track:
    t, values = Series(t, values).where(np.isfinite(t))
    return Track(Series(unwind(t * guess_unit(t)), values), None)
