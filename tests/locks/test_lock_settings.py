import re
from pathlib import Path

import pytest
import yaml
from lock_support import LOCKS, grant, pair, settings_of
from pydantic import TypeAdapter, ValidationError

from gaitgate.edges.locks.driver import daemon_topics, lock_topics
from gaitgate.edges.locks.settings import LockSettings


@pytest.mark.parametrize(
    ("kind", "change", "advice"),
    [
        ("tasmota", {"topic": "+"}, "without \\+ or #"),
        ("zigbee2mqtt", {"name": "doors/#"}, "without \\+ or #"),
        ("esphome", {"node": "porch\ntopic write x"}, "one line"),
        ("esphome", {"node": "gaitgate"}, "gaitgate's own"),
        ("shelly-gen2", {"prefix": "plus1/"}, "leave out the /"),
        ("nuki", {"id": "front"}, "pattern"),
        ("mqtt", {"state_topic": "door/set"}, "a topic of its own"),
        ("mqtt", {"payload_lock": "UNLOCK"}, "are the same"),
        ("mqtt", {"payload_unlock": "Toggle"}, "a toggle"),
        ("mqtt", {"payload_unlock": yaml.safe_load("ON")}, "in quotes"),
        ("nuki", {"door_sensor": {"topic": "door", "open": "OFF"}}, "are the same"),
    ],
)
def test_a_dangerous_setting_is_refused_with_advice(kind, change, advice, tmp_path):
    with pytest.raises(ValidationError, match=advice):
        settings_of(kind, tmp_path, **change)


def test_payloads_may_be_numbers(tmp_path):
    lock, _ = pair("mqtt", tmp_path, payload_unlock=1, payload_lock=0)
    assert lock.unlock(grant()).payload == b"1"


def test_topics_are_known_before_the_key_exists(tmp_path):
    settings = settings_of("generic", tmp_path)
    settings.key_file.unlink()
    command = ["gaitgate/lock/front/command"]
    reports = [f"gaitgate/lock/front/{leaf}" for leaf in ("state", "status", "door")]
    assert lock_topics("front", settings) == (command, reports)
    assert daemon_topics("front", settings) == (reports + command, command)


def test_the_manual_has_a_valid_example_of_every_type():
    manual = (Path(__file__).parents[2] / "docs" / "locks.md").read_text()
    examples = [
        yaml.safe_load(text)["lock"] for text in re.findall(r"(?m)^lock:.*(?:\n .*)*", manual)
    ]
    types = {TypeAdapter(LockSettings).validate_python(example).type for example in examples}
    assert types == {yaml.safe_load(text)["type"] for text in LOCKS.values()}
