"""Measures a phone's signal at two spots, and writes the thresholds that part them."""

import asyncio
import math
import time
from contextlib import suppress
from pathlib import Path
from statistics import quantiles
from typing import NamedTuple

from gaitgate.core.events import Event, Sighting
from gaitgate.core.presence import SIGHTING_FRESH_S
from gaitgate.edges.config import Config
from gaitgate.edges.config_editing import write_settings
from gaitgate.edges.mqtt.link import Link, credentials
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.proximity import scanner
from gaitgate.edges.proximity.beacons import Advert, BeaconBook
from gaitgate.edges.proximity.reports import ReceiverReports
from gaitgate.edges.proximity.settings import BluetoothReceiver
from gaitgate.errors import BadMessage, GaitgateError

FEWEST_READINGS = 5
SMALLEST_GAP_DB = 6
LARGEST_MARGIN_DB = 4  # below the gate's level: any more only widens where it opens
FAINTEST_ENTER_DBM = -85  # an approach must be heard well below this first


class Thresholds(NamedTuple):
    enter_dbm: int
    leave_dbm: int


async def measure(config: Config, receiver: str, book: BeaconBook, seconds: float) -> list[float]:
    """The RSSI of every sighting, by one receiver, of the one phone in `book`."""
    settings, events = config.receivers[receiver], list[Event]()
    if isinstance(settings, BluetoothReceiver):

        def on_advert(advert: Advert, rssi: int) -> None:
            if phone := book.identify(advert, time.time()):
                events.append(Sighting(receiver, phone, rssi))

        async with scanner.scanning(settings.adapter, on_advert):
            await asyncio.sleep(seconds)
    else:
        reports = ReceiverReports({receiver: settings}, book)

        def on_message(message: Message) -> None:
            with suppress(BadMessage):
                events.extend(reports.decode(message, time.time()) or ())

        login = credentials(config.broker.tools)
        async with Link(config.broker, login, reports.subscriptions(), on_message) as link:
            await link.ready()
            await asyncio.sleep(seconds)
    readings = [event.rssi for event in events if isinstance(event, Sighting)]
    if not readings:
        raise GaitgateError(
            f"receiver {receiver} did not hear the phone. Check that its beacon is on and is the "
            "enrolled one, and stand within range"
        )
    if len(readings) < (needed := max(FEWEST_READINGS, math.ceil(seconds / SIGHTING_FRESH_S))):
        raise GaitgateError(
            f"too few readings: {len(readings)} in {seconds:g} s, of {needed} needed. Have the "
            "beacon and the receiver report at least once a second, stand a little closer, or "
            "give more --seconds"
        )
    return readings


def choose_thresholds(at_gate: list[float], elsewhere: list[float]) -> Thresholds:
    # Not the extremes: the gate's running median ignores a lone dip or reflection too.
    weak = quantiles(at_gate, n=5, method="inclusive")[0]
    strong = quantiles(elsewhere, n=10, method="inclusive")[-1]
    if weak - strong < SMALLEST_GAP_DB:
        raise GaitgateError(
            f"the two spots cannot be told apart: down to {weak:.0f} dBm at the gate and up to "
            f"{strong:.0f} dBm at the other, and the gate must be {SMALLEST_GAP_DB} dB stronger. "
            "Move the receiver closer to where people stand, shield it from the other spot, "
            "or let an `inside` receiver tell them apart and set the thresholds by hand. "
            "Nothing was changed"
        )
    enter = round(weak - min((weak - strong) / 3, LARGEST_MARGIN_DB))
    if enter < FAINTEST_ENTER_DBM:
        raise GaitgateError(
            f"at {weak:.0f} dBm the phone is too faint at the gate to be heard approaching. Move "
            "the receiver closer, or raise the beacon's power. Nothing was changed"
        )
    return Thresholds(enter, min(max(math.ceil(strong), enter - 10), enter - 5))


def write_thresholds(path: Path, gate: str, thresholds: Thresholds) -> None:
    write_settings(path, ["gates", gate, "approach"], thresholds._asdict())
