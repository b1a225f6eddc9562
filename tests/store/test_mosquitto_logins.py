import asyncio
import signal
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from building import ADMIN, move_in
from paho.mqtt import MQTTException, publish
from support import Mosquitto, free_port, until

from gaitgate.edges.admin.logins import DAEMON, TOOLS, issue_login
from gaitgate.edges.admin.phones import set_phone_revoked
from gaitgate.edges.locks.driver import daemon_topics
from gaitgate.edges.mosquitto import acl_text, conf_text, sync_logins
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message

SAMPLES = Path(__file__).parents[2] / "config" / "mosquitto"
SERVICES = [DAEMON, TOOLS, "lock.front", "lock.back", "receiver.porch", "viewer.home", "worker.1"]


def test_the_samples_are_what_gaitgate_writes(config):
    folder = Path("/etc/gaitgate/mosquitto")
    assert (SAMPLES / "mosquitto.conf").read_text() == conf_text(folder, 1883)
    assert (SAMPLES / "acl").read_text() == acl_text(config, SERVICES)


def test_an_edited_conf_is_left_alone(store, config):
    assert sync_logins(config, store)
    conf = config.mosquitto_folder / "mosquitto.conf"
    conf.write_text("listener 8883\n")
    assert sync_logins(config, store) is None
    assert conf.read_text() == "listener 8883\n"


@pytest.fixture
def passwords(store, config, owner):
    neighbour = move_in(store, config, "neighbour")
    services = {name: issue_login(store, ADMIN, name) for name in SERVICES}
    return services | {phone.phone: phone.password for phone in (owner, neighbour)}


@pytest.fixture
def broker(tmp_path, store, config, passwords):
    sync_logins(config, store)
    port = free_port()
    with Mosquitto(tmp_path, port, conf_text(config.mosquitto_folder, port)) as broker:
        yield broker


async def test_each_login_speaks_and_hears_only_its_own(broker, config, passwords):
    (state, *_), (command, *_) = daemon_topics("front", config.gates["front"].lock)
    listeners = {DAEMON, TOOLS, "worker.1"}
    expected = {  # topic: who may speak, and who may hear
        topics.motion("owner-phone"): ("owner-phone", listeners),
        topics.motion("neighbour-phone"): ("neighbour-phone", listeners),
        "gaitgate/receiver/porch/sighting": ("receiver.porch", {DAEMON, TOOLS}),
        state: ("lock.front", {DAEMON, TOOLS}),
        command: (DAEMON, {"lock.front", DAEMON, TOOLS}),  # the daemon looks for retained ones
        topics.ALERT: (DAEMON, {"viewer.home", TOOLS}),
        topics.verdict("front"): (DAEMON, {"viewer.home", TOOLS}),
        "homeassistant/device/gaitgate-front/config": (DAEMON, {"viewer.home"}),
        topics.CHALLENGE: (DAEMON, set(passwords)),
    }
    async with AsyncExitStack() as stack:
        links = {
            login[0]: await stack.enter_async_context(broker.client("#", login=login))
            for login in passwords.items()
        }
        for name, link in links.items():
            for topic in expected:
                link.publish(Message(topic, name.encode()))
            # Each connection keeps its order, so this arriving means the rest were dealt with.
            link.publish(Message(topics.motion(name), name.encode()))
        ends = {topics.motion(name) for name in links}
        await until(lambda: ends <= {message.topic for message in links[TOOLS].heard})
        links[DAEMON].publish(Message(topics.CHALLENGE, b"end"))
        await until(lambda: all(b"end" in [m.payload for m in k.heard] for k in links.values()))
    heard = {
        (message.topic, message.payload.decode(), name)
        for name, link in links.items()
        for message in link.heard
        if message.topic in expected and message.payload != b"end"
    }
    assert heard == {
        (topic, speaker, name) for topic, (speaker, names) in expected.items() for name in names
    }


def send(broker, login, **options):
    auth = login and dict(zip(("username", "password"), login, strict=True))
    topic = topics.motion("owner-phone")
    publish.single(topic, b"", 1, hostname="127.0.0.1", port=broker.port, auth=auth, **options)


@pytest.mark.parametrize("login", [None, ("owner-phone", "wrong"), ("stranger", "any")])
def test_nobody_connects_without_their_password(broker, login):
    with pytest.raises(MQTTException):
        send(broker, login)


async def test_a_phone_cannot_evict_the_daemon(broker, passwords):
    async with broker.client(topics.motion("+"), login=(DAEMON, passwords[DAEMON])) as daemon:
        login = "owner-phone", passwords["owner-phone"]
        await asyncio.to_thread(send, broker, login, client_id=DAEMON)
        # Evicted, it would have lost its subscription before this message was sent.
        await until(lambda: daemon.heard, within_s=5)


async def test_a_reload_throws_a_revoked_phone_off(broker, store, config, passwords):
    login = "owner-phone", passwords["owner-phone"]
    async with broker.client(topics.CHALLENGE, login=login) as phone:
        set_phone_revoked(store, ADMIN, "owner-phone", True)
        assert "Reload" in sync_logins(config, store)
        broker.process.send_signal(signal.SIGHUP)
        await until(lambda: not phone.connected)
    with pytest.raises(MQTTException):
        send(broker, login)
    send(broker, ("neighbour-phone", passwords["neighbour-phone"]))
