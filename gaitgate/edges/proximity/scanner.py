"""This machine's own Bluetooth adapter, through bleak and BlueZ."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog

from gaitgate.core.events import Event, ReceiverReport, Sighting
from gaitgate.edges.proximity.beacons import Advert, BeaconBook, address_bytes
from gaitgate.edges.proximity.reports import NO_RSSI
from gaitgate.edges.proximity.settings import BluetoothReceiver
from gaitgate.errors import GaitgateError

APPLE = 0x004C
EDDYSTONE = "0000feaa-0000-1000-8000-00805f9b34fb"
ADAPTER = "org.bluez.Adapter1"

CHECK_EVERY_S = 2.0
CALL_TIMEOUT_S = 10.0
PARTING_S = 2.0  # that a start may hold up a shutdown
FIRST_SILENCE_S = 30.0
LONGEST_SILENCE_S = 900.0
FIRST_RETRY_S = 1.0
LONGEST_RETRY_S = 30.0
PROBE_S = 2.0

# A word from BlueZ's, D-Bus's or bleak's error, and what to do about it.
ADVICE = {
    "AccessDenied": "add this user to the `bluetooth` group",
    "ServiceUnknown": "BlueZ is not running; try `systemctl start bluetooth`",
    "NotReady": "it is switched off; try `rfkill unblock bluetooth` and `bluetoothctl power on`",
    "not found": "there is no such adapter; set `adapter` to a name in /sys/class/bluetooth",
    "Errno": "the system D-Bus is out of reach; in a container, mount /run/dbus",
}

log = structlog.get_logger()


async def listen(
    name: str,
    settings: BluetoothReceiver,
    book: BeaconBook,
    emit: Callable[[Event], None],
    heard: Callable[[str], None] = lambda receiver: None,
) -> None:
    """Scan for ever. `heard` is given `name` for each advertisement of any device."""
    silence_s, retry_s, problem = FIRST_SILENCE_S, FIRST_RETRY_S, ""
    quiet_since: float | None = None  # None until the scan has been reported

    def on_advert(advert: Advert, rssi: int) -> None:
        nonlocal silence_s, quiet_since
        # A sighting ahead of the report would pass off a deaf spell as the phone's absence.
        if quiet_since is not None:
            silence_s, quiet_since = FIRST_SILENCE_S, time.monotonic()
            heard(name)
            if phone := book.identify(advert, time.time()):
                emit(Sighting(name, phone, rssi))

    while True:
        quiet_since = None
        try:
            async with scanning(settings.adapter, on_advert):
                quiet_since = time.monotonic()
                emit(ReceiverReport(name, True))
                while time.monotonic() - quiet_since < silence_s:
                    await asyncio.sleep(CHECK_EVERY_S)
                    await _confirm_scanning(settings.adapter)
                    retry_s, problem = FIRST_RETRY_S, ""
            # Scans die without a word, but streets are also empty, so wait longer each time.
            log.info("scanner_restarted", receiver=name, silent_s=silence_s)
            silence_s = min(silence_s * 2, LONGEST_SILENCE_S)
        except GaitgateError as error:
            emit(ReceiverReport(name, False))
            if str(error) != problem:
                problem = str(error)
                log.warning("scanner_failed", receiver=name, problem=problem)
            await asyncio.sleep(retry_s)
            retry_s = min(retry_s * 2, LONGEST_RETRY_S)


async def probe(settings: BluetoothReceiver) -> str:
    """Scan briefly and say what was heard, or raise GaitgateError with the cause and its fix."""
    addresses: set[bytes] = set()
    async with scanning(settings.adapter, lambda advert, _: addresses.add(advert.address)):
        await asyncio.sleep(PROBE_S)
    return f"{settings.adapter} scans; devices heard in {PROBE_S:g} s: {len(addresses)}"


@asynccontextmanager
async def scanning(adapter: str, on_advert: Callable[[Advert, int], None]) -> AsyncIterator[None]:
    from bleak import BleakScanner
    from bleak.backends.device import BLEDevice
    from bleak.backends.scanner import AdvertisementData

    def detected(device: BLEDevice, data: AdvertisementData) -> None:
        if NO_RSSI < data.rssi < 0:
            apple = data.manufacturer_data.get(APPLE, b"")
            eddystone = data.service_data.get(EDDYSTONE, b"")
            on_advert(Advert(None, address_bytes(device.address), apple, eddystone), data.rssi)

    # Without an RSSI filter, BlueZ hides changes of under 8 dB.
    scanner = BleakScanner(
        detected, bluez={"adapter": adapter, "filters": {"RSSI": -100, "DuplicateData": True}}
    )
    starting = asyncio.create_task(scanner.start())
    try:
        async with _explained(adapter):
            await asyncio.shield(starting)
    except GaitgateError:
        starting.cancel()
        # After a failed stop BlueZ refuses every start, and bleak will not send a second stop.
        with suppress(GaitgateError):
            await _call(adapter, ADAPTER, "StopDiscovery")
        raise
    except asyncio.CancelledError:
        # BlueZ goes on with a start that it was asked for, and takes no stop until that is done.
        with suppress(GaitgateError):
            async with _explained(adapter), asyncio.timeout(PARTING_S):
                await starting
                await scanner.stop()
        raise
    try:
        yield
    finally:
        with suppress(GaitgateError):  # if it matters, the next start fails
            async with _explained(adapter):
                await scanner.stop()


async def _confirm_scanning(adapter: str) -> None:
    """bleak says nothing when BlueZ restarts or the adapter is switched off."""
    (properties,) = await _call(adapter, "org.freedesktop.DBus.Properties", "GetAll", ADAPTER)
    if "Discovering" in properties and not properties["Discovering"].value:
        raise GaitgateError(f"Bluetooth adapter {adapter}: BlueZ ended the scan")


async def _call(adapter: str, interface: str, member: str, *texts: str) -> list[Any]:
    from bleak.backends.bluezdbus.manager import get_global_bluez_manager
    from bleak.backends.bluezdbus.utils import assert_reply
    from dbus_fast import Message

    path, signature = f"/org/bluez/{adapter}", "s" * len(texts)
    message = Message("org.bluez", path, interface, member, signature=signature, body=list(texts))
    async with _explained(adapter):
        # A scan belongs to the connection that began it, so this must be bleak's own.
        bus = (await get_global_bluez_manager())._bus
        assert bus
        reply = await bus.call(message)
        assert_reply(reply)
        return list(reply.body)


@asynccontextmanager
async def _explained(adapter: str) -> AsyncIterator[None]:
    """Bounds a call to BlueZ in time, and turns its failure into advice."""
    from bleak.exc import BleakError
    from dbus_fast import DBusFastError

    try:
        async with asyncio.timeout(CALL_TIMEOUT_S):
            yield
    except (BleakError, DBusFastError, OSError, EOFError) as error:
        cause = str(error) or "no answer"
        fixes = (fix for word, fix in ADVICE.items() if word in cause)
        fix = next(fixes, "if this lasts, try `systemctl restart bluetooth`")
        raise GaitgateError(f"Bluetooth adapter {adapter}: {fix} ({cause})") from error
