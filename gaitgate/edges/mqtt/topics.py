"""Our own topics. Pass "+" for a name to get the subscription."""

from typing import NamedTuple

STATUS = "gaitgate/status"
CHALLENGE = "gaitgate/challenge"
ALERT = "gaitgate/alert"


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False
    qos: int = 0


def motion(phone: str) -> str:
    return f"gaitgate/phone/{phone}/motion"


def phone_of(topic: str) -> str | None:
    """The phone whose motion topic this is."""
    if topic.startswith("gaitgate/phone/") and topic.endswith("/motion"):
        return topic.removeprefix("gaitgate/phone/").removesuffix("/motion")
    return None


def verdict(gate: str) -> str:
    return f"gaitgate/gate/{gate}/verdict"


def gate_health(gate: str) -> str:
    return f"gaitgate/gate/{gate}/health"


def orders(worker: str) -> str:
    return f"gaitgate/worker/{worker}/orders"


def reports(worker: str) -> str:
    return f"gaitgate/worker/{worker}/reports"


def echo(client: str) -> str:
    return f"gaitgate/echo/{client}"
