"""What a column's name means. Only time, acceleration and rotation are ever looked up."""

import math
import re
from collections import defaultdict
from enum import Enum
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from gaitgate.edges.motion.series import G
from gaitgate.errors import GaitgateError


class Sensor(Enum):
    TOTAL = "total"  # acceleration with gravity
    ACCELERATION = "acceleration"  # with gravity or without: the apps disagree
    LINEAR = "linear"  # without gravity
    UNCALIBRATED = "uncalibrated"  # with gravity
    GRAVITY = "gravity"
    GYROSCOPE = "gyroscope"


_SENSORS = {
    Sensor.TOTAL: "totalacc(el(eration)?)?|gf|gforce|accelerometeracceleration"
    "|acc(el(eration)?)?(including|with)g(ravity)?",
    Sensor.ACCELERATION: "a|(raw)?(acc|acce|accl|accel|acceleration|accelerometer)",
    Sensor.LINEAR: "l|la|lacc|(lin|linear|user|motionuser)acc(el(eration|erometer)?)?",
    Sensor.UNCALIBRATED: "accelerometeruncalibrated",
    Sensor.GRAVITY: "grav|(motion)?gravity",
    Sensor.GYROSCOPE: "g|w|gyr|gyro|gyroscope|gyrorotation|(motion)?rotationrate|angularvelocity",
}
# Best first. Of Sensor Logger's two, `time` does not survive a spreadsheet.
_TIMES = [
    "accelerometertimestamp(sincereboot)?",
    "motiontimestamp(sincereboot)?",
    "secondselapsed|elapsed(time|seconds)?|timeelapsed|timesincestart|relativetime",
    "t|ts|time|timestamps?|seconds|secs?|ms|millis|milliseconds|micros|nanos",
    "(unix|epoch|sensor|sample|logging|date)time(stamp)?|epoch|date|yyyymoddhhmisssss",
    "time(ticks?|index|offset|value)|zeit|temps|tiempo|tempo|tijd",
]
_TIME_UNITS = {
    "s|secs?|seconds|с|秒": 1.0,
    "ms|millis(econds)?": 1e-3,
    "[uμ]s|micros(econds)?": 1e-6,
    "ns|nanos(econds)?": 1e-9,
}
_ACC_UNITS = {"mp?s.{0,2}2?|мс2": 1.0, "g": G, "mg": G / 1000, "fts2": 0.3048}
_GYR_UNITS = {"radp?s(ec)?": 1.0, "(deg|°)p?s(ec)?|dps": math.pi / 180}
_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]\W*$|(?:[ _]in)?[ _](m_s_?2|[^ _()\[\]]{2,}|[sg])$")


class Triple(NamedTuple):
    columns: list[int]  # of x, y and z
    unit: float | None  # in m/s² or rad/s, if the header says


class Layout(NamedTuple):
    time: int
    time_unit: float | None  # in seconds, if the header says
    sensors: dict[Sensor, Triple]


def sensor_named(name: str) -> Sensor | None:
    name = _letters(name.lower())
    return next((sensor for sensor, names in _SENSORS.items() if re.fullmatch(names, name)), None)


@lru_cache(maxsize=64)
def find_layout(names: tuple[str, ...], bare: Sensor | None) -> Layout | None:
    """`bare` is the sensor of columns called only x, y and z."""
    split = [_split(name) for name in names]
    groups: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for column, (name, _) in enumerate(split):
        if found := re.fullmatch(r"(.*)([xyz])|([xyz])(.*)", re.sub("axis|value", "", name)):
            groups[found[1] or found[4] or ""].append((found[2] or found[3], column))
    times = [c for pattern in _TIMES for c, (n, _) in enumerate(split) if re.fullmatch(pattern, n)]
    times += [c for c, (_, unit) in enumerate(split) if _size(unit, _TIME_UNITS)]
    sensors: dict[Sensor, Triple] = {}
    for group in sorted(groups, key=lambda group: sensor_named(group) is None):
        axes = dict(groups[group])
        if len(axes) == 3 and (meaning := _meaning(group, split[axes["x"]][1], bare)):
            if len(groups[group]) > 3:
                raise GaitgateError(f"two columns hold the same axis of {names[axes['x']]!r}")
            sensors.setdefault(meaning[0], Triple([axes[axis] for axis in "xyz"], meaning[1]))
    if not times or not sensors:
        return None
    # Tables pasted side by side repeat the time column, and the acceleration's is to its left.
    x = next((s.columns[0] for kind, s in sensors.items() if kind is not Sensor.GYROSCOPE), 0)
    time = max((c for c in times if c < x and split[c] == split[times[0]]), default=times[0])
    return Layout(time, _size(split[time][1], _TIME_UNITS), sensors)


def _meaning(group: str, unit: str, bare: Sensor | None) -> tuple[Sensor, float | None] | None:
    sensor = sensor_named(group) if group else bare
    if size := _size(unit, _GYR_UNITS):
        return Sensor.GYROSCOPE, size
    if size := _size(unit, _ACC_UNITS):  # so names in other languages are understood too
        if sensor in (None, Sensor.GYROSCOPE):
            sensor = Sensor.LINEAR if "lin" in group else Sensor.ACCELERATION
        if sensor is Sensor.ACCELERATION and bare in (Sensor.LINEAR, Sensor.GRAVITY):
            sensor = bare  # phyphox heads all of these files "Acceleration"
    elif unit and not group:
        return None  # such as a magnetometer's "X (µT)"
    return (sensor, size) if sensor else None


def _split(column: str) -> tuple[str, str]:
    """The name and the unit, in lower case and without punctuation."""
    column = normalize("NFKC", column[:100]).lower()
    if found := _UNIT.search(column):
        unit = _letters(found[1] or found[2] or "")
        if found[1] is not None or _size(unit, _TIME_UNITS | _ACC_UNITS | _GYR_UNITS):
            return _letters(column[: found.start()]), unit
    return _letters(column), ""


def _letters(text: str) -> str:
    return re.sub(r"[^\w°]|_", "", text)


def _size(unit: str, units: dict[str, float]) -> float | None:
    return next((size for names, size in units.items() if re.fullmatch(names, unit)), None)
