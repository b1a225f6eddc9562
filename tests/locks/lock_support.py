"""One lock of each kind, as it would be written in the configuration."""

import yaml
from pydantic import TypeAdapter

from gaitgate.core.actions import Decision, Outcome
from gaitgate.core.events import Moment, Way
from gaitgate.core.settings import DoorRules
from gaitgate.edges.locks.driver import make_lock
from gaitgate.edges.locks.settings import LockSettings
from gaitgate.simulator.locks import make_simulated_lock

KEY = "correct-horse-battery-staple"
LOCKS = {
    "generic": "{type: generic, key_file: lock.key}",
    "mqtt": "{type: mqtt, command_topic: door/set, state_topic: door, availability_topic: door/up}",
    "esphome": "{type: esphome, node: porch, object_id: bolt}",
    "esphome-switch": "{type: esphome, node: porch, object_id: strike, component: switch}",
    "zigbee2mqtt": "{type: zigbee2mqtt, name: Front door}",
    "nuki": "{type: nuki, id: 2bb28570}",
    "shelly-gen1": "{type: shelly-gen1, id: shelly1-A1}",
    "shelly-gen2": "{type: shelly-gen2, prefix: plus1}",
    "shelly-gen2-second": "{type: shelly-gen2, prefix: plus2, channel: 1}",
    "tasmota": "{type: tasmota, topic: porch}",
    "tasmota-second": "{type: tasmota, topic: porch, relay: 2}",
}


def at(seconds):
    return Moment(seconds, 1_800_000_000 + seconds)


def grant(seconds=0, name="d1"):
    return Decision(name, at(seconds), "front", Way.WALK, Outcome.UNLOCKED, "the owner's walk")


def settings_of(kind, folder, **changes):
    (folder / "lock.key").write_text(KEY + "\n")
    written = yaml.safe_load(LOCKS[kind]) | changes
    return TypeAdapter(LockSettings).validate_python(written, context={"folder": folder})


def pair(kind, folder, **changes):
    """The driver and the simulated device of the gate "front"."""
    settings = settings_of(kind, folder, **changes)
    return make_lock("front", settings, DoorRules()), make_simulated_lock("front", settings, 5)
