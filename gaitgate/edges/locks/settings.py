"""The `lock` section of a gate. docs/locks.md has an example of each type."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from gaitgate.core.settings import Settings
from gaitgate.edges.files import FilePath


def _exact_topic(topic: str) -> str:
    if "+" in topic or "#" in topic:
        raise ValueError("name one exact topic, without + or #")
    # These go into Mosquitto's ACL file too, where a line break would add a rule.
    if not topic.isprintable() or topic != topic.strip() or topic.startswith("$"):
        raise ValueError("a topic is one line, with no space at either end and no leading $")
    return topic


def _prefix(topic: str) -> str:
    if topic.startswith("/") or topic.endswith("/"):
        raise ValueError("leave out the / at either end")
    if topic.partition("/")[0] == "gaitgate":
        raise ValueError("topics under gaitgate/ are gaitgate's own; give the device another name")
    return topic


def _as_typed(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError('put this in quotes, like "ON" or "true": YAML reads it as yes or no')
    return str(value) if isinstance(value, int) else value


Topic = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_exact_topic)]
Prefix = Annotated[Topic, AfterValidator(_prefix)]
Payload = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_as_typed)]
Channel = Annotated[int, Field(ge=0, le=31)]


def _all_differ(*payloads: str) -> None:
    if len(set(payloads)) < len(payloads):
        raise ValueError("two payloads that mean different things are the same; change one")
    if any(payload.strip().lower() == "toggle" for payload in payloads):
        raise ValueError("a toggle could open the gate when asked to lock it; use on and off")


class DoorSensor(Settings):
    topic: Topic
    field: Payload | None = None  # the key to read, if the payload is a JSON object
    open: Payload = "ON"
    closed: Payload = "OFF"

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        _all_differ(self.open, self.closed)
        return self


class _AnyLock(Settings):
    door_sensor: DoorSensor | None = None


class GenericSettings(_AnyLock):
    type: Literal["generic"] = "generic"
    key_file: FilePath


class MqttSettings(_AnyLock):
    """The keys and defaults are those of Home Assistant's MQTT lock."""

    type: Literal["mqtt"] = "mqtt"
    command_topic: Topic
    state_topic: Topic
    availability_topic: Topic | None = None
    payload_unlock: Payload = "UNLOCK"
    payload_lock: Payload = "LOCK"
    state_unlocked: Payload = "UNLOCKED"
    state_locked: Payload = "LOCKED"
    state_unlocking: Payload = "UNLOCKING"
    state_locking: Payload = "LOCKING"
    state_jammed: Payload = "JAMMED"
    payload_available: Payload = "online"
    payload_not_available: Payload = "offline"

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if self.command_topic in (self.state_topic, self.availability_topic):
            raise ValueError("command_topic must be a topic of its own, or we would hear ourselves")
        moving = self.state_unlocking, self.state_locking
        _all_differ(self.payload_unlock, self.payload_lock)
        _all_differ(self.state_unlocked, self.state_locked, self.state_jammed, *moving)
        _all_differ(self.payload_available, self.payload_not_available)
        return self


class EsphomeSettings(_AnyLock):
    type: Literal["esphome"] = "esphome"
    node: Prefix
    object_id: Prefix
    component: Literal["lock", "switch"] = "lock"


class Zigbee2MqttSettings(_AnyLock):
    type: Literal["zigbee2mqtt"] = "zigbee2mqtt"
    name: Prefix
    base_topic: Prefix = "zigbee2mqtt"


class NukiSettings(_AnyLock):
    type: Literal["nuki"] = "nuki"
    id: Annotated[str, Field(pattern=r"^[0-9A-Fa-f]{1,8}$"), AfterValidator(str.upper)]
    unlatch: bool = False  # the door may swing open, and no command closes it


class ShellyGen1Settings(_AnyLock):
    type: Literal["shelly-gen1"] = "shelly-gen1"
    id: Prefix
    channel: Channel = 0


class ShellyGen2Settings(_AnyLock):
    type: Literal["shelly-gen2"] = "shelly-gen2"
    prefix: Prefix
    channel: Channel = 0


class TasmotaSettings(_AnyLock):
    type: Literal["tasmota"] = "tasmota"
    topic: Prefix
    relay: Annotated[int, Field(ge=1, le=32)] = 1


LockSettings = Annotated[
    GenericSettings
    | MqttSettings
    | EsphomeSettings
    | Zigbee2MqttSettings
    | NukiSettings
    | ShellyGen1Settings
    | ShellyGen2Settings
    | TasmotaSettings,
    Field(discriminator="type"),
]
