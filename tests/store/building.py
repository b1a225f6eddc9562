"""A small building for the store's tests."""

import time
import uuid

from gaitgate.core.actions import Alert, AlertKind, Decision, Outcome
from gaitgate.core.events import Moment, Way
from gaitgate.edges.admin import permissions, phones, residents, templates
from gaitgate.edges.config import load_config
from gaitgate.recognition.evidence import Template, Verdict

CONFIG = """\
store: {path: data/gaitgate.db, key_file: store.key}
mosquitto_folder: mosquitto
timezone: Europe/Berlin
receivers:
  porch: {type: mqtt}
  yard: {type: mqtt}
gates:
  front: {outside: porch, lock: {type: generic, key_file: lock.key}}
  back: {outside: yard, lock: {type: generic, key_file: lock.key}}
"""
ADMIN = "admin-1"


def write_config(folder):
    (folder / "gaitgate.yaml").write_text(CONFIG)
    (folder / "lock.key").write_text("ab" * 32)
    return load_config(folder / "gaitgate.yaml")


def irk_of(name):
    return uuid.uuid5(uuid.NAMESPACE_OID, name).hex


def walk_of(name):
    return Template("model-1", f"<the walk of {name}>".encode() * 100, 60.0)


def move_in(store, config, name, full_name=""):
    """An enrolled resident who may pass the front gate. Returns their phone's credentials."""
    residents.add_resident(store, ADMIN, name, full_name)
    residents.record_consent(store, ADMIN, name)
    templates.add_template(store, ADMIN, name, walk_of(name))
    permissions.permit(store, ADMIN, config, name, "front")
    return phones.add_phone(store, ADMIN, name, f"{name}-phone", [f"irk:{irk_of(name)}"])


def decision(name, wall=None, **changes):
    fields = {
        "id": uuid.uuid4().hex,
        "at": Moment(0, wall or time.time()),
        "gate": "front",
        "way": Way.WALK,
        "outcome": Outcome.UNLOCKED,
        "reason": "the walk matches",
        "resident": name,
        "phone": f"{name}-phone",
        "verdict": Verdict.LEGITIMATE,
        "score": 4.5,
    }
    return Decision(**fields | changes)


def intruder(name, wall=None):
    at, message = Moment(0, wall or time.time()), f"someone else carries {name}-phone"
    return Alert(at, AlertKind.INTRUDER, message, "front", name, f"{name}-phone")


def on_disk(config):
    return b"".join(path.read_bytes() for path in config.store.path.parent.iterdir())
