"""Plays the receivers that report over MQTT, each in its own dialect."""

import json

from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.proximity.beacons import parse_beacon
from gaitgate.edges.proximity.reports import Dialect, dialect
from gaitgate.edges.proximity.settings import ReceiverSettings
from gaitgate.errors import GaitgateError

ADDRESS = "C2:00:00:00:00:01"  # a static address, which no IRK resolves


def encode_sighting(name: str, settings: ReceiverSettings, beacon: str, rssi: float) -> Message:
    topic, beacon = _dialect(name, settings).sightings, parse_beacon(beacon)
    if not beacon.startswith("ibeacon:"):
        raise GaitgateError("the simulator plays only iBeacons; give the phone one")
    _, uuid, major, minor = beacon.split(":")
    device = ADDRESS.replace(":", "")
    report: dict[str, object] = {"beacon": beacon, "rssi": rssi}
    if settings.type == "espresense":
        mac, device = device.lower(), f"iBeacon:{uuid}-{major}-{minor}"
        report = {"mac": mac, "id": device, "rssi@1m": -59, "rssi": round(rssi, 2)}
    elif settings.type == "openmqttgateway":
        report = {
            "id": ADDRESS,
            "rssi": round(rssi),
            "model_id": "IBEACON",
            "uuid": uuid.replace("-", ""),
            "major": int(major),
            "minor": int(minor),
            "txpower": -59,
        }
    return Message(topic.replace("+", device), json.dumps(report).encode())


def encode_status(name: str, settings: ReceiverSettings, online: bool) -> Message:
    return Message(_dialect(name, settings).status, b"online" if online else b"offline", True)


def _dialect(name: str, settings: ReceiverSettings) -> Dialect:
    if spoken := dialect(name, settings):
        return spoken
    raise GaitgateError(f"receiver {name}: the simulator cannot play a radio; use `type: mqtt`")
