"""One interface to every lock. Messages in, messages out; the core does the supervising."""

import hmac
import math

import msgspec

from gaitgate.core.actions import UNLOCK_DEADLINE_S, Alert, AlertKind, Decision
from gaitgate.core.events import DoorReport, LockLink, LockReport, LockState, Moment
from gaitgate.core.settings import DoorRules
from gaitgate.edges.files import read_secret
from gaitgate.edges.locks.dialects import Dialect, dialect_of
from gaitgate.edges.locks.settings import GenericSettings, LockSettings, Zigbee2MqttSettings
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import GaitgateError

SHORTEST_KEY = 16
CACHE_REPLAY_S = 10  # Zigbee2MQTT sends its cache within this time of coming online

Heard = LockReport | LockLink | DoorReport | Alert


class Lock:
    def __init__(self, gate: str, dialect: Dialect) -> None:
        self.gate = gate
        self._dialect = dialect
        self._links: dict[str, bool] = {}
        self._door_open: bool | None = None

    def subscriptions(self) -> list[str]:
        """Exact topics. Locks on one bridge, or on one relay board, share some."""
        return self._dialect.subscriptions()

    @property
    def command_topic(self) -> str:
        return self._dialect.command

    def take_over_from(self, old: Lock) -> None:
        """Or the next word from a bridge would make a lock that is offline behind it seem well."""
        topics = self.subscriptions()
        self._links = {topic: online for topic, online in old._links.items() if topic in topics}

    def unlock(self, decision: Decision) -> Message:
        return Message(self._dialect.command, self._dialect.unlock)

    def relock(self, now: Moment) -> Message:
        return Message(self._dialect.command, self._dialect.relock)

    def poll(self) -> Message | None:
        return self._dialect.poll

    def decode(self, message: Message, now: Moment) -> list[Heard]:
        dialect, topic, payload = self._dialect, message.topic, message.payload
        if topic == dialect.command or topic in dialect.also_obeys:
            return [self._retained_command(topic, now)] if message.retain and payload else []
        # Read everything first, so that a bad message changes nothing.
        states = [words.read(payload) for words in dialect.states if words.topic == topic]
        links = [words.read(payload) for words in dialect.links if words.topic == topic]
        doors = [words.read(payload) for words in dialect.doors if words.topic == topic]
        return [
            *(self._link(online, message, now) for online in links if online is not None),
            *(self._state(state, message, now) for state in states if state is not None),
            *(self._door(is_open, message) for is_open in doors if is_open is not None),
        ]

    def _state(self, state: LockState, message: Message, now: Moment) -> LockReport:
        return LockReport(self.gate, state, fresh=not message.retain)

    def _link(self, online: bool, message: Message, now: Moment) -> LockLink:
        self._links[message.topic] = online
        return LockLink(self.gate, all(self._links.values()))

    def _door(self, is_open: bool, message: Message) -> DoorReport:
        # Sensors repeat their last word with every battery report.
        changed, self._door_open = is_open != self._door_open, is_open
        return DoorReport(self.gate, is_open, fresh=changed and not message.retain)

    def _retained_command(self, topic: str, now: Moment) -> Alert:
        advice = (
            f"The broker holds a retained command on {topic}, which the lock may obey whenever it "
            "reconnects. Clear it by publishing an empty retained message there."
        )
        return Alert(now, AlertKind.RETAINED_COMMAND, advice, gate=self.gate)


class _SignedLock(Lock):
    """The generic lock. docs/locks.md gives its protocol."""

    def __init__(self, gate: str, dialect: Dialect, key: str, open_s: float) -> None:
        super().__init__(gate, dialect)
        self._key = key.encode()
        self._open_ms = math.ceil(open_s * 1000)

    def unlock(self, decision: Decision) -> Message:
        return self._signed("unlock", decision.id, decision.at, self._open_ms)

    def relock(self, now: Moment) -> Message:
        return self._signed("lock", f"lock-{int(now.wall * 1000)}", now, 0)

    def _signed(self, action: str, command_id: str, at: Moment, open_ms: int) -> Message:
        deadline_ms = int((at.wall + UNLOCK_DEADLINE_S) * 1000)
        text = f"gaitgate-lock-1|{self.gate}|{action}|{command_id}|{deadline_ms}|{open_ms}"
        command = {
            "action": action,
            "id": command_id,
            "deadline_ms": deadline_ms,
            "open_ms": open_ms,
            "signature": hmac.digest(self._key, text.encode(), "sha256").hex(),
        }
        return Message(self._dialect.command, msgspec.json.encode(command))


class _Zigbee2MqttLock(Lock):
    """The bridge adds its cached state to every message, and sends it unasked when it starts.

    So a state is fresh only if it is a change, or the answer to a question of ours.
    """

    def __init__(self, gate: str, dialect: Dialect) -> None:
        super().__init__(gate, dialect)
        self._last: LockState | None = None
        self._asked = False
        self._cache_due_by = -math.inf

    def unlock(self, decision: Decision) -> Message:
        # With no earlier state to compare, the answer could never look like a change.
        self._asked = self._last is None
        return super().unlock(decision)

    def poll(self) -> Message | None:
        self._asked = True
        return super().poll()

    def _link(self, online: bool, message: Message, now: Moment) -> LockLink:
        if not message.retain and message.topic.endswith("/bridge/state"):
            self._asked = False
            self._cache_due_by = now.steady + CACHE_REPLAY_S
        return super()._link(online, message, now)

    def _state(self, state: LockState, message: Message, now: Moment) -> LockReport:
        changed, self._last = self._last not in (None, state), state
        if message.retain:
            fresh = False
        elif now.steady <= self._cache_due_by:
            fresh, self._cache_due_by = False, -math.inf
        else:
            fresh, self._asked = changed or self._asked, False
        return LockReport(self.gate, state, fresh)


def make_lock(gate: str, settings: LockSettings, door: DoorRules) -> Lock:
    dialect = dialect_of(gate, settings, door.open_s)
    if isinstance(settings, GenericSettings):
        key = read_secret(settings.key_file)
        if len(key) < SHORTEST_KEY:
            raise GaitgateError(
                f"{settings.key_file}: a lock's key needs at least {SHORTEST_KEY} characters; "
                "make one with `openssl rand -hex 32`"
            )
        return _SignedLock(gate, dialect, key, door.open_s)
    if isinstance(settings, Zigbee2MqttSettings):
        return _Zigbee2MqttLock(gate, dialect)
    return Lock(gate, dialect)


def lock_topics(gate: str, settings: LockSettings) -> tuple[list[str], list[str]]:
    """The filters that the device's own login reads and writes, its door sensor included."""
    dialect = dialect_of(gate, settings, DoorRules().open_s)
    return (
        [*dialect.command_topics(), *dialect.device_reads],
        [*dialect.report_topics(), *dialect.device_writes],
    )


def daemon_topics(gate: str, settings: LockSettings) -> tuple[list[str], list[str]]:
    """The topics that the daemon reads and writes to work this lock."""
    dialect = dialect_of(gate, settings, DoorRules().open_s)
    return dialect.subscriptions(), dialect.command_topics()
