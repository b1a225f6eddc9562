"""Each make of lock, as a table of its topics and payloads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import assert_never

import msgspec

from gaitgate.core.events import LockState
from gaitgate.edges.locks.settings import (
    EsphomeSettings,
    GenericSettings,
    LockSettings,
    MqttSettings,
    NukiSettings,
    ShellyGen1Settings,
    ShellyGen2Settings,
    TasmotaSettings,
    Zigbee2MqttSettings,
)
from gaitgate.edges.locks.words import Words
from gaitgate.edges.mqtt.topics import Message

LOCKED, UNLOCKED = LockState.LOCKED, LockState.UNLOCKED
JAMMED, UNKNOWN = LockState.JAMMED, LockState.UNKNOWN

RELAY = {"ON": UNLOCKED, "OFF": LOCKED}
ONLINE = {"online": True, "offline": False}
TRUE = {"true": True, "false": False}
# The words that Home Assistant and ESPHome share.
BOLT = {
    "LOCKED": LOCKED,
    "UNLOCKED": UNLOCKED,
    "OPEN": UNLOCKED,
    "JAMMED": JAMMED,
    "UNKNOWN": UNKNOWN,
    "LOCKING": None,
    "UNLOCKING": None,
    "OPENING": None,
}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    command: str
    unlock: bytes = b""  # the generic lock has no fixed commands: each is signed
    relock: bytes = b""
    poll: Message | None = None
    states: Sequence[Words[LockState]]
    links: Sequence[Words[bool]]
    doors: Sequence[Words[bool]] = ()  # true is open
    also_obeys: Sequence[str] = ()  # other topics where a retained command would open it
    # Filters for what the device itself uses, beyond the topics above.
    device_reads: Sequence[str] = ()
    device_writes: Sequence[str] = ()

    def report_topics(self) -> list[str]:
        topics = [words.topic for words in self.states]
        topics += [words.topic for words in (*self.links, *self.doors)]
        return list(dict.fromkeys(topics))

    def command_topics(self) -> list[str]:
        return list(dict.fromkeys([self.command, self.poll.topic] if self.poll else [self.command]))

    def subscriptions(self) -> list[str]:
        return list(dict.fromkeys([*self.report_topics(), self.command, *self.also_obeys]))


def dialect_of(gate: str, lock: LockSettings, open_s: float) -> Dialect:
    match lock:
        case GenericSettings():
            dialect = _generic(gate)
        case MqttSettings():
            dialect = _mqtt(lock)
        case EsphomeSettings():
            dialect = _esphome(lock)
        case Zigbee2MqttSettings():
            dialect = _zigbee2mqtt(lock)
        case NukiSettings():
            dialect = _nuki(lock)
        case ShellyGen1Settings():
            dialect = _shelly_gen1(lock)
        case ShellyGen2Settings():
            dialect = _shelly_gen2(gate, lock, open_s)
        case TasmotaSettings():
            dialect = _tasmota(lock)
        case _:
            assert_never(lock)
    if sensor := lock.door_sensor:
        path = tuple(sensor.field.split(".")) if sensor.field else ()
        door = Words[bool](sensor.topic, {sensor.open: True, sensor.closed: False}, path)
        return replace(dialect, doors=[door])
    return dialect


def _generic(gate: str) -> Dialect:
    base = f"gaitgate/lock/{gate}"
    return Dialect(
        command=f"{base}/command",
        poll=Message(f"{base}/command", b'{"action":"report"}'),
        states=[Words(f"{base}/state", {state.value: state for state in LockState})],
        links=[Words(f"{base}/status", ONLINE)],
        doors=[Words(f"{base}/door", {"open": True, "closed": False})],
    )


def _mqtt(lock: MqttSettings) -> Dialect:
    states = {
        lock.state_locked: LOCKED,
        lock.state_unlocked: UNLOCKED,
        lock.state_jammed: JAMMED,
        lock.state_locking: None,
        lock.state_unlocking: None,
    }
    online = {lock.payload_available: True, lock.payload_not_available: False}
    return Dialect(
        command=lock.command_topic,
        unlock=lock.payload_unlock.encode(),
        relock=lock.payload_lock.encode(),
        states=[Words(lock.state_topic, BOLT | states)],
        links=[Words(lock.availability_topic, online)] if lock.availability_topic else [],
    )


def _esphome(lock: EsphomeSettings) -> Dialect:
    base = f"{lock.node}/{lock.component}/{lock.object_id}"
    is_bolt = lock.component == "lock"
    return Dialect(
        command=f"{base}/command",
        unlock=b"UNLOCK" if is_bolt else b"ON",
        relock=b"LOCK" if is_bolt else b"OFF",
        states=[Words(f"{base}/state", BOLT if is_bolt else RELAY)],
        links=[Words(f"{lock.node}/status", ONLINE)],
        device_reads=[f"{lock.node}/#"],
        device_writes=[f"{lock.node}/#"],
    )


def _zigbee2mqtt(lock: Zigbee2MqttSettings) -> Dialect:
    base = f"{lock.base_topic}/{lock.name}"
    # Not `state`, which says UNLOCK for a half-thrown bolt too.
    states = {"locked": LOCKED, "unlocked": UNLOCKED, "not_fully_locked": JAMMED}
    return Dialect(
        command=f"{base}/set",
        unlock=b'{"state":"UNLOCK"}',
        relock=b'{"state":"LOCK"}',
        poll=Message(f"{base}/get", b'{"state":""}'),
        states=[Words(base, states, ("lock_state",))],
        links=[
            Words(f"{lock.base_topic}/bridge/state", ONLINE, ("state",)),
            Words(f"{base}/availability", ONLINE, ("state",)),
        ],
        also_obeys=[f"{base}/set/state"],
        device_reads=[f"{lock.base_topic}/#"],
        device_writes=[f"{lock.base_topic}/#"],
    )


def _nuki(lock: NukiSettings) -> Dialect:
    base = f"nuki/{lock.id}"
    states = {
        "0": UNKNOWN,  # uncalibrated
        "1": LOCKED,
        "2": None,  # unlocking
        "3": UNLOCKED,
        "4": None,  # locking
        "5": UNLOCKED,  # unlatched
        "6": UNLOCKED,  # by lock'n'go
        "7": None,  # unlatching
        "253": None,  # starting up
        "254": JAMMED,
        "255": UNKNOWN,
    }
    # Absent, switched off, calibrating or tampered with.
    sensor_unsure = dict.fromkeys(("0", "1", "4", "5", "16", "240", "255"))
    return Dialect(
        command=f"{base}/lockAction",
        unlock=b"3" if lock.unlatch else b"1",
        relock=b"2",
        states=[Words(f"{base}/state", states)],
        links=[Words(f"{base}/connected", TRUE)],
        doors=[Words(f"{base}/doorsensorState", {"2": False, "3": True, **sensor_unsure})],
        also_obeys=[f"{base}/unlock"],
        device_reads=[f"{base}/#"],
        device_writes=[f"{base}/#"],
    )


def _shelly_gen1(lock: ShellyGen1Settings) -> Dialect:
    base = f"shellies/{lock.id}"
    relay = f"{base}/relay/{lock.channel}"
    return Dialect(
        command=f"{relay}/command",
        unlock=b"on",
        relock=b"off",
        poll=Message(f"{base}/command", b"update"),
        states=[Words(relay, {"on": UNLOCKED, "off": LOCKED, "overpower": UNKNOWN})],
        links=[Words(f"{base}/online", TRUE)],
        device_reads=[f"{base}/#"],
        device_writes=[f"{base}/#"],
    )


def _shelly_gen2(gate: str, lock: ShellyGen2Settings, open_s: float) -> Dialect:
    source = f"gaitgate/lock/{gate}"  # it replies on <source>/rpc
    switch = f"switch:{lock.channel}"
    output = {"true": UNLOCKED, "false": LOCKED}

    def call(method: str, **params: object) -> bytes:
        params = {"id": lock.channel, **params}
        return msgspec.json.encode({"id": 1, "src": source, "method": method, "params": params})

    return Dialect(
        command=f"{lock.prefix}/rpc",
        unlock=call("Switch.Set", on=True, toggle_after=open_s),
        relock=call("Switch.Set", on=False),  # with toggle_after, this would reopen the gate
        poll=Message(f"{lock.prefix}/rpc", call("Switch.GetStatus")),
        states=[
            Words(f"{lock.prefix}/events/rpc", output, ("params", switch, "output")),
            Words(f"{lock.prefix}/status/{switch}", output, ("output",)),
            # Not `was_on`, in the reply to a command, which is the state before it.
            Words(f"{source}/rpc", output, ("result", "output")),
        ],
        links=[Words(f"{lock.prefix}/online", TRUE)],
        also_obeys=[f"{lock.prefix}/command/{switch}"],
        device_reads=[f"{lock.prefix}/#"],
        device_writes=[f"{lock.prefix}/#"],
    )


def _tasmota(lock: TasmotaSettings) -> Dialect:
    # The first relay goes by both names.
    names = ["POWER", "POWER1"] if lock.relay == 1 else [f"POWER{lock.relay}"]
    command, *aliases = (f"cmnd/{lock.topic}/{name}" for name in names)
    return Dialect(
        command=command,
        unlock=b"ON",
        relock=b"OFF",
        poll=Message(command, b""),
        states=[Words(f"stat/{lock.topic}/{name}", RELAY) for name in names]
        + [Words(f"stat/{lock.topic}/RESULT", RELAY, (name,)) for name in names],
        links=[Words(f"tele/{lock.topic}/LWT", {"Online": True, "Offline": False})],
        also_obeys=aliases,
        device_reads=[f"cmnd/{lock.topic}/#"],
        device_writes=[f"stat/{lock.topic}/#", f"tele/{lock.topic}/#"],
    )
