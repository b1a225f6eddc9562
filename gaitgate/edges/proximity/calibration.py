"""Measures a phone's signal at two spots, and writes the thresholds that part them."""

import asyncio
import io
import math
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from statistics import quantiles
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from gaitgate.core.events import Event, Sighting
from gaitgate.core.presence import SIGHTING_FRESH_S
from gaitgate.edges.config import Config, load_config
from gaitgate.edges.files import write_private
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
            "beacon and the receiver report at least once a second, or stand a little closer"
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
            "or add an `inside` receiver. Nothing was changed"
        )
    enter = round(weak - min((weak - strong) / 3, LARGEST_MARGIN_DB))
    if enter < FAINTEST_ENTER_DBM:
        raise GaitgateError(
            f"at {weak:.0f} dBm the phone is too faint at the gate to be heard approaching. Move "
            "the receiver closer, or raise the beacon's power. Nothing was changed"
        )
    return Thresholds(enter, min(max(math.ceil(strong), enter - 10), enter - 5))


def write_thresholds(path: Path, gate: str, thresholds: Thresholds) -> None:
    """Replace the file only with one that means the same in every other respect."""
    path, values = path.resolve(), thresholds._asdict()
    wanted = load_config(path).model_dump()
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    draft, old = path.with_name(f".{path.name}.calibrated"), path.stat()
    try:
        wanted["gates"][gate]["approach"].update(values)
        document = yaml.load(path.read_text(encoding="utf-8-sig"))
        section = document["gates"][gate]
        if "approach" not in section:
            section.insert(0, "approach", {})  # at the end it would follow the next key's comment
        section["approach"].update(values)
        yaml.dump(document, text)
        write_private(draft, text.getvalue(), stat.S_IMODE(old.st_mode))
        os.chown(draft, old.st_uid, old.st_gid)
        if load_config(draft).model_dump() != wanted:
            raise GaitgateError("other settings would change too, as through a YAML anchor")
        draft.replace(path)
    except (GaitgateError, OSError, UnicodeError, KeyError, YAMLError) as error:
        # A YAML error quotes the line, which may hold a secret.
        cause = "its YAML cannot be rewritten" if isinstance(error, YAMLError) else error
        raise GaitgateError(
            f"{path} is unchanged: {cause}. Set `enter_dbm: {thresholds.enter_dbm}` and "
            f"`leave_dbm: {thresholds.leave_dbm}` under gates.{gate}.approach yourself"
        ) from None
    finally:
        draft.unlink(missing_ok=True)
