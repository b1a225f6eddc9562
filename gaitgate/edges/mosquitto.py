"""Mosquitto's configuration, logins and ACL, written from ours."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gaitgate.edges.admin.logins import DAEMON, TOOLS
from gaitgate.edges.config import Config
from gaitgate.edges.files import write_private
from gaitgate.edges.locks.driver import daemon_topics, lock_topics
from gaitgate.edges.mqtt import topics
from gaitgate.edges.proximity.reports import receiver_topics
from gaitgate.edges.store.disk import hand_over, make_folder
from gaitgate.edges.store.store import Store

CONF, PASSWORDS, ACL = "mosquitto.conf", "passwords", "acl"
RELOAD = "Reload Mosquitto for this to take effect there: sudo systemctl reload mosquitto"
MAX_PACKET_BYTES = 1_100_000

_HOME_ASSISTANT = "homeassistant"
_NEWS = [topics.STATUS, topics.verdict("+"), topics.gate_health("+"), topics.ALERT]

Grant = tuple[list[str], list[str]]  # the filters that a login reads, and those it writes


def conf_text(folder: Path, port: int) -> str:
    return f"""\
# gaitgate writes this file once, so edit it freely. It rewrites the two files named below.
allow_anonymous false
password_file {folder / PASSWORDS}
acl_file {folder / ACL}
max_packet_size {MAX_PACKET_BYTES}
set_tcp_nodelay true

# Every listener needs use_username_as_clientid. Without it, any login can throw the daemon off
# the broker by connecting under the daemon's client id.
listener {port} 127.0.0.1
use_username_as_clientid true

# For phones, receivers and locks on the network:
#listener 8883
#use_username_as_clientid true
#certfile /etc/mosquitto/certs/gate.crt
#keyfile /etc/mosquitto/certs/gate.key

# For apps that speak MQTT only over WebSockets, such as older Sensor Logger:
#listener 8884
#protocol websockets
#use_username_as_clientid true
#certfile /etc/mosquitto/certs/gate.crt
#keyfile /etc/mosquitto/certs/gate.key
"""


def acl_text(config: Config, logins: Iterable[str]) -> str:
    lines = [
        "# Written by gaitgate, which will overwrite any change.",
        "",
        "# Patterns apply to every login. A service's login holds a dot, so it is no phone's name.",
        f"pattern write {topics.motion('%u')}",
        f"pattern read {topics.CHALLENGE}",
    ]
    for login in logins:
        if grant := grant_of(config, login):
            lines += ["", f"user {login}"]
            for access, filters in zip(("read", "write"), grant, strict=True):
                lines += (f"topic {access} {topic}" for topic in dict.fromkeys(filters))
    return "\n".join(lines) + "\n"


def grant_of(config: Config, login: str) -> Grant | None:
    """None if the configuration has no device that would use this login."""
    role, _, name = login.partition(".")
    if role == "receiver" and name in config.receivers:
        reads, writes = receiver_topics(name, config.receivers[name])
        return (reads, writes) if writes else None
    if role == "lock" and name in config.gates:
        return lock_topics(name, config.gates[name].lock)
    if role == "viewer":
        return [*_NEWS, f"{_HOME_ASSISTANT}/#"], [f"{_HOME_ASSISTANT}/status"]
    if role == "worker":
        return [topics.motion("+"), topics.orders(name)], [topics.reports(name)]
    if login not in (DAEMON, TOOLS):
        return None
    heard, commands = [topics.motion("+")], []
    for name, receiver in config.receivers.items():
        heard += receiver_topics(name, receiver)[1]
    for name, gate in config.gates.items():
        reads, writes = daemon_topics(name, gate.lock)
        heard += reads
        commands += writes
    if login == TOOLS:
        return [*heard, *commands, *_NEWS], []
    own = ["gaitgate/worker/#", topics.echo(login)]
    return (
        [*heard, *own, f"{_HOME_ASSISTANT}/status"],
        [*commands, *own, *_NEWS, topics.CHALLENGE, f"{_HOME_ASSISTANT}/#"],
    )


def acl_is_current(config: Config, store: Store) -> bool:
    if config.mosquitto_folder is None:
        return True
    path, (services, _) = config.mosquitto_folder / ACL, store.logins()
    return path.exists() and path.read_text() == acl_text(config, services)


def sync_logins(config: Config, store: Store) -> str | None:
    """Bring `mosquitto_folder` up to date. If anything changed, returns what to tell the user."""
    folder = config.mosquitto_folder
    if folder is None:
        return None
    if not folder.exists():
        _make_shared_folder(folder)
    # Holding the store's write lock, so that two commands cannot leave the older list in place.
    with store.db.writing():
        services, phones = store.logins()
        services = {name: hashed for name, hashed in services.items() if grant_of(config, name)}
        texts = {
            ACL: acl_text(config, services),
            PASSWORDS: "".join(f"{n}:{hashed}\n" for n, hashed in (services | phones).items()),
        }
        if not (folder / CONF).exists():
            texts[CONF] = conf_text(folder.resolve(), config.broker.port)
        changed = [_update(folder / name, text) for name, text in texts.items()]
    return RELOAD if any(changed) else None


def _make_shared_folder(folder: Path) -> None:
    """Ours to write and Mosquitto's to read: set-group-id gives new files the folder's group."""
    make_folder(folder)
    # There may be no such group, and only root may give it. Our own Mosquitto then still reads it.
    with suppress(LookupError, PermissionError):
        shutil.chown(folder, group="mosquitto")
    folder.chmod(0o2750)


def _update(path: Path, text: str) -> bool:
    if path.exists() and path.read_bytes() == text.encode():
        return False
    write_private(path, text, 0o640)
    hand_over(path)
    return True
