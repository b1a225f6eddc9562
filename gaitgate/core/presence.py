"""Which phones are really approaching one gate.

An approach is absence, then a weak signal, then a strong one that lingers. Each step rules
something out: the phone that lives indoors, the one that merely reappears, and the passer-by.
"""

from collections import deque
from dataclasses import dataclass, field
from statistics import median_low

from gaitgate.core.settings import GateRules
from gaitgate.recognition.evidence import Evidence

SMOOTHING_S = 2.1  # holds three sightings of the slowest usual beacon, 1 Hz
SIGHTING_FRESH_S = 2.5
INSIDE_FRESH_S = 6.0  # longer, since forgetting it would favour opening
HEARD_WITHIN_S = 10.0  # some receivers report only every five seconds
INSIDE_MARGIN_DB = 3.0
# A phone heard this soon after a receiver starts to listen may have been there all along.
SETTLE_S = 10.0
RESTING_S = 1.9  # three seconds of evidence in a row


class Level:
    """A running median of RSSI, which a single reflection cannot move."""

    __slots__ = ("_recent", "at", "dbm", "latest")

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque(maxlen=64)
        self.at = self.dbm = self.latest = float("-inf")

    def add(self, rssi: float, now: float) -> None:
        self._recent.append((now, rssi))
        while self._recent[0][0] < now - SMOOTHING_S:
            self._recent.popleft()
        self.at, self.latest = now, rssi
        self.dbm = median_low(rssi for _, rssi in self._recent)


@dataclass(slots=True)
class Track:
    """One phone within earshot of one gate."""

    first_heard: float
    last_heard: float
    arriving: bool
    outside: Level = field(default_factory=Level)
    inside: Level = field(default_factory=Level)
    been_far: bool = False
    near_since: float | None = None
    on_foot: bool | None = None  # whether it came into earshot walking, once that is known
    resting_since: float | None = None
    opened_by_hand: bool = False
    silences: int = 0  # too short for an absence, but it may have been away
    steps: tuple[float, ...] = ()  # only at a gate with a camera

    def note_motion(self, evidence: Evidence | None) -> None:
        if evidence is None or self.on_foot is not None:
            return
        if evidence.walking:
            self.on_foot = True
        elif evidence.resting:
            self.resting_since = self.resting_since or evidence.at
            if evidence.at - self.resting_since >= RESTING_S:
                self.on_foot = False


class Presence:
    def __init__(self, rules: GateRules) -> None:
        self.rules = rules
        self.tracks: dict[str, Track] = {}
        self._listening_since: dict[str, float] = {}

    @property
    def listening(self) -> bool:
        return len(self._listening_since) == (2 if self.rules.inside else 1)

    def deaf_receivers(self) -> list[str]:
        sides = filter(None, (self.rules.outside, self.rules.inside))
        return [receiver for receiver in sides if receiver not in self._listening_since]

    def set_listening(self, receiver: str, listening: bool, now: float) -> None:
        self.forget_absent(now)
        if not listening:
            self._listening_since.pop(receiver, None)
            return
        if receiver not in self._listening_since:
            # Deaf means unknown, never away: absence counts from now.
            for track in self.tracks.values():
                track.last_heard = now
        self._listening_since[receiver] = now

    def forget_absent(self, now: float) -> None:
        self.tracks = {p: t for p, t in self.tracks.items() if not self._absent(t, now)}

    def hear(self, receiver: str, phone: str, rssi: float, now: float) -> Track:
        if receiver not in self._listening_since:
            self.set_listening(receiver, True, now)
        track = self.tracks.get(phone)
        if track is None or self._absent(track, now):
            track = self.tracks[phone] = Track(now, now, arriving=self._settled(now))
        track.last_heard = now
        approach = self.rules.approach
        if receiver == self.rules.inside:
            track.inside.add(rssi, now)
            if track.inside.dbm >= max(approach.enter_dbm, track.outside.dbm + INSIDE_MARGIN_DB):
                track.arriving = False
            return track
        track.silences += now - track.outside.at > HEARD_WITHIN_S
        track.outside.add(rssi, now)
        if track.outside.dbm < approach.leave_dbm:
            track.been_far, track.near_since = True, None
        elif track.outside.dbm >= approach.enter_dbm and track.near_since is None:
            track.near_since = now
            if not track.been_far or now - track.first_heard > approach.arrive_s:
                track.arriving = False
        return track

    def at_gate(self, track: Track, now: float) -> bool:
        """Whether this phone has arrived from outside and is lingering at the gate right now."""
        outside, approach = track.outside, self.rules.approach
        return (
            track.arriving
            and track.near_since is not None
            and outside.at - track.near_since >= approach.dwell_s
            and now - outside.at <= SIGHTING_FRESH_S
            # The median lags, so a passer-by is already leaving when it peaks.
            and min(outside.dbm, outside.latest) >= approach.enter_dbm
            and (now - track.inside.at > INSIDE_FRESH_S or outside.dbm > track.inside.dbm)
        )

    def note_opening_by_hand(self) -> None:
        """Whoever is close may be inside by now, and the gate must not open behind them."""
        for track in self.tracks.values():
            track.opened_by_hand |= track.outside.dbm >= self.rules.approach.leave_dbm

    def _absent(self, track: Track, now: float) -> bool:
        return self.listening and now - track.last_heard >= self.rules.approach.absent_s

    def _settled(self, now: float) -> bool:
        settle_s = min(SETTLE_S, self.rules.approach.absent_s)
        return self.listening and now - max(self._listening_since.values()) >= settle_s
