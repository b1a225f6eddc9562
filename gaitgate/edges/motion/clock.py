"""Relates a phone's clock to ours, so that late motion is never taken for fresh.

A message's lag is its arrival minus its last sample's time: the clock offset plus a delay. The
least lag seen is the best estimate. But a backlog also lowers the lag, message after message, so a
fall is believed only once the stream has kept pace with real time. Until then it is dated back.
"""

JITTER = 0.5  # seconds by which the lag of a live stream may vary
SETTLE = 3.0  # seconds of keeping pace that show a stream to be live
SETTLE_LATE = 30.0  # the same for one that fell behind with no break in its times
LEAD = 2.0  # seconds a stream may run ahead unproven: too few to hold a walk
DRIFT = 0.02  # the offset may rise this fast without counting as a jump
BACKDATE = 60.0  # seconds into the past that unproven motion is put


class Pace:
    """How long the lag has stayed the same."""

    __slots__ = ("lag", "since")

    def __init__(self, lag: float, now: float) -> None:
        self.lag, self.since = lag, now

    def kept(self, lag: float, now: float) -> float:
        if abs(lag - self.lag) > JITTER:
            self.lag, self.since = lag, now
        return now - self.since


class PhoneClock:
    __slots__ = ("_floor", "_least", "_pace", "broken")

    def __init__(self, first: float, last: float, now: float) -> None:
        self._least = now - last
        self._floor = now - first - LEAD  # the least offset that needs no proof
        self._pace = Pace(self._least, now)
        self.broken = False  # the times skipped or went back since the stream was last on time

    @property
    def offset(self) -> float:
        return self._least if self._least >= self._floor else self._least - BACKDATE

    def lead(self, t: float, now: float) -> float:
        """How far in the future a sample claims to be."""
        return t + self._least - now

    def observe(self, last: float, now: float) -> bool:
        """Takes the newest time so far. Returns whether the clock proves to have been set back."""
        lag = now - last
        if lag < self._least:
            self._least = lag
        kept = self._pace.kept(lag, now)
        if kept < SETTLE:
            return False
        late = lag - self._least > 2 * JITTER
        if late and not self.broken and kept < SETTLE_LATE:
            return False
        self._least = lag if late else min(lag, self._least + DRIFT * kept)
        self._floor = self._least - LEAD
        self._pace = Pace(lag, now)
        self.broken = False
        return late
