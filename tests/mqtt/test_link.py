import pytest
from support import Mosquitto, free_port, until

from gaitgate.edges.mqtt.link import BrokerSettings, Link
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import GaitgateError


async def test_subscribes_again_after_a_broker_restart_and_sends_no_stale_command(mosquitto):
    async with mosquitto.client("a/#") as link:
        mosquitto.stop()
        await until(lambda: not link.connected)
        assert not link.publish(Message("a/command", b"unlock"))
        link.publish(Message("a/alert", b"kept", qos=1))
        mosquitto.start()
        await link.ready(20)
        link.publish(Message("a/after", b""))
        await until(lambda: len(link.heard) >= 2)
        assert [message.topic for message in link.heard] == ["a/alert", "a/after"]


async def test_what_is_retained_can_be_read_again(mosquitto):
    async with mosquitto.client("a") as link:
        link.publish(Message("a", b"offline", retain=True))
        await until(lambda: link.heard)
        link.read_again(["a"])
        await until(lambda: len(link.heard) == 2)
        assert link.heard[1] == Message("a", b"offline", retain=True)


async def test_a_failing_handler_does_not_stop_later_messages(mosquitto):
    heard = []

    def handle(message):
        heard.append(1 / int(message.payload))

    async with Link(mosquitto.settings, None, ["a"], handle) as link:
        await link.ready()
        for number in range(1000):
            link.publish(Message("a", b"%d" % number))
        await until(lambda: len(heard) == 999)


async def test_a_refused_login_is_named(tmp_path):
    port = free_port()
    with Mosquitto(tmp_path, port, f"listener {port} 127.0.0.1") as broker:
        async with Link(broker.settings, ("someone", "wrong")) as link:
            with pytest.raises(GaitgateError, match="refused the login"):
                await link.ready(1)


def test_tls_is_the_default_beyond_this_machine():
    assert BrokerSettings(host="broker.example").uses_tls
    assert not BrokerSettings(host="localhost").uses_tls
