"""Lifts plain messages out of the broker's stream, many for each system call.

paho spends four system calls and a dozen objects on each. Every other packet is still left to it,
in its turn, and so is whatever looks malformed. See MQTT 3.1.1, sections 2.2 and 3.3.
"""

import io
from collections.abc import Callable

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from gaitgate.edges.mqtt.topics import Message

READ_BYTES = 32_768
_PUBLISH, _RETAINED = 0x30, 0x31  # the first byte, at QoS 0


class ReadAheadClient(Client):
    def __init__(self, deliver: Callable[[Message], None]) -> None:
        super().__init__(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv311)
        self.on_message = lambda _, __, m: deliver(Message(m.topic, bytes(m.payload), m.retain))
        self._deliver = deliver
        self._progress = False
        self.discard_read_ahead()

    def discard_read_ahead(self) -> None:
        self._ahead, self._for_paho = bytearray(), io.BytesIO()

    def read_some(self) -> bool:
        """False once nothing more is waiting."""
        self._progress = False
        self.loop_read()
        return self._progress

    # Private to paho. If it were renamed, reading would be slower and no less right.
    def _sock_recv(self, bufsize: int) -> bytes:
        if data := self._for_paho.read(bufsize):
            return data
        if not (packet := self._deliver_plain_messages()):
            if not (data := super()._sock_recv(READ_BYTES)):
                return data  # the broker has closed the connection
            self._progress = True
            self._ahead += data
            if not (packet := self._deliver_plain_messages()):
                raise BlockingIOError
        self._progress = True
        self._for_paho = io.BytesIO(packet)
        return self._for_paho.read(bufsize)

    def _deliver_plain_messages(self) -> bytearray | None:
        """Stops at a packet that is not all here yet, or at one for paho, which it returns."""
        ahead = self._ahead
        while bounds := _first_packet(ahead):
            body, end = bounds
            kind, packet = ahead[0], ahead[:end]
            del ahead[:end]
            if (kind != _PUBLISH and kind != _RETAINED) or end < body + 2:
                return packet
            payload = body + 2 + (packet[body] << 8 | packet[body + 1])
            if payload > end:
                return packet
            topic = packet[body + 2 : payload].decode(errors="replace")
            self._deliver(Message(topic, bytes(packet[payload:]), kind == _RETAINED))
        return None


def _first_packet(data: bytearray) -> tuple[int, int] | None:
    """Where its body begins and ends, if it is whole. Its length takes up to four bytes."""
    length = shift = 0
    for byte in data[1:6]:
        length |= (byte & 127) << shift
        shift += 7
        if shift > 28:
            return 6, 6  # enough for paho to refuse it
        if byte < 128:
            body = 1 + shift // 7
            return (body, body + length) if body + length <= len(data) else None
    return None
