"""Reading a device's payload as one of a few known words."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from gaitgate.errors import BadMessage

MAX_PAYLOAD_BYTES = 16_384


@dataclass(frozen=True)
class Words[Meaning]:
    """What each word on a topic means. None is a known word that tells us nothing."""

    topic: str
    meanings: Mapping[str, Meaning | None]
    path: tuple[str, ...] = ()  # keys that lead to the word, when the payload is a JSON object

    def read(self, payload: bytes) -> Meaning | None:
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise BadMessage(f"{self.topic}: over {MAX_PAYLOAD_BYTES:,} bytes", "too_large")
        word = payload.decode(errors="replace").strip()
        if not word:  # someone cleared the retained message
            return None
        if self.path and word not in self.meanings:
            value = self._follow_path(word)
            if value is None:  # an update about something else
                return None
            word = value if isinstance(value, str) else str(value).lower()
        if word not in self.meanings:
            raise BadMessage(f"{self.topic}: expected one of {', '.join(self.meanings)}")
        return self.meanings[word]

    def _follow_path(self, text: str) -> str | float | None:
        try:
            value = msgspec.json.decode(text)
        except msgspec.DecodeError, RecursionError:
            raise BadMessage(f"{self.topic}: not JSON") from None
        for key in self.path:
            if not isinstance(value, dict):
                raise BadMessage(f"{self.topic}: expected a JSON object that holds '{key}'")
            if (value := value.get(key)) is None:
                return None
        if not isinstance(value, str | int | float):
            raise BadMessage(f"{self.topic}: '{key}' holds more than one value")
        return value
