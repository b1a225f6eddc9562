"""Locks as their makers describe them, with the ways they go wrong. No I/O.

Nothing here comes from the drivers' tables, so that each side checks the other.
"""

import hmac
import json
import math
from abc import ABC, abstractmethod
from typing import Any, Literal

from gaitgate.core.events import Moment
from gaitgate.edges.files import read_secret
from gaitgate.edges.locks import settings as makes
from gaitgate.edges.mqtt.topics import Message

LockAct = Literal[
    "open_by_hand",
    "lock_by_hand",
    "door_opens",
    "door_closes",
    "jam",  # stuck until moved by hand
    "go_offline",
    "come_online",
    "go_silent",  # moves, but reports only when polled
    "go_deaf",  # ignores commands
    "never_relock",  # neither by its timer nor when told to
]


def _kept(topic: str, text: str) -> Message:
    return Message(topic, text.encode(), retain=True)


def _json(topic: str, value: object, retain: bool = False) -> Message:
    return Message(topic, json.dumps(value).encode(), retain)


def _object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


class SimulatedLock(ABC):
    """The mechanism, which is alike in all. Subclasses give it a maker's words."""

    def __init__(self, gate: str, sensor: makes.DoorSensor | None, open_s: float) -> None:
        self.gate = gate
        self.unlocks = 0
        self.locked = True
        self.door_open = False
        self._sensor = sensor
        self._open_s = open_s
        self._relock_at = math.inf
        self._faults: set[LockAct] = set()

    @abstractmethod
    def subscriptions(self) -> list[str]: ...

    @abstractmethod
    def _presence(self, online: bool) -> list[Message]:
        """When offline, the first message is the will."""

    @abstractmethod
    def _report(self) -> list[Message]: ...

    @abstractmethod
    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]: ...

    def _own_door_report(self) -> list[Message]:
        return []

    def boot(self, now: Moment) -> list[Message]:
        return self._presence(True) + self._report() + self._door_report()

    def will(self) -> Message | None:
        return next(iter(self._presence(False)), None)

    def receive(self, message: Message, now: Moment) -> list[Message]:
        if self._faults & {"go_offline", "go_deaf"} or message.topic not in self.subscriptions():
            return []
        return self._obey(message, message.payload.decode(errors="replace"), now)

    def tick(self, now: Moment) -> list[Message]:
        return self._lock() if now.steady >= self._relock_at else []

    def act(self, what: LockAct, now: Moment) -> list[Message]:
        match what:
            case "open_by_hand" | "lock_by_hand":
                self._faults.discard("jam")
                self._relock_at = math.inf
                return self._move(locked=what == "lock_by_hand")
            case "door_opens" | "door_closes":
                self.door_open = what == "door_opens"
                return [] if "go_offline" in self._faults else self._door_report()
            case "come_online":
                self._faults.discard("go_offline")
                return self.boot(now)
        self._faults.add(what)
        if what == "go_offline":
            return self._presence(False)[:1]  # as the broker would send it
        return self._unasked(self._report()) if what == "jam" else []

    def _unlock(self, now: Moment, for_s: float = math.inf) -> list[Message]:
        self.unlocks += 1
        self._relock_at = now.steady + for_s
        return self._move(locked=False)

    def _lock(self) -> list[Message]:
        self._relock_at = math.inf
        return [] if "never_relock" in self._faults else self._move(locked=True)

    def _move(self, locked: bool) -> list[Message]:
        if "jam" not in self._faults:
            self.locked = locked
        return self._unasked(self._report())

    def _unasked(self, messages: list[Message]) -> list[Message]:
        return [] if self._faults & {"go_offline", "go_silent"} else messages

    def _word(self, locked: str, unlocked: str, jammed: str | None = None) -> str:
        """A relay has no word for a jam: it just fails to switch."""
        if jammed and "jam" in self._faults:
            return jammed
        return locked if self.locked else unlocked

    def _door_report(self) -> list[Message]:
        if not (sensor := self._sensor):
            return self._own_door_report()
        word = sensor.open if self.door_open else sensor.closed
        if not sensor.field:
            return [_kept(sensor.topic, word)]
        value: object = {"true": True, "false": False}.get(word, word)
        for key in reversed(sensor.field.split(".")):
            value = {key: value}
        return [_json(sensor.topic, value)]


class _Device[Make: makes.LockSettings](SimulatedLock):
    def __init__(self, gate: str, settings: Make, open_s: float) -> None:
        super().__init__(gate, settings.door_sensor, open_s)
        self._is = settings


class _GenericLock(_Device[makes.GenericSettings]):
    """The reference for firmware: see the protocol in docs/locks.md."""

    FURTHEST_DEADLINE_MS = 10_000  # or a lock whose clock is behind would obey old commands

    def __init__(self, gate: str, settings: makes.GenericSettings, open_s: float) -> None:
        super().__init__(gate, settings, open_s)
        self._key = read_secret(settings.key_file).encode()
        self._obeyed: dict[str, int] = {}  # id: deadline

    def subscriptions(self) -> list[str]:
        return [f"gaitgate/lock/{self.gate}/command"]

    def _presence(self, online: bool) -> list[Message]:
        return [_kept(f"gaitgate/lock/{self.gate}/status", "online" if online else "offline")]

    def _report(self) -> list[Message]:
        word = self._word("locked", "unlocked", "jammed")
        return [_kept(f"gaitgate/lock/{self.gate}/state", word)]

    def _own_door_report(self) -> list[Message]:
        return [_kept(f"gaitgate/lock/{self.gate}/door", "open" if self.door_open else "closed")]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        match {} if message.retain else _object(text):
            case {"action": "report"}:
                return self._report()
            case {
                "action": "unlock" | "lock" as action,
                "id": str(name),
                "deadline_ms": int(deadline),
                "open_ms": int(open_ms),
                "signature": str(signature),
            } if (name + signature).isascii():
                signed = f"gaitgate-lock-1|{self.gate}|{action}|{name}|{deadline}|{open_ms}"
                expected = hmac.new(self._key, signed.encode(), "sha256").hexdigest()
                if hmac.compare_digest(signature, expected) and self._is_new(name, deadline, now):
                    return self._unlock(now, open_ms / 1000) if action == "unlock" else self._lock()
        return []

    def _is_new(self, name: str, deadline: int, now: Moment) -> bool:
        now_ms = now.wall * 1000
        self._obeyed = {old: until for old, until in self._obeyed.items() if until >= now_ms}
        if name in self._obeyed or not now_ms <= deadline <= now_ms + self.FURTHEST_DEADLINE_MS:
            return False
        self._obeyed[name] = deadline
        return True


class _MqttLock(_Device[makes.MqttSettings]):
    """A motor bolt with no timer of its own."""

    def subscriptions(self) -> list[str]:
        return [self._is.command_topic]

    def _presence(self, online: bool) -> list[Message]:
        word = self._is.payload_available if online else self._is.payload_not_available
        return [_kept(self._is.availability_topic, word)] if self._is.availability_topic else []

    def _report(self) -> list[Message]:
        word = self._word(self._is.state_locked, self._is.state_unlocked, self._is.state_jammed)
        return [_kept(self._is.state_topic, word)]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        if text == self._is.payload_unlock:
            moving = self._unasked([_kept(self._is.state_topic, self._is.state_unlocking)])
            return moving + self._unlock(now)
        return self._lock() if text == self._is.payload_lock else []


class _Esphome(_Device[makes.EsphomeSettings]):
    """With an automation that closes it after the open time."""

    def _topic(self, leaf: str) -> str:
        return "/".join((self._is.node, self._is.component, self._is.object_id, leaf))

    def subscriptions(self) -> list[str]:
        return [self._topic("command")]

    def _presence(self, online: bool) -> list[Message]:
        return [_kept(f"{self._is.node}/status", "online" if online else "offline")]

    def _report(self) -> list[Message]:
        if self._is.component == "switch":
            return [_kept(self._topic("state"), self._word("OFF", "ON"))]
        return [_kept(self._topic("state"), self._word("LOCKED", "UNLOCKED", "JAMMED"))]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        was = self._report()
        match self._is.component, text:
            case ("lock", "UNLOCK") | ("switch", "ON"):
                said = self._unlock(now, self._open_s)
            case ("lock", "LOCK") | ("switch", "OFF"):
                said = self._lock()
            case _:
                return []
        return [] if said == was else said  # it publishes only changes


class _Zigbee2Mqtt(_Device[makes.Zigbee2MqttSettings]):
    """The bridge, and a model without auto_relock_time."""

    def _topic(self, *leaves: str) -> str:
        return "/".join((self._is.base_topic, self._is.name, *leaves))

    def subscriptions(self) -> list[str]:
        return [self._topic("set"), self._topic("get")]

    def _presence(self, online: bool) -> list[Message]:
        state = {"state": "online" if online else "offline"}
        topics = f"{self._is.base_topic}/bridge/state", self._topic("availability")
        return [_json(topic, state, retain=True) for topic in topics]

    def _report(self) -> list[Message]:
        bolt = self._word("locked", "unlocked", "not_fully_locked")
        state = "LOCK" if bolt == "locked" else "UNLOCK"
        return [_json(self._topic(), {"battery": 80, "lock_state": bolt, "state": state})]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        state = _object(text).get("state")
        if message.topic.endswith("/get"):
            return [] if state is None else self._report()
        if state == "UNLOCK":
            return self._unlock(now)
        return self._lock() if state == "LOCK" else []


class _Nuki(_Device[makes.NukiSettings]):
    """With Auto Lock on."""

    SHORTEST_AUTO_LOCK_S = 30

    def _topic(self, leaf: str) -> str:
        return f"nuki/{self._is.id}/{leaf}"

    def subscriptions(self) -> list[str]:
        return [self._topic("lockAction")]

    def _presence(self, online: bool) -> list[Message]:
        return [_kept(self._topic("connected"), json.dumps(online))]

    def _report(self) -> list[Message]:
        return [_kept(self._topic("state"), self._word("1", "3", "254"))]

    def _own_door_report(self) -> list[Message]:
        return [_kept(self._topic("doorsensorState"), "3" if self.door_open else "2")]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        if not (moving := {"1": "2", "2": "4", "3": "7"}.get(text)):
            return []
        event = Message(self._topic("lockActionEvent"), f"{text},172,0,0,0".encode())
        said = self._unasked([event, _kept(self._topic("state"), moving)])
        if text == "2":
            said += self._lock()
        else:
            said += self._unlock(now, max(self._open_s, self.SHORTEST_AUTO_LOCK_S))
        if text == "3" and not self.locked:
            said += self.act("door_opens", now)  # with the latch pulled, it swings
        return said + self._unasked([Message(self._topic("commandResponse"), b"0")])


class _ShellyGen1(_Device[makes.ShellyGen1Settings]):
    """With auto_off set to the open time."""

    def subscriptions(self) -> list[str]:
        base = f"shellies/{self._is.id}"
        return [f"{base}/relay/{self._is.channel}/command", f"{base}/command"]

    def _presence(self, online: bool) -> list[Message]:
        return [Message(f"shellies/{self._is.id}/online", json.dumps(online).encode())]

    def _report(self) -> list[Message]:
        topic = f"shellies/{self._is.id}/relay/{self._is.channel}"
        return [Message(topic, self._word("off", "on").encode())]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        if message.topic == f"shellies/{self._is.id}/command":
            return self._report() if text == "update" else []
        if text == "on":
            return self._unlock(now, self._open_s)
        return self._lock() if text == "off" else []


class _ShellyGen2(_Device[makes.ShellyGen2Settings]):
    """As it leaves the factory: RPC notifications on, status topics off."""

    def subscriptions(self) -> list[str]:
        return [f"{self._is.prefix}/rpc"]

    def _presence(self, online: bool) -> list[Message]:
        return [_kept(f"{self._is.prefix}/online", json.dumps(online))]

    def _status(self) -> dict[str, object]:
        return {"id": self._is.channel, "output": not self.locked, "source": "MQTT"}

    def _report(self) -> list[Message]:
        params = {f"switch:{self._is.channel}": self._status()}
        notice = {"src": self._is.prefix, "method": "NotifyStatus", "params": params}
        return [_json(f"{self._is.prefix}/events/rpc", notice)]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        call, was_on = _object(text), not self.locked
        match call:
            case {"src": str(source), "params": {"id": self._is.channel} as params}:
                reply = {"id": call.get("id"), "src": self._is.prefix, "dst": source}
            case _:
                return []
        if call.get("method") == "Switch.GetStatus":
            return [_json(f"{source}/rpc", reply | {"result": self._status()})]
        if call.get("method") != "Switch.Set" or "on" not in params:
            return []
        timer_s = params.get("toggle_after", math.inf)
        said = self._unlock(now, timer_s) if params["on"] else self._lock()
        answer = _json(f"{source}/rpc", reply | {"result": {"was_on": was_on}})
        return [answer] if was_on == params["on"] else [answer, *said]


class _Tasmota(_Device[makes.TasmotaSettings]):
    """With PulseTime set to the open time."""

    def subscriptions(self) -> list[str]:
        indexes = ("", "1") if self._is.relay == 1 else (str(self._is.relay),)
        return [f"cmnd/{self._is.topic}/POWER{index}" for index in indexes]

    def _presence(self, online: bool) -> list[Message]:
        return [_kept(f"tele/{self._is.topic}/LWT", "Online" if online else "Offline")]

    def _report(self) -> list[Message]:
        name = "POWER" if self._is.relay == 1 else f"POWER{self._is.relay}"
        word = self._word("OFF", "ON")
        return [
            _json(f"stat/{self._is.topic}/RESULT", {name: word}),
            Message(f"stat/{self._is.topic}/{name}", word.encode()),
        ]

    def _obey(self, message: Message, text: str, now: Moment) -> list[Message]:
        if text.upper() in ("ON", "1"):
            return self._unlock(now, self._open_s)
        return self._lock() if text.upper() in ("OFF", "0") else self._report()


_DEVICES: dict[str, type[_Device[Any]]] = {
    "generic": _GenericLock,
    "mqtt": _MqttLock,
    "esphome": _Esphome,
    "zigbee2mqtt": _Zigbee2Mqtt,
    "nuki": _Nuki,
    "shelly-gen1": _ShellyGen1,
    "shelly-gen2": _ShellyGen2,
    "tasmota": _Tasmota,
}


def make_simulated_lock(gate: str, settings: makes.LockSettings, open_s: float) -> SimulatedLock:
    return _DEVICES[settings.type](gate, settings, open_s)
