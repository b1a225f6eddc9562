"""A stand-in for BlueZ on a private D-Bus, which drives the real BleakScanner.

async with fake_bluez(tmp_path, monkeypatch) as bluez:
    ...start scanning, in this process or a child...
    await until(lambda: bluez.adapter.discovering)
    bluez.advertise("AA:BB:CC:DD:EE:01", -60, apple=ibeacon_frame(beacon))
"""

# ruff: noqa: N802

import asyncio
import shutil
import tempfile
from contextlib import asynccontextmanager
from typing import Annotated
from uuid import UUID

from dbus_fast import DBusError, PropertyAccess, Variant
from dbus_fast.aio import MessageBus
from dbus_fast.annotations import (
    DBusBool,
    DBusDict,
    DBusInt16,
    DBusObjectPath,
    DBusSignature,
    DBusStr,
)
from dbus_fast.service import ServiceInterface, dbus_method, dbus_property

ADAPTER_PATH = "/org/bluez/hci0"
BUS_CONF = """<busconfig>
  <listen>unix:tmpdir={sockets}</listen>
  <policy context="default">
    <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>"""

readable = dbus_property(access=PropertyAccess.READ)


def ibeacon_frame(beacon):
    _, uuid, major, minor = beacon.split(":")
    return (
        b"\x02\x15" + UUID(uuid).bytes + int(major).to_bytes(2) + int(minor).to_bytes(2) + b"\xc5"
    )


class Adapter(ServiceInterface):
    def __init__(self):
        super().__init__("org.bluez.Adapter1")
        self.powered = True
        self.discovering = False
        self.deaf = False  # until the next start
        self.stops_to_fail = 0
        self.starts = 0
        self.starting = False
        self.start_s = 0
        self.filters = {}

    @readable
    def Powered(self) -> DBusBool:
        return self.powered

    @readable
    def Discovering(self) -> DBusBool:
        return self.discovering

    @readable
    def Roles(self) -> Annotated[list, DBusSignature("as")]:
        return ["central"]

    @dbus_method(name="SetDiscoveryFilter")
    def set_filter(self, filters: DBusDict) -> None:
        self.filters = {key: variant.value for key, variant in filters.items()}

    @dbus_method(name="StartDiscovery")
    async def start(self) -> None:
        if not self.powered:
            raise DBusError("org.bluez.Error.NotReady", "Resource Not Ready")
        if self.discovering:
            raise DBusError("org.bluez.Error.InProgress", "Operation already in progress")
        self.starting = True
        await asyncio.sleep(self.start_s)
        self.starting, self.discovering, self.deaf = False, True, False
        self.starts += 1

    @dbus_method(name="StopDiscovery")
    def stop(self) -> None:
        if self.starting:
            raise DBusError("org.bluez.Error.InProgress", "Operation already in progress")
        if self.stops_to_fail or not self.discovering:
            self.stops_to_fail = max(self.stops_to_fail - 1, 0)
            raise DBusError("org.bluez.Error.Failed", "No discovery started")
        self.discovering = False


class Device(ServiceInterface):
    def __init__(self, address):
        super().__init__("org.bluez.Device1")
        self.address = address
        self.values = {}

    @readable
    def Address(self) -> DBusStr:
        return self.address

    @readable
    def Alias(self) -> DBusStr:
        return self.address.replace(":", "-")

    @readable
    def Adapter(self) -> DBusObjectPath:
        return ADAPTER_PATH

    @readable
    def RSSI(self) -> DBusInt16:
        return self.values["RSSI"]

    @readable
    def ManufacturerData(self) -> Annotated[dict, DBusSignature("a{qv}")]:
        return self.values["ManufacturerData"]

    @readable
    def ServiceData(self) -> DBusDict:
        return self.values["ServiceData"]


class FakeBluez:
    def __init__(self, bus_address):
        self.bus_address = bus_address

    async def start(self):
        self.adapter, self.devices = Adapter(), {}
        self.bus = await MessageBus(self.bus_address).connect()
        self.bus.export(ADAPTER_PATH, self.adapter)
        await self.bus.request_name("org.bluez")

    async def stop(self):
        self.bus.disconnect()
        await self.bus.wait_for_disconnect()

    def advertise(self, address, rssi, apple=None, eddystone=None):
        if self.adapter.deaf or not self.adapter.discovering:
            return
        device = self.devices.get(address) or Device(address)
        last, uuid = device.values.get("RSSI"), "0000feaa-0000-1000-8000-00805f9b34fb"
        if last and abs(rssi - last) < 8 and "RSSI" not in self.adapter.filters:
            return  # as BlueZ does
        device.values = {
            "RSSI": rssi,
            "ManufacturerData": {0x004C: Variant("ay", apple)} if apple else {},
            "ServiceData": {uuid: Variant("ay", eddystone)} if eddystone else {},
        }
        if address in self.devices:
            device.emit_properties_changed(device.values)
        else:
            self.devices[address] = device
            self.bus.export(f"{ADAPTER_PATH}/dev_{address.replace(':', '_')}", device)

    def withdraw_rssi(self, address):
        self.devices[address].emit_properties_changed({}, ["RSSI"])


@asynccontextmanager
async def fake_bluez(folder, monkeypatch):
    assert shutil.which("dbus-daemon"), "these tests need dbus-daemon; see the README"
    conf = folder / "test-bus.conf"
    conf.write_text(BUS_CONF.format(sockets=tempfile.gettempdir()))
    daemon = await asyncio.create_subprocess_exec(
        *("dbus-daemon", f"--config-file={conf}", "--nofork", "--print-address"),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        address = (await daemon.stdout.readline()).decode().strip()
        assert address, "dbus-daemon did not start"
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
        bluez = FakeBluez(address)
        await bluez.start()
        yield bluez
        await bluez.stop()
    finally:
        daemon.terminate()
        await daemon.wait()
