import json

import pytest
from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from support import until

from gaitgate.edges.alerts.home_assistant import BIRTH_TOPIC, HomeAssistant, removal
from gaitgate.edges.mqtt.topics import Message

FRONT, BACK = (json.loads(m.payload) for m in HomeAssistant(["front", "back"]).discovery())


def render(component, payload):
    """With the template engine that Home Assistant uses."""
    template = FRONT["components"][component]["value_template"]
    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
    return environment.from_string(template).render(value=json.dumps(payload), value_json=payload)


def test_each_gate_is_a_device_of_its_own():
    assert FRONT["device"]["identifiers"] != BACK["device"]["identifiers"]
    assert (FRONT["origin"]["name"], FRONT["availability_topic"]) == ("gaitgate", "gaitgate/status")
    ids = [part["unique_id"] for gate in (FRONT, BACK) for part in gate["components"].values()]
    assert len(set(ids)) == len(ids) == 12
    verdict = FRONT["components"]["verdict"]
    assert verdict["state_topic"] == "gaitgate/gate/front/verdict"
    assert verdict["event_types"] == ["unlocked", "already_open", "kept_shut"]


def test_no_entity_can_open_the_gate():
    platforms = {part["platform"] for part in FRONT["components"].values()}
    assert platforms == {"event", "sensor", "binary_sensor"}
    assert "command_topic" not in json.dumps(FRONT)


@pytest.mark.parametrize(("gate", "shown"), [("front", True), (None, True), ("fro", False)])
def test_a_gate_shows_no_other_gates_alerts(gate, shown):
    alert = {"event_type": "intruder", "gate": gate, "message": "{{ 1 + 1 }}"}
    assert render("alert", alert) == (json.dumps(alert) if shown else "")


def test_health_that_is_not_known_shows_as_unknown():
    health = {"lock": "jammed", "lock_online": False, "door_open": None, "listening": True}
    shown = [render(part, health) for part in ("lock", "lock_online", "door", "listening")]
    assert shown == ["jammed", "OFF", "None", "ON"]


def test_only_home_assistant_coming_online_is_a_birth():
    home = HomeAssistant(["front"])
    assert home.is_birth(Message(BIRTH_TOPIC, b"online"))
    assert not home.is_birth(Message(BIRTH_TOPIC, b"offline"))
    assert not home.is_birth(Message("gaitgate/status", b"online"))


async def test_a_restarted_home_assistant_finds_the_gates_that_remain(mosquitto):
    async with mosquitto.client("homeassistant/#") as daemon:
        for message in (*HomeAssistant(["back", "front"]).discovery(), removal("back")):
            daemon.publish(message)
        await until(lambda: len(daemon.heard) == 3)
    async with mosquitto.client("homeassistant/#") as home:
        home.publish(Message(BIRTH_TOPIC, b"online"))
        await until(lambda: home.heard and home.heard[-1].topic == BIRTH_TOPIC)
    assert [json.loads(message.payload) for message in home.heard[:-1]] == [FRONT]
    assert home.heard[0].topic == "homeassistant/device/gaitgate-front/config"
