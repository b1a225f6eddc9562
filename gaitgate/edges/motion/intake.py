"""The one way in for live motion, over MQTT or HTTP. Does no I/O and reads no clock."""

from collections import deque
from math import inf

import msgspec

from gaitgate.core.directory import Phone
from gaitgate.edges.motion import frames
from gaitgate.edges.motion.challenges import Challenges
from gaitgate.edges.motion.sensor_logger import Assembler, Reading
from gaitgate.edges.motion.stream import WAIT, Batch, Stream
from gaitgate.errors import BadMessage
from gaitgate.recognition.samples import Samples

__all__ = ["MOST_BYTES", "Batch", "Intake"]

MOST_BYTES = 1_000_000  # in one message
# For each phone. It may save up BURST_SECONDS of these, to catch up after a stall.
MESSAGES_A_SECOND = 100
BYTES_A_SECOND = 500_000
SAMPLES_A_SECOND = 2000
BURST_SECONDS = 5.0


class _Json(msgspec.Struct, gc=False):
    """Our frame or Sensor Logger's, so that one pass reads either."""

    t: list[float] | None = None
    acc: frames.Triples | None = None
    gyr: frames.Triples | None = None
    payload: list[Reading] | None = None


_decode_json = msgspec.json.Decoder(_Json).decode


class _Sender:
    __slots__ = ("assembler", "paid_until", "stream")

    def __init__(self, name: str) -> None:
        self.stream = Stream(name)
        self.assembler = Assembler()
        self.paid_until = -inf  # when what it has sent would be within the rates


class Intake:
    def __init__(self) -> None:
        self._challenges = Challenges()
        self._senders: dict[str, _Sender] = {}
        self._held: deque[tuple[float, str]] = deque()  # when, and from which phone

    def set_challenge(self, challenge: bytes) -> None:
        """Signed frames must name this challenge or the one before."""
        self._challenges.set(challenge)

    def receive(self, phone: Phone, payload: bytes, now: float) -> Batch | None:
        """The samples that this message releases, if any. `now` is steady seconds."""
        if len(payload) > MOST_BYTES:
            raise BadMessage(f"over {MOST_BYTES:,} bytes in one message", "too_large")
        if phone.key is not None:
            # Before the rates, so that forgeries cannot use up the true phone's allowance.
            payload = self._challenges.open(payload, phone.name, phone.key)
        sender = self._senders.get(phone.name)
        if sender is None:
            sender = self._senders[phone.name] = _Sender(phone.name)
        start = max(sender.paid_until, now)
        if start - now >= BURST_SECONDS:
            raise BadMessage("this phone is sending too fast", "too_fast")
        sender.paid_until = start + max(1 / MESSAGES_A_SECOND, len(payload) / BYTES_A_SECOND)
        samples = _decode(payload, sender.assembler)
        if not (count := len(samples.t)):
            return None
        sender.paid_until = max(sender.paid_until, start + count / SAMPLES_A_SECOND)
        batch = sender.stream.add(samples, now)
        if sender.stream.held:
            self._held.append((now, phone.name))
        return batch

    def flush(self, now: float, most: int | None = None) -> list[Batch]:
        """Gives up on holes that have not filled in time."""
        batches: list[Batch] = []
        while self._held and now - self._held[0][0] >= WAIT and len(batches) != most:
            sender = self._senders.get(self._held.popleft()[1])
            if sender and (batch := sender.stream.release(now)):
                batches.append(batch)
        return batches

    def forget(self, phone_name: str) -> None:
        self._senders.pop(phone_name, None)


def _decode(payload: bytes, assembler: Assembler) -> Samples:
    if payload[:4] == frames.BINARY:
        return frames.decode_binary(payload)
    if payload[:4] == frames.SIGNED:
        raise BadMessage("the frame is signed, but this phone has no key", "forged")
    try:
        message = _decode_json(payload)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadMessage(f"not a motion frame: {error}") from None
    if message.payload is not None:
        return assembler.add(message.payload)
    if message.t is None or message.acc is None:
        raise BadMessage("a JSON frame needs t and acc")
    return frames.from_lists(message.t, message.acc, message.gyr)
