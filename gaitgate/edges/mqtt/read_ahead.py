"""paho makes four system calls for each message. This makes one for all that are waiting."""

import io
import ssl

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

READ_BYTES = 65_536


class ReadAheadClient(Client):
    def __init__(self) -> None:
        super().__init__(CallbackAPIVersion.VERSION2)
        self.discard_read_ahead()

    def discard_read_ahead(self) -> None:
        self._ahead, self._ahead_size = io.BytesIO(), 0

    def holds_more(self) -> bool:
        if self._ahead.tell() < self._ahead_size:
            return True
        sock = self.socket()
        return isinstance(sock, ssl.SSLSocket) and sock.pending() > 0

    # Private to paho. If it were renamed, reading would be slower and no less right.
    def _sock_recv(self, bufsize: int) -> bytes:
        if data := self._ahead.read(bufsize):
            return data
        data = super()._sock_recv(max(bufsize, READ_BYTES))
        self._ahead, self._ahead_size = io.BytesIO(data), len(data)
        return self._ahead.read(bufsize)
