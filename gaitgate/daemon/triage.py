"""Which phones the broker should send us. No I/O.

Each phone has a subscription of its own, so that one we cannot afford costs us nothing at all.
"""

from zlib import crc32

from gaitgate.edges.mqtt import topics

NEAR_FOR_S = 20.0  # after its last sighting on the way to a gate
FLOOD_DROPS = 200  # in one second; a message counts once, and once more for each FLOOD_BYTES
FLOOD_BYTES = 5000
MUTE_S = 10.0
# An overload shows in messages that wait longer than this at the broker, where sightings wait too,
BEHIND_S = 0.5
LONGEST_WAIT_S = 1.5  # or in motion that waits this long to be scored, and would soon be stale
FEWEST_TO_SHED = 100  # with fewer phones streaming, they are not the cause
SHED_EVERY_S = 1.0
RECOVER_EVERY_S = 5.0
RECOVERY = 1.25
LEAST_SHARE = 0.01


class Triage:
    def __init__(self) -> None:
        self.changed = True  # since `subscriptions` was last asked for
        self.near: dict[str, float] = {}
        self.behind = False  # then only the phones in `near` are worth any time
        self.shed = 0
        self._share = 1.0  # of the phones that are near no gate
        self._share_set = float("-inf")
        self._phones: dict[str, tuple[str, float]] = {}  # topic, and place in the queue from 0 to 1
        self._drops: dict[str, int] = {}
        self._muted: dict[str, float] = {}
        self._swept = 0.0

    def add(self, phone: str) -> None:
        if phone not in self._phones:
            self._phones[phone] = topics.motion(phone), crc32(phone.encode()) / 2**32
            self.changed = True

    def remove(self, phone: str) -> None:
        self.changed |= self._phones.pop(phone, None) is not None

    def subscriptions(self) -> list[str]:
        wanted = [
            topic
            for phone, (topic, place) in self._phones.items()
            if (place < self._share or phone in self.near) and phone not in self._muted
        ]
        self.changed, self.shed = False, len(self._phones) - len(wanted)
        return wanted

    def note_near(self, phone: str, now: float) -> None:
        self.changed |= self._share < 1 and phone not in self.near
        self.near[phone] = now

    def note_drop(self, phone: str, size: int, now: float) -> None:
        self._drops[phone] = drops = self._drops.get(phone, 0) + 1 + size // FLOOD_BYTES
        if drops > FLOOD_DROPS and phone not in self._muted:
            self._muted[phone], self.changed = now, True

    def note_delay(self, delay_s: float, streaming: int, now: float, waited_s: float = 0) -> None:
        """Halve the load while behind, and take it back slowly."""
        since = now - self._share_set
        late = delay_s > BEHIND_S or waited_s > LONGEST_WAIT_S
        self.behind = late and streaming >= FEWEST_TO_SHED
        if self.behind:
            if since < SHED_EVERY_S:
                return
            self._share = max(self._share / 2, LEAST_SHARE)
        elif self._share < 1 and since >= RECOVER_EVERY_S:
            self._share = min(self._share * RECOVERY, 1)
        else:
            return
        self._share_set, self.changed = now, True

    def sweep(self, now: float) -> None:
        if now - self._swept < 1:
            return
        self._swept = now
        self._drops.clear()
        near = {phone: at for phone, at in self.near.items() if now - at < NEAR_FOR_S}
        muted = {phone: at for phone, at in self._muted.items() if now - at < MUTE_S}
        self.changed |= muted != self._muted or (self._share < 1 and len(near) < len(self.near))
        self.near, self._muted = near, muted
