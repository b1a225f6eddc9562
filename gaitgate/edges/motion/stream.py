"""Puts one phone's messages in order, drops doubles, and notices when its clock jumps."""

from bisect import insort
from dataclasses import dataclass
from math import inf

from gaitgate.edges.motion.clock import Pace, PhoneClock
from gaitgate.edges.motion.series import HOLE, join
from gaitgate.recognition.samples import Samples

WAIT = 1.0  # seconds that a hole is given to fill
FAR = 5.0  # seconds; a longer hole is a pause or a jump, and not worth waiting for
REWIND = 1.5  # seconds of old times, at a live pace, that show the clock was set back


@dataclass(slots=True)
class Batch:
    phone: str
    samples: Samples  # on the phone's clock; after all earlier ones, unless `restarted`
    offset: float  # steady time = t + offset
    restarted: bool  # the clock jumped: earlier samples must not be joined to these


class Stream:
    __slots__ = ("_clock", "_newest", "_phone", "_released", "_restarted", "_rewind", "held")

    def __init__(self, phone: str) -> None:
        self._phone = phone
        self._clock = PhoneClock(0, 0, 0)
        self._newest = self._released = -inf
        self._rewind: Pace | None = None
        self._restarted = False
        self.held: list[tuple[float, float, Samples]] = []  # first time, arrival, samples

    def add(self, samples: Samples, now: float) -> Batch | None:
        first, last = samples.t.item(0), samples.t.item(-1)
        if self._jumped(first, last, now):
            self._restarted = self._newest > -inf
            self._clock = PhoneClock(first, last, now)
            self._newest, self._released, self._rewind = last, -inf, None
            self.held.clear()
        elif last > self._newest:
            self._clock.broken |= first - self._newest > WAIT
            self._restarted |= self._clock.observe(last, now)
            self._newest, self._rewind = last, None
        if not self.held and 0 < first - self._released <= HOLE:
            self._released = last
            return self._batch(samples)
        insort(self.held, (first, now, samples), key=lambda piece: piece[0])
        return self.release(now)

    def _jumped(self, first: float, last: float, now: float) -> bool:
        if first - self._newest > FAR:
            return self._newest == -inf or self._clock.lead(first, now) > FAR
        if last > self._released:
            return False
        # Doubles come singly or in a rush. Only a clock set back sends old times at a live pace.
        self._clock.broken = True
        self._rewind = self._rewind or Pace(now - last, now)
        return self._rewind.kept(now - last, now) >= REWIND

    def release(self, now: float) -> Batch | None:
        """Whatever follows on from what went before, or has waited long enough."""
        if not self.held:
            return None
        overdue = max((first for first, at, _ in self.held if now - at >= WAIT), default=-inf)
        pieces = []
        while self.held:
            first, _, samples = self.held[0]
            if HOLE < first - self._released < FAR and first > overdue:
                break
            del self.held[0]
            if samples.t[-1] > self._released:
                pieces.append(samples[samples.t.searchsorted(self._released, "right") :])
                self._released = samples.t.item(-1)
        return self._batch(join(pieces)) if pieces else None

    def _batch(self, samples: Samples) -> Batch:
        restarted, self._restarted = self._restarted, False
        return Batch(self._phone, samples, self._clock.offset, restarted)
