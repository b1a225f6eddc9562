"""The push format of the Sensor Logger app, which names neither its platform nor its units."""

from collections import defaultdict
from typing import Literal

import msgspec
import numpy as np

from gaitgate.edges.motion.frames import MOST_SAMPLES, check_count, checked
from gaitgate.edges.motion.series import EMPTY, G, Series, to_samples
from gaitgate.errors import BadMessage
from gaitgate.recognition.samples import Samples

PAIRING_SECONDS = 5.0  # that acceleration and gravity wait for each other


class Vector(msgspec.Struct, gc=False):
    x: float | None = None
    y: float | None = None
    z: float | None = None


class Reading(msgspec.Struct, gc=False):
    name: str
    time: float | None = None  # nanoseconds
    values: Vector | list[msgspec.Raw] | str | float | None = None


class Assembler:
    """Makes acceleration with gravity out of whichever sensors one phone sends."""

    __slots__ = ("_gravity", "_level", "_linear")

    def __init__(self) -> None:
        self._linear = self._gravity = EMPTY
        self._level = 0.0

    def add(self, readings: list[Reading]) -> Samples:
        sensors: dict[str, list[Reading]] = defaultdict(list)
        for reading in readings:
            sensors[reading.name].append(reading)
        if total := sensors["totalacceleration"]:
            acc, self._linear = _series(total), EMPTY
        elif (raw := sensors["accelerometeruncalibrated"]) and not (
            sensors["accelerometer"] and sensors["gravity"]
        ):
            acc, self._linear = self._in_si(_series(raw)), EMPTY
        else:
            acc = self._pair(_series(sensors["accelerometer"]), _series(sensors["gravity"]))
        return to_samples(acc, _series(sensors["gyroscope"]))

    def _in_si(self, raw: Series) -> Series:
        """iOS sends this sensor in g. One short batch could mislead, so the level is smoothed."""
        share = min(len(raw.t) / 100, 1) if self._level else 1
        self._level += share * (float(raw.magnitudes().mean()) - self._level)
        return checked(Series(raw.t, raw.xyz * G)) if self._level < 3 else raw

    def _pair(self, linear: Series, gravity: Series) -> Series:
        waiting = len(self._linear.t)
        if not waiting and len(linear.t) and np.array_equal(linear.t, gravity.t):
            self._gravity = gravity
            return Series(linear.t, linear.xyz + gravity.xyz)
        heard = np.concatenate([linear.t, gravity.t])
        if not len(heard):
            return EMPTY
        span = heard.min() - PAIRING_SECONDS, heard.max() + PAIRING_SECONDS
        linear = _merge(self._linear, linear, *span)
        self._gravity = _merge(self._gravity, gravity, *span)
        paired = self._gravity.covers(linear.t)
        self._linear = linear.where(~paired)
        if not paired.any():
            if waiting and not len(self._gravity.t) and np.ptp(linear.t) > PAIRING_SECONDS / 2:
                raise BadMessage("no gravity; in Sensor Logger, switch on the Gravity sensor")
            return EMPTY
        t, xyz = linear.where(paired)
        return Series(t, xyz + self._gravity.at(t))


def _merge(old: Series, new: Series, start: float, end: float) -> Series:
    old = old.where((old.t > start) & (old.t < end))
    both = Series(np.concatenate([old.t, new.t]), np.concatenate([old.xyz, new.xyz]))
    return both.ordered().where(slice(-MOST_SAMPLES, None))


def _series(readings: list[Reading]) -> Series:
    if not readings:
        return EMPTY
    check_count(len(readings))
    vectors = [r.values for r in readings if type(r.values) is Vector]
    if len(vectors) < len(readings):
        raise BadMessage("a reading has no x, y and z")
    t = np.array([r.time for r in readings], np.float64) / 1e9  # None becomes NaN
    axes = [v.x for v in vectors], [v.y for v in vectors], [v.z for v in vectors]
    return checked(Series(t, np.array(axes, np.float64).T.copy()))


def encode_sensor_logger(
    samples: Samples, platform: Literal["ios", "android"], message_id: int
) -> bytes:
    """What the app would push with its default settings, for simulators."""
    acc = samples.acc.astype(float) * (-1 if platform == "ios" else 1)
    sizes = np.linalg.norm(acc, axis=1, keepdims=True)
    gravity = G * acc / sizes.clip(1e-9)
    sensors = {"accelerometer": acc - gravity, "gravity": gravity}
    if platform == "android":
        sensors["totalacceleration"] = acc
    if samples.gyr is not None:
        sensors["gyroscope"] = samples.gyr.astype(float)
    payload = [
        {"name": name, "time": round(t * 1e6) * 1000, "values": {"z": z, "y": y, "x": x}}
        for name, values in sensors.items()
        for t, (x, y, z) in zip(samples.t.tolist(), values.tolist(), strict=True)
    ]
    return msgspec.json.encode(
        {"messageId": message_id, "sessionId": "s", "deviceId": "d", "payload": payload}
    )
