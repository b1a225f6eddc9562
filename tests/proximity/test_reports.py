import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_beacons import EPOCH, IBEACON, IRK, IRK_ADDRESS, IRK_KEY, UID, UID_FRAME, UUID, enrolled
from pydantic import TypeAdapter, ValidationError
from support import Mosquitto, free_port, until

from gaitgate.core.events import ReceiverReport, Sighting
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.proximity.reports import ReceiverReports, receiver_topics
from gaitgate.edges.proximity.settings import ReceiverSettings
from gaitgate.errors import BadMessage, GaitgateError
from gaitgate.simulator.receivers import encode_sighting, encode_status

receivers_of = TypeAdapter(dict[str, ReceiverSettings]).validate_python
RECEIVERS = receivers_of(
    {
        "own": {"type": "mqtt"},
        "esp": {"type": "espresense", "room": "porch"},
        "omg": {"type": "openmqttgateway", "gateway": "OMG_ESP32_BLE"},
        "radio": {"type": "bluetooth"},
    }
)
OVER_MQTT = ["own", "esp", "omg"]
HEX_UUID = UUID.replace("-", "")
DECODED = {"brand": "GENERIC", "model_id": "IBEACON", "uuid": HEX_UUID, "major": 100}


def own(**report):
    return Message("gaitgate/receiver/own/sighting", json.dumps(report).encode())


def esp(device, mac="aabbccddee01", **more):
    report = {"mac": mac, "id": device, "rssi@1m": -59, "rssi": -67, "distance": 2.02, "int": 310}
    return Message(f"espresense/devices/{device}/porch", json.dumps(report | more).encode())


def omg(address="60:87:57:4C:9B:C2", **more):
    report = {"id": address, "mac_type": 1, "rssi": -67, "distance": 7.85288} | more
    topic = f"home/OMG_ESP32_BLE/BTtoMQTT/{address.replace(':', '')}"
    return Message(topic, json.dumps(report).encode())


def decode(message):
    return ReceiverReports(RECEIVERS, enrolled()).decode(message, EPOCH)


async def test_each_dialect_is_understood_through_a_real_broker(mosquitto):
    sent = [
        (own(beacon=IBEACON, rssi=-67), "own", "android"),
        (own(beacon=UID.upper(), rssi=-67.0), "own", "tag"),
        (esp(f"iBeacon:{UUID}-100-40004"), "esp", "android"),
        (esp(IRK), "esp", "iphone"),
        (esp("an-alias", mac="7081940dfbaa"), "esp", "iphone"),
        (esp("eddy:0011223344445566778899-aabbccddeeff"), "esp", "tag"),
        (esp("eddy:00112233445566778899-aabbccddeeff"), "esp", "tag"),
        (omg(**DECODED, minor=40004, txpower=-66), "omg", "android"),
        (omg(**DECODED, minor=40004 - 65536), "omg", "android"),
        (omg(HEX_UUID, **DECODED, minor=40004, mac="60:87:57:4C:9B:C2"), "omg", "android"),
        (omg(manufacturerdata=f"4c000215{HEX_UUID}00649c44c5"), "omg", "android"),
        (omg(servicedatauuid="0xfeaa", servicedata=UID_FRAME.hex()), "omg", "tag"),
        (omg(IRK_ADDRESS), "omg", "iphone"),
    ]
    reports = ReceiverReports(RECEIVERS, enrolled())
    async with mosquitto.client(*reports.subscriptions()) as gate, mosquitto.client() as devices:
        for message, *_ in sent:
            devices.publish(message)
        await until(lambda: len(gate.heard) == len(sent))
    events = [reports.decode(message, EPOCH) for message in gate.heard]
    assert events == [[Sighting(receiver, phone, -67)] for _, receiver, phone in sent]


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("own", "gaitgate/receiver/own/status"),
        ("esp", "espresense/rooms/porch/status"),
        ("omg", "home/OMG_ESP32_BLE/LWT"),
    ],
)
async def test_a_retained_status_counts_but_a_retained_sighting_does_not(mosquitto, name, topic):
    reports = ReceiverReports(RECEIVERS, enrolled())
    async with mosquitto.client("#") as device:
        device.publish(Message(topic, b"online", retain=True))
        device.publish(encode_sighting(name, RECEIVERS[name], IBEACON, -50)._replace(retain=True))
        await until(lambda: len(device.heard) == 2)
        async with mosquitto.client(*reports.subscriptions()) as gate:
            await until(lambda: len(gate.heard) == 2)
            device.publish(encode_status(name, RECEIVERS[name], False))
            await until(lambda: len(gate.heard) == 3)
    events = [event for message in gate.heard for event in reports.decode(message, EPOCH)]
    assert events == [ReceiverReport(name, True), ReceiverReport(name, False)]


async def test_a_receivers_login_speaks_for_that_receiver_alone(tmp_path):
    acl, port = ["user gate", "topic read #"], free_port()
    for name in OVER_MQTT:
        reads, writes = receiver_topics(name, RECEIVERS[name])
        acl += [f"user {name}", *(f"topic read {t}" for t in reads)]
        acl += [f"topic write {t}" for t in writes]
    (tmp_path / "acl").write_text("\n".join(acl) + "\n")
    conf = f"listener {port} 127.0.0.1\nallow_anonymous true\nacl_file {tmp_path}/acl"
    reports = ReceiverReports(RECEIVERS, enrolled())
    with Mosquitto(tmp_path, port, conf) as broker:
        async with broker.client(*reports.subscriptions(), login=("gate", "")) as gate:
            for login in OVER_MQTT:
                gate.heard.clear()
                async with broker.client(login=(login, "")) as device:
                    for name in [*(other for other in OVER_MQTT if other != login), login]:
                        device.publish(encode_status(name, RECEIVERS[name], True))
                        device.publish(encode_sighting(name, RECEIVERS[name], IBEACON, -50))
                    await until(lambda: len(gate.heard) >= 2)
                events = [reports.decode(message, EPOCH) for message in gate.heard]
                assert events == [[ReceiverReport(login, True)], [Sighting(login, "android", -50)]]
    assert receiver_topics("radio", RECEIVERS["radio"]) == ([], [])


def test_phones_that_share_a_fingerprint_are_not_confused():
    heard = []
    reports = ReceiverReports(RECEIVERS, enrolled(), heard.append)
    owner, stranger = (esp("apple:1005:9-26", mac) for mac in ("7081940dfbaa", "5a1122334455"))
    assert reports.decode(owner, EPOCH) == [Sighting("esp", "iphone", -67)]
    assert reports.decode(stranger, EPOCH) == []
    assert reports.decode(esp("iphone"), EPOCH) == []
    assert heard == ["esp"] * 3


@pytest.mark.parametrize(
    "topic",
    [f"espresense/devices/{IRK}/kitchen", f"espresense/devices/{IRK}/porch/rssi", "home/x/LWT", ""],
)
def test_other_topics_are_left_alone(topic):
    assert decode(esp(IRK)._replace(topic=topic)) is None


def test_a_report_without_a_reading_is_no_sighting():
    assert decode(esp(IRK)._replace(payload=json.dumps({"id": IRK}).encode())) == []
    assert decode(omg(IRK_ADDRESS, rssi=-127)) == []


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        (own(beacon=f"{IRK}0", rssi=-60), "malformed"),
        (own(beacon=IBEACON), "malformed"),
        (esp(IRK, rssi=0), "malformed"),
        (esp(IRK, rssi=IRK), "malformed"),
        (esp(IRK, rssi=float("nan")), "malformed"),
        (omg(manufacturerdata="4c0"), "malformed"),
        (esp(IRK)._replace(payload=b'{"id":"\xff"}'), "malformed"),
        (esp(IRK)._replace(payload=b'{"x":' + b"[" * 4000), "malformed"),
        (esp(IRK, name="x" * 5000), "too_large"),
        (Message("espresense/rooms/porch/status", IRK.encode()), "malformed"),
    ],
)
def test_a_bad_report_is_refused_without_repeating_a_key(message, fault):
    with pytest.raises(BadMessage, match="receiver") as refusal:
        decode(message)
    assert refusal.value.fault == fault
    assert IRK_KEY not in str(refusal.value)


SAMPLES = [
    own(beacon=IBEACON, rssi=-60),
    esp(IRK),
    omg(**DECODED, minor=1, manufacturerdata="4c00", servicedatauuid="feaa", servicedata="30"),
]
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.none())


@pytest.mark.parametrize("sample", SAMPLES, ids=OVER_MQTT)
@given(data=st.data())
def test_any_damage_gives_a_refusal_or_a_sane_sighting(sample, data):
    report, place = json.loads(sample.payload), data.draw(st.integers(0, len(sample.payload)))
    changed = report | {data.draw(st.sampled_from(list(report))): data.draw(VALUES)}
    spliced = (
        sample.payload[:place] + data.draw(st.binary(max_size=3)) + sample.payload[place + 1 :]
    )
    for payload in (json.dumps(changed).encode(), spliced):
        with suppress(BadMessage):
            assert all(-127 < event.rssi < 0 for event in decode(sample._replace(payload=payload)))


def test_one_device_cannot_be_two_receivers():
    with pytest.raises(GaitgateError, match="'a' and 'b' are one device"):
        ReceiverReports(dict.fromkeys("ab", RECEIVERS["esp"]), enrolled())


@pytest.mark.parametrize("room", ["+", "#", "a/b", "a\ntopic #", "a\n", ""])
def test_a_room_cannot_widen_a_topic(room):
    with pytest.raises(ValidationError):
        receivers_of({"esp": {"type": "espresense", "room": room}})
