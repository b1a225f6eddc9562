"""Our own payloads: JSON, binary, and the signed envelope around either. See docs/mqtt.md."""

import hmac
import struct
from itertools import chain

import msgspec
import numpy as np

from gaitgate.edges.motion.series import (
    EMPTY,
    LARGEST_TIME,
    LARGEST_VALUE,
    Series,
    rising,
    to_samples,
)
from gaitgate.errors import BadMessage, GaitgateError
from gaitgate.recognition.samples import Samples

MOST_SAMPLES = 6000  # in one message: a minute at 100 Hz

BINARY = b"GGB1"
SIGNED = b"GGS1"
HEADER = struct.Struct("<4sHHd")  # BINARY, axes (3 or 6), samples, first time
ENVELOPE = struct.Struct("<4s8sQ")  # SIGNED, challenge, counter
SIGNATURE_BYTES = 32

# As arrays, which numpy multiplies by sooner than it does by scalars.
_MICROSECOND = np.array(1e-6)
_ACC_STEP = np.array(0.005, np.float32)  # m/s², so ±16 g fits
_GYR_STEP = np.array(0.001, np.float32)  # rad/s
_U32, _I16 = np.dtype("<u4"), np.dtype("<i2")

Triples = list[tuple[float, float, float]]


def encode_json(samples: Samples) -> bytes:
    frame = {"t": samples.t.round(6), "acc": samples.acc.astype(float).round(4)}
    if samples.gyr is not None:
        frame["gyr"] = samples.gyr.astype(float).round(4)
    return msgspec.json.encode({key: values.tolist() for key, values in frame.items()})


def encode_binary(samples: Samples) -> bytes:
    if not 0 < len(samples) <= MOST_SAMPLES or samples.t[-1] - samples.t[0] > 3600:
        raise GaitgateError(f"A frame holds 1 to {MOST_SAMPLES} samples, within one hour.")
    counts = [samples.acc / _ACC_STEP]
    if samples.gyr is not None:
        counts.append(samples.gyr / _GYR_STEP)
    header = HEADER.pack(BINARY, 3 * len(counts), len(samples), samples.t[0])
    micros = ((samples.t - samples.t[0]) * 1e6).round().astype(_U32)
    values = np.concatenate(counts).round().clip(-32767, 32767).astype(_I16)
    return b"".join([header, micros.tobytes(), values.tobytes()])


def sign(frame: bytes, phone: str, key: bytes, challenge: bytes, counter: int) -> bytes:
    body = ENVELOPE.pack(SIGNED, challenge, counter) + frame
    return body + signature(body, phone, key)


def signature(body: bytes, phone: str, key: bytes) -> bytes:
    return hmac.digest(key, phone.encode() + b"\0" + body, "sha256")


def decode_binary(frame: bytes) -> Samples:
    if len(frame) < HEADER.size:
        raise BadMessage("the binary frame is cut short")
    _, axes, count, start = HEADER.unpack_from(frame)
    check_count(count)
    if axes not in (3, 6) or len(frame) != HEADER.size + count * (4 + 2 * axes):
        raise BadMessage("the binary frame's length does not match its header")
    if not abs(start) <= LARGEST_TIME:
        raise BadMessage("the frame's time is absurd; send seconds")
    t = np.frombuffer(frame, _U32, count, HEADER.size).astype(np.float64)
    t *= _MICROSECOND
    t += start
    if not rising(t):
        raise BadMessage("the binary frame's times do not rise")
    counts = np.ndarray((count * axes // 3, 3), _I16, frame, HEADER.size + 4 * count)
    values = counts.astype(np.float32)
    if axes == 3:
        values *= _ACC_STEP
        return Samples(t, values)
    return Samples(t, values[:count] * _ACC_STEP, values[count:] * _GYR_STEP)


def from_lists(t: list[float], acc: Triples, gyr: Triples | None) -> Samples:
    """The fields of a JSON frame."""
    check_count(len(t))
    if len(acc) != len(t) or (gyr is not None and len(gyr) != len(t)):
        raise BadMessage("t, acc and gyr must be equally long")
    times = np.array(t)

    def series(rows: Triples) -> Series:
        values = np.fromiter(chain.from_iterable(rows), np.float64, 3 * len(rows))
        return checked(Series(times, values.reshape(-1, 3)))

    return to_samples(series(acc), series(gyr) if gyr else EMPTY)


def check_count(count: int) -> None:
    if count > MOST_SAMPLES:
        raise BadMessage(f"over {MOST_SAMPLES} samples in one message", "too_large")


def checked(series: Series) -> Series:
    """In order of time; refused whole if anything in it is missing or absurd."""
    if not np.abs(series.t).max(initial=0) <= LARGEST_TIME:
        raise BadMessage("a time is missing or absurd; check its unit")
    if not np.abs(series.xyz).max(initial=0) <= LARGEST_VALUE:
        raise BadMessage("a value is missing or absurd; send m/s² and rad/s")
    return series.ordered()
