"""Home Assistant's MQTT discovery. Every entity only reads: none can open a gate."""

from collections.abc import Iterable

import msgspec

from gaitgate.core.actions import AlertKind, Outcome
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message

BIRTH_TOPIC = "homeassistant/status"


class HomeAssistant:
    def __init__(self, gates: Iterable[str]) -> None:
        self._gates = list(gates)

    def discovery(self) -> list[Message]:
        """Publish these on every connection, and whenever Home Assistant is born."""
        return [_config(gate, msgspec.json.encode(_device(gate))) for gate in self._gates]

    def is_birth(self, message: Message) -> bool:
        return message.topic == BIRTH_TOPIC and message.payload == b"online"


def discovery_topic(gate: str) -> str:
    return f"homeassistant/device/gaitgate-{gate}/config"


def removal(gate: str) -> Message:
    """Deletes the device of a gate that is no longer in the configuration."""
    return _config(gate, b"")


def _config(gate: str, payload: bytes) -> Message:
    return Message(discovery_topic(gate), payload, retain=True, qos=1)


def _device(gate: str) -> dict[str, object]:
    health = topics.gate_health(gate)

    def flag(name: str, key: str, **options: str) -> dict[str, object]:
        # Home Assistant reads "None" as unknown.
        word = f"'None' if value_json.{key} is none else 'ON' if value_json.{key} else 'OFF'"
        return {
            "platform": "binary_sensor",
            "name": name,
            "state_topic": health,
            "value_template": "{{ " + word + " }}",
            **options,
        }

    diagnostic = {"device_class": "connectivity", "entity_category": "diagnostic"}
    components: dict[str, dict[str, object]] = {
        "verdict": {
            "platform": "event",
            "name": "Verdict",
            "state_topic": topics.verdict(gate),
            "event_types": list(Outcome),
        },
        "alert": {
            "platform": "event",
            "name": "Alert",
            "state_topic": topics.ALERT,
            "event_types": list(AlertKind),
            # An event that renders as nothing is ignored. An alert about no one gate shows on all.
            "value_template": f"{{{{ value if value_json.gate in ['{gate}', none] else '' }}}}",
        },
        "lock": {
            "platform": "sensor",
            "name": "Lock",
            "icon": "mdi:lock",
            "state_topic": health,
            "value_template": "{{ value_json.lock }}",
        },
        "door": flag("Door", "door_open", device_class="door"),
        "lock_online": flag("Lock link", "lock_online", **diagnostic),
        "listening": flag("Receiver", "listening", **diagnostic),
    }
    return {
        "device": {"identifiers": [f"gaitgate-{gate}"], "name": f"Gate {gate}"},
        "origin": {"name": "gaitgate"},
        "availability_topic": topics.STATUS,
        "components": {
            key: {"unique_id": f"gaitgate-{gate}.{key}", **component}
            for key, component in components.items()
        },
    }
