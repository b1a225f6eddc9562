import socket

import pytest
from support import until

from gaitgate.edges.mqtt.link import Link
from gaitgate.edges.mqtt.read_ahead import ReadAheadClient
from gaitgate.edges.mqtt.topics import Message

CONNACK, PINGRESP = b"\x20\x02\0\0", b"\xd0\0"


@pytest.fixture
def line():
    """A client, what it has heard, and a function that plays the broker."""
    heard = []
    client = ReadAheadClient()
    client.on_message = lambda _, __, m: heard.append(Message(m.topic, m.payload, m.retain))
    with socket.create_server(("127.0.0.1", 0)) as server:
        client.connect(*server.getsockname())
        broker = server.accept()[0]
    broker.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def say(data):
        broker.sendall(data)
        client.loop(5)
        while client.read_some():
            pass

    with broker, client.socket():
        yield client, heard, say


@pytest.mark.parametrize("piece", [1, 2, 7, 1000])
def test_messages_come_whole_and_in_order_however_the_bytes_are_split(line, piece):
    client, heard, say = line
    long, acknowledged = b"\x31\x83\x01\0\1b" + bytes(128), b"\x32\x06\0\1c\0\x09!"
    data = CONNACK + b"\x30\x05\0\1ahi" + PINGRESP + long + acknowledged + b"\x30\x04\0\2\xc3\xa9"
    for start in range(0, len(data), piece):
        say(data[start : start + piece])
    assert client.is_connected()
    assert heard == [
        Message("a", b"hi"),
        Message("b", bytes(128), retain=True),
        Message("c", b"!"),
        Message("é", b""),
    ]


@pytest.mark.parametrize("gather_s", [0, 0.004])
async def test_every_size_gets_through_and_so_does_a_message_after_a_pause(mosquitto, gather_s):
    heard = []
    async with Link(mosquitto.settings, None, ["a"], heard.append, gather_s=gather_s) as link:
        await link.ready()
        for size in (0, 124, 125, 16_380, 16_381, 3_000_000, 1):
            link.publish(Message("a", b"x" * size))
            await until(lambda size=size: heard and heard[-1].payload == b"x" * size)
    assert len(heard) == 7
