"""Everything outside the daemon: phones, receivers, locks and an onlooker. No I/O."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gaitgate.core.events import Moment
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message
from gaitgate.recognition.samples import Samples

from .locks import make_simulated_lock
from .outcomes import Happening, failures
from .receivers import encode_sighting, encode_status
from .scenario import LockEvent, ReceiverEvent, Scenario
from .script import Cue, Frame, Heard, script
from .site import Site

ONLOOKER = "viewer.simulator"
AFTERMATH_S = 2.0  # for the last messages to land


class Post(NamedTuple):
    login: str
    message: Message


class World:
    def __init__(
        self,
        scenario: Scenario,
        site: Site,
        tell: Callable[[Happening], None] = lambda happening: None,
    ) -> None:
        self.happenings: list[Happening] = []
        self.locks = {
            name: make_simulated_lock(name, gate.lock, gate.door.open_s)
            for name, gate in site.config.gates.items()
        }
        self.challenge = bytes(8)
        self._scenario = scenario
        self._site = site
        self._tell = tell
        self._offline: set[str] = set()
        self._start = Moment(0, 0)
        self.rewind()

    def rewind(self) -> None:
        """Ready to play the scenario from its start. The locks stay as they are."""
        self._cues = script(self._scenario)
        self._next = next(self._cues, None)
        self._last_at = 0.0
        self.happenings.clear()

    def subscriptions(self) -> dict[str, list[str]]:
        """Every login that the world uses, and what each listens to."""
        return {
            ONLOOKER: [topics.STATUS, topics.ALERT, topics.verdict("+")],
            **{name: [topics.CHALLENGE] for name in self._site.phones},
            **{f"receiver.{name}": [] for name in self._site.config.receivers},
            **{f"lock.{name}": lock.subscriptions() for name, lock in self.locks.items()},
        }

    def begin(self, now: Moment) -> Iterator[Post]:
        self._start = now
        for name, receiver in self._site.config.receivers.items():
            yield Post(f"receiver.{name}", encode_status(name, receiver, online=True))
        for name, lock in self.locks.items():
            yield from (Post(f"lock.{name}", message) for message in lock.boot(now))

    @property
    def next_cue(self) -> float:
        """In steady time."""
        return self._start.steady + self._next.at if self._next else math.inf

    def elapsed(self, now: Moment) -> float:
        """Zero until it begins."""
        return now.steady - self._start.steady if self._start.steady else 0

    def over(self, now: Moment) -> bool:
        end = max(self._last_at + AFTERMATH_S, self._scenario.until)
        return self._next is None and now.steady - self._start.steady >= end

    def advance(self, now: Moment) -> Iterator[Post]:
        while self._next and self.next_cue <= now.steady:
            cue, self._next = self._next, next(self._cues, None)
            self._last_at = cue.at
            yield from self._play(cue, now)
        for name, lock in self.locks.items():
            yield from (Post(f"lock.{name}", message) for message in lock.tick(now))

    def receive(self, login: str, message: Message, now: Moment) -> list[Post]:
        if login.startswith("lock."):
            replies = self.locks[login.removeprefix("lock.")].receive(message, now)
            return [Post(login, reply) for reply in replies]
        if message.topic == topics.CHALLENGE:
            self.challenge = bytes.fromhex(message.payload.decode())
        elif message.topic != topics.STATUS:
            happening = Happening.heard(message.payload, now.steady - self._start.steady)
            self.happenings.append(happening)
            self._tell(happening)
        return []

    def failures(self) -> list[str]:
        return failures(self._scenario, self.happenings, self.locks)

    def _play(self, cue: Cue, now: Moment) -> Iterator[Post]:
        receivers = self._site.config.receivers
        match cue:
            case Frame(_, name, samples):
                dated = Samples(samples.t + self._start.wall, samples.acc, samples.gyr)
                yield Post(name, self._site.phones[name].message(dated, self.challenge))
            case Heard(_, name, receiver, rssi) if receiver not in self._offline:
                beacon = self._site.phones[name].beacon
                sighting = encode_sighting(receiver, receivers[receiver], beacon, rssi)
                yield Post(f"receiver.{receiver}", sighting)
            case ReceiverEvent(receiver=receiver, online=online):
                (self._offline.discard if online else self._offline.add)(receiver)
                status = encode_status(receiver, receivers[receiver], online)
                yield Post(f"receiver.{receiver}", status)
            case LockEvent(gate=gate, does=does):
                yield from (Post(f"lock.{gate}", m) for m in self.locks[gate].act(does, now))
