"""paho makes four system calls for each message. This makes one for all that are waiting."""

import io

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

READ_BYTES = 65_536


class ReadAheadClient(Client):
    def __init__(self) -> None:
        super().__init__(CallbackAPIVersion.VERSION2)
        self._progress = False
        self.discard_read_ahead()

    def discard_read_ahead(self) -> None:
        self._ahead = io.BytesIO()

    def read_some(self) -> bool:
        """False once nothing more is waiting."""
        before, self._progress = self._ahead.tell(), False
        self.loop_read()
        return self._progress or self._ahead.tell() != before

    # Private to paho. If it were renamed, reading would be slower and no less right.
    def _sock_recv(self, bufsize: int) -> bytes:
        if data := self._ahead.read(bufsize):
            return data
        self._ahead = io.BytesIO(super()._sock_recv(max(bufsize, READ_BYTES)))
        self._progress = True
        return self._ahead.read(bufsize)
