"""Receivers that report over MQTT: their topics, and their payloads as events."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, NamedTuple

import msgspec

from gaitgate.core.events import Event, ReceiverReport, Sighting
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.proximity.beacons import Advert, BeaconBook, address_bytes, parse_beacon
from gaitgate.edges.proximity.settings import (
    EspresenseReceiver,
    MqttReceiver,
    OpenMqttGatewayReceiver,
    ReceiverSettings,
)
from gaitgate.errors import BadMessage, GaitgateError

MAX_REPORT_BYTES = 4096
NO_RSSI = -127  # what BlueZ's clients give once it withdraws a reading

# Zero and above mean "not measured", and must not pass for a phone that is very near.
Rssi = Annotated[float, msgspec.Meta(ge=-128, lt=0)]
Hex = Annotated[str, msgspec.Meta(pattern=r"^(?:[0-9a-fA-F]{2})*\Z")]
# The Theengs decoder reads major and minor as signed.
Number16 = Annotated[int, msgspec.Meta(ge=-0x8000, le=0xFFFF)]


class _OwnReport(msgspec.Struct):
    beacon: str
    rssi: Rssi

    def advert(self) -> Advert:
        try:
            return Advert(parse_beacon(self.beacon))
        except GaitgateError as error:
            raise BadMessage(str(error)) from None


class _EspresenseReport(msgspec.Struct):
    id: str
    mac: str = ""
    rssi: Rssi = NO_RSSI

    def advert(self) -> Advert:
        # Any other id is an alias or a fingerprint, which two phones can share.
        beacon = None
        if self.id.startswith(("iBeacon:", "irk:")):
            with suppress(GaitgateError):
                beacon = parse_beacon(self.id)
        # The firmware prints the namespace's fifth byte twice.
        elif found := re.fullmatch(r"eddy:(\w{8})(\w\w)\2?(\w{10})-(\w{12})", self.id):
            beacon = "eddystone-uid:{}{}{}:{}".format(*found.groups())
        return Advert(beacon, address_bytes(self.mac))


class _GatewayReport(msgspec.Struct):
    id: str
    rssi: Rssi = NO_RSSI
    mac: str = ""  # when `id` holds the beacon's UUID instead
    uuid: str = ""
    major: Number16 | None = None
    minor: Number16 | None = None
    manufacturerdata: Hex = ""
    servicedata: Hex = ""
    servicedatauuid: str = ""

    def advert(self) -> Advert:
        beacon = None
        if self.major is not None and self.minor is not None:
            with suppress(GaitgateError):
                numbers = f"{self.major & 0xFFFF}:{self.minor & 0xFFFF}"
                beacon = parse_beacon(f"ibeacon:{self.uuid}:{numbers}")
        maker = bytes.fromhex(self.manufacturerdata)
        is_eddystone = self.servicedatauuid.lower().removeprefix("0x") == "feaa"
        return Advert(
            beacon,
            address_bytes(self.id) or address_bytes(self.mac),
            maker[2:] if maker.startswith(b"\x4c\x00") else b"",
            bytes.fromhex(self.servicedata) if is_eddystone else b"",
        )


class Dialect(NamedTuple):
    sightings: str  # a filter
    status: str
    report: type[_OwnReport | _EspresenseReport | _GatewayReport]
    commands: tuple[str, ...] = ()  # where the device takes its own settings


def dialect(name: str, settings: ReceiverSettings) -> Dialect | None:
    """None for a receiver that does not use the broker."""
    match settings:
        case MqttReceiver():
            base = f"gaitgate/receiver/{name}"
            return Dialect(f"{base}/sighting", f"{base}/status", _OwnReport)
        case EspresenseReceiver(room=room):
            base, sightings = f"espresense/rooms/{room}", f"espresense/devices/+/{room}"
            return Dialect(sightings, f"{base}/status", _EspresenseReport, (f"{base}/+/set",))
        case OpenMqttGatewayReceiver(gateway=gateway):
            base = f"home/{gateway}"
            commands = (f"{base}/commands/MQTTtoBT/config",)
            return Dialect(f"{base}/BTtoMQTT/+", f"{base}/LWT", _GatewayReport, commands)
    return None


def receiver_topics(name: str, settings: ReceiverSettings) -> tuple[list[str], list[str]]:
    """The filters that the receiver's own login must read, and those it must write."""
    spoken = dialect(name, settings)
    return (list(spoken.commands), [spoken.sightings, spoken.status]) if spoken else ([], [])


class ReceiverReports:
    """`heard` is given the receiver's name for each live report of any device.

    ESPresense puts a phone's IRK in the topic, so never log the topic of one of these messages.
    """

    def __init__(
        self,
        receivers: Mapping[str, ReceiverSettings],
        book: BeaconBook,
        heard: Callable[[str], None] = lambda receiver: None,
    ) -> None:
        self._book = book
        self._heard = heard
        self._routes: dict[str, tuple[str, Dialect]] = {}
        for name, settings in receivers.items():
            if spoken := dialect(name, settings):
                if twin := self._routes.get(spoken.status):
                    raise GaitgateError(
                        f"receivers '{twin[0]}' and '{name}' are one device; keep one of them"
                    )
                self._routes[spoken.sightings] = self._routes[spoken.status] = (name, spoken)

    def subscriptions(self) -> list[str]:
        return list(self._routes)

    def decode(self, message: Message, wall: float) -> list[Event] | None:
        """None if the topic is no receiver's."""
        route = self._routes.get(message.topic) or self._routes.get(_filter_of(message.topic))
        if route is None:
            return None
        name, spoken = route
        if len(message.payload) > MAX_REPORT_BYTES:
            raise BadMessage(f"receiver {name}: over {MAX_REPORT_BYTES} bytes", "too_large")
        if not message.payload:
            return []  # someone cleared a retained message
        if message.topic == spoken.status:
            status = message.payload.strip().lower()
            if status not in (b"online", b"offline"):
                raise BadMessage(f"receiver {name}: a status is `online` or `offline`")
            return [ReceiverReport(name, status == b"online")]
        if message.retain:
            return []
        try:
            report = msgspec.json.decode(message.payload, type=spoken.report)
            advert = report.advert()
        except (msgspec.DecodeError, UnicodeError, RecursionError, BadMessage) as error:
            raise BadMessage(f"receiver {name}: {error}") from None
        if report.rssi <= NO_RSSI:
            return []
        self._heard(name)
        phone = self._book.identify(advert, wall)
        return [Sighting(name, phone, report.rssi)] if phone else []


def _filter_of(topic: str) -> str:
    """The topic with + in the place of the device."""
    match topic.split("/", 4):
        case ["espresense", "devices", _, room]:
            return f"espresense/devices/+/{room}"
        case ["home", gateway, "BTtoMQTT", _]:
            return f"home/{gateway}/BTtoMQTT/+"
    return topic
