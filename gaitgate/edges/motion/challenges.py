"""Opens signed envelopes, each once, and only while their challenge is recent."""

from hmac import compare_digest

from gaitgate.edges.motion.frames import ENVELOPE, SIGNATURE_BYTES, SIGNED, signature
from gaitgate.errors import BadMessage

WINDOW = 1024  # counters below the highest that may still arrive
_WINDOW_BITS = (1 << WINDOW) - 1


class Challenges:
    def __init__(self) -> None:
        # By challenge and phone: the highest counter, and a bit for each one seen below it.
        self._seen: dict[bytes, dict[str, tuple[int, int]]] = {}

    def set(self, challenge: bytes) -> None:
        if challenge not in self._seen:
            self._seen = dict([*self._seen.items()][-1:]) | {challenge: {}}

    def open(self, payload: bytes, phone: str, key: bytes) -> bytes:
        """The frame inside."""
        if payload[:4] != SIGNED or len(payload) < ENVELOPE.size + SIGNATURE_BYTES:
            advice = "for a stock app, run `gaitgate phone renew PHONE --stock-app`"
            raise BadMessage(f"this phone's frames must be signed; {advice}", "forged")
        body = payload[:-SIGNATURE_BYTES]
        if not compare_digest(signature(body, phone, key), payload[-SIGNATURE_BYTES:]):
            raise BadMessage("the signature is wrong", "forged")
        _, challenge, counter = ENVELOPE.unpack_from(body)
        seen = self._seen.get(challenge)
        if seen is None:
            raise BadMessage("signed for a challenge that has expired", "stale")
        highest, bits = seen.get(phone, (0, 0))
        behind = highest - counter
        if behind < 0:
            seen[phone] = counter, (bits << min(-behind, WINDOW) | 1) & _WINDOW_BITS
        elif behind >= WINDOW or bits >> behind & 1:
            raise BadMessage("this counter has been used", "replayed")
        else:
            seen[phone] = highest, bits | 1 << behind
        return body[ENVELOPE.size :]
