"""What we publish about decisions, alerts and gates. docs/mqtt.md describes each field."""

from datetime import UTC, datetime
from typing import Any

from msgspec import json

from gaitgate.core.actions import Alert, Decision
from gaitgate.core.gatekeeper import Gate
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message

ONLINE = Message(topics.STATUS, b"online", retain=True)
OFFLINE = Message(topics.STATUS, b"offline", retain=True)


def iso_time(wall: float) -> str:
    return datetime.fromtimestamp(wall, UTC).isoformat(timespec="milliseconds")


def decision_fields(decision: Decision) -> dict[str, Any]:
    return {
        "id": decision.id,
        "time": iso_time(decision.at.wall),
        "gate": decision.gate,
        "way": decision.way,
        "outcome": decision.outcome,
        "verdict": decision.verdict,
        "reason": decision.reason,
        "resident": decision.resident,
        "phone": decision.phone,
        "admin": decision.admin,
        "score": None if decision.score is None else round(decision.score, 2),
    }


def alert_fields(alert: Alert) -> dict[str, Any]:
    return {
        "kind": alert.kind,
        "time": iso_time(alert.at.wall),
        "gate": alert.gate,
        "resident": alert.resident,
        "phone": alert.phone,
        "message": alert.message,
        "decision": alert.decision,
    }


def health_fields(gate: Gate) -> dict[str, Any]:
    return {
        "lock": gate.door.lock,
        "lock_online": gate.door.online,
        "door_open": gate.door.open,
        "listening": gate.presence.listening,
        **({"camera": w.state, "camera_problem": w.trouble} if (w := gate.witness) else {}),
    }


# `event_type` is the key that Home Assistant's event entities read.
def verdict_message(decision: Decision) -> Message:
    fields = {"event_type": decision.outcome, **decision_fields(decision)}
    return Message(topics.verdict(decision.gate), json.encode(fields), qos=1)


def alert_message(alert: Alert) -> Message:
    fields = {"event_type": alert.kind, **alert_fields(alert)}
    return Message(topics.ALERT, json.encode(fields), qos=1)


def health_message(gate: Gate) -> Message:
    return Message(topics.gate_health(gate.name), json.encode(health_fields(gate)), retain=True)


def challenge_message(challenge: bytes) -> Message:
    return Message(topics.CHALLENGE, challenge.hex().encode(), retain=True)
