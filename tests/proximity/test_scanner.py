import asyncio
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from types import SimpleNamespace

import pytest
from fake_bluez import fake_bluez, ibeacon_frame
from known_beacons import (
    EID_KEY,
    EPOCH,
    IBEACON,
    IRK_ADDRESS,
    IRK_KEY,
    UID_FRAME,
    enrolled,
    private_address,
)
from structlog.testing import capture_logs
from support import until

from gaitgate.core.events import ReceiverReport, Sighting
from gaitgate.edges.proximity import scanner
from gaitgate.edges.proximity.rotating import ephemeral_id
from gaitgate.edges.proximity.settings import BluetoothReceiver
from gaitgate.errors import GaitgateError

FRAME = ibeacon_frame(IBEACON)
ADDRESS = "C2:00:00:00:00:01"
UP, DOWN = ReceiverReport("porch", True), ReceiverReport("porch", False)


@pytest.fixture
async def bluez(tmp_path, monkeypatch):
    for name in ("CHECK_EVERY_S", "FIRST_RETRY_S", "PROBE_S"):
        monkeypatch.setattr(scanner, name, 0.02)
    async with fake_bluez(tmp_path, monkeypatch) as bluez:
        yield bluez


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(scanner, "FIRST_SILENCE_S", 0.1)
    monkeypatch.setattr(scanner, "LONGEST_SILENCE_S", 0.4)


@pytest.fixture
async def porch(bluez):
    porch = SimpleNamespace(events=[], heard=[])
    task = asyncio.create_task(
        scanner.listen(
            "porch", BluetoothReceiver(), enrolled(), porch.events.append, porch.heard.append
        )
    )
    await until(lambda: porch.events)
    yield porch
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
    await until(lambda: not bluez.adapter.discovering)  # a stop may have been under way


async def hears_again(bluez, porch):
    await until(lambda: bluez.advertise(ADDRESS, -55, FRAME) or porch.heard)
    assert Sighting("porch", "android", -55) in porch.events


async def test_hears_each_kind_of_beacon_and_no_stranger(bluez, porch):
    eid = ephemeral_id(bytes.fromhex(EID_KEY), 10, int(time.time()) - EPOCH)
    bluez.advertise("C2:00:00:00:00:09", -40, ibeacon_frame(IBEACON[:-1]))
    bluez.advertise(ADDRESS, -61, FRAME)
    bluez.advertise("C2:00:00:00:00:02", -62, eddystone=UID_FRAME)
    bluez.advertise("C2:00:00:00:00:03", -63, eddystone=b"\x30\xe7" + eid)
    bluez.advertise(IRK_ADDRESS, -64)
    await until(lambda: len(porch.heard) == 5)
    phones = {"android": -61, "tag": -62, "fob": -63, "iphone": -64}
    assert porch.events == [UP, *(Sighting("porch", *heard) for heard in phones.items())]


async def test_small_changes_of_signal_are_heard(bluez, porch):
    for rssi in (-60, -61, -61, -59):
        bluez.advertise(ADDRESS, rssi, FRAME)
    await until(lambda: len(porch.heard) == 4)
    assert [event.rssi for event in porch.events[1:]] == [-60, -61, -61, -59]
    assert bluez.adapter.filters["DuplicateData"] is True


async def test_a_withdrawn_or_unmeasured_reading_is_no_sighting(bluez, porch):
    bluez.advertise(ADDRESS, -60, FRAME)
    bluez.withdraw_rssi(ADDRESS)
    bluez.advertise(ADDRESS, 127, FRAME)
    bluez.advertise(ADDRESS, -70, FRAME)
    await until(lambda: Sighting("porch", "android", -70) in porch.events)
    assert [event.rssi for event in porch.events[1:]] == [-60, -70]


async def test_a_phone_is_followed_as_its_address_rotates_mid_approach(bluez, porch):
    for number, rssi in [(1, -80), (1, -72), (2, -66), (2, -58)]:
        bluez.advertise(private_address(IRK_KEY, number).hex(":").upper(), rssi)
    await until(lambda: len(porch.heard) == 4)
    assert porch.events[1:] == [Sighting("porch", "iphone", rssi) for rssi in (-80, -72, -66, -58)]


async def test_a_silently_deaf_scanner_is_restarted_and_says_so_first(impatient, bluez, porch):
    bluez.adapter.deaf = True
    await hears_again(bluez, porch)
    assert porch.events[:2] == [UP, UP]


async def test_a_failed_stop_does_not_leave_the_scanner_dead(impatient, bluez, porch):
    bluez.adapter.deaf, bluez.adapter.stops_to_fail = True, 2
    await hears_again(bluez, porch)
    assert DOWN in porch.events


async def test_an_empty_street_is_no_failure_and_restarts_back_off(impatient, bluez, porch):
    with capture_logs() as logs:
        await until(lambda: len(logs) >= 4)
        waits = [entry["silent_s"] for entry in logs]
        assert waits[-1] == 0.4 > waits[0]
        assert all(later == min(2 * earlier, 0.4) for earlier, later in pairwise(waits))
        assert set(porch.events) == {UP}

        await hears_again(bluez, porch)
        logs.clear()
        assert (await until(lambda: logs))[0]["silent_s"] == 0.1


async def test_a_bluez_restart_is_reported_as_deafness_and_survived(bluez, porch):
    await bluez.stop()
    await until(lambda: DOWN in porch.events)
    await bluez.start()
    await hears_again(bluez, porch)
    assert [event for event in porch.events if event in (UP, DOWN)][-1] == UP


async def test_a_scan_that_bluez_ended_is_noticed_without_waiting_for_silence(bluez, porch):
    bluez.adapter.discovering = False
    await until(lambda: porch.events == [UP, DOWN, UP])
    await hears_again(bluez, porch)


@pytest.mark.parametrize(("start_s", "parting_s", "starts"), [(0.3, 60, 1), (3600, 0.1, 0)])
async def test_a_scan_that_is_cancelled_as_it_starts_is_stopped_or_given_up(
    bluez, monkeypatch, start_s, parting_s, starts
):
    monkeypatch.setattr(scanner, "PROBE_S", 3600)
    monkeypatch.setattr(scanner, "PARTING_S", parting_s)
    bluez.adapter.start_s = start_s
    probe = asyncio.create_task(scanner.probe(BluetoothReceiver()))
    await until(lambda: bluez.adapter.starting or bluez.adapter.starts)
    probe.cancel()
    with pytest.raises(asyncio.CancelledError):
        await probe
    assert bluez.adapter.starts == starts and not bluez.adapter.discovering


async def test_probe_counts_what_it_hears(bluez, monkeypatch):
    monkeypatch.setattr(scanner, "PROBE_S", 0.5)
    probe = asyncio.create_task(scanner.probe(BluetoothReceiver()))
    await until(lambda: bluez.advertise(ADDRESS, -60) or probe.done())
    assert probe.result() == "hci0 scans; devices heard in 0.5 s: 1"


async def test_probe_names_the_cause_and_the_fix(bluez):
    await bluez.stop()
    with pytest.raises(GaitgateError, match="systemctl start bluetooth"):
        await scanner.probe(BluetoothReceiver())
    await bluez.start()
    with pytest.raises(GaitgateError, match="hci1: there is no such adapter"):
        await scanner.probe(BluetoothReceiver(adapter="hci1"))
    bluez.adapter.powered = False
    with pytest.raises(GaitgateError, match="bluetoothctl power on"):
        await scanner.probe(BluetoothReceiver())


async def test_probe_explains_a_missing_bus(tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    with pytest.raises(GaitgateError, match="D-Bus is out of reach"):
        await scanner.probe(BluetoothReceiver())


def test_bleak_is_not_imported_until_it_is_needed():
    code = "import sys, gaitgate.edges.proximity.scanner; sys.exit('bleak' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
