"""How beacons are written down, and the book that says whose phone an advertisement is."""

import asyncio
import re
import time
from base64 import b64decode
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from gaitgate.edges.proximity.rotating import AddressResolver, EidTable
from gaitgate.errors import GaitgateError

_HEX_16 = "([0-9a-f]{32})"
_UUID = "([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})"
_NUMBER = "([0-9]{1,10})"
_FORMS = {
    "ibeacon": "ibeacon:UUID:MAJOR:MINOR, with major and minor from 0 to 65535",
    "eddystone-uid": "eddystone-uid:NAMESPACE:INSTANCE, of 20 and 12 hex digits",
    "eddystone-eid": "eddystone-eid:KEY:EXPONENT:EPOCH, with a key of 32 hex digits, an exponent "
    "from 0 to 15, and the Unix time at which the beacon's clock read zero",
    "irk": "irk:KEY, as 32 hex digits or as the 24 base64 characters that Keychain shows",
}


def parse_beacon(text: str) -> str:
    """The spelling of a beacon that is stored. Errors never repeat the text: it may be a key."""
    kind, _, rest = "".join(text.split()).partition(":")
    kind, lower = kind.lower(), rest.lower()
    if kind not in _FORMS:
        raise GaitgateError(f"a beacon starts with one of {', '.join(f'{k}:' for k in _FORMS)}")
    if kind == "ibeacon":
        # ESPresense joins the parts with -, and Home Assistant with _.
        found = re.fullmatch(f"{_UUID}[-:_]{_NUMBER}[-:_]{_NUMBER}", lower)
        if found and max(int(found[2]), int(found[3])) <= 0xFFFF:
            return ibeacon(UUID(found[1]), int(found[2]), int(found[3]))
    elif kind == "eddystone-uid":
        if found := re.fullmatch("(?:0x)?([0-9a-f]{20})[-:](?:0x)?([0-9a-f]{12})", lower):
            return f"{kind}:{found[1]}:{found[2]}"
    elif kind == "eddystone-eid":
        found = re.fullmatch(f"{_HEX_16}:{_NUMBER}:{_NUMBER}", lower)
        if found and int(found[2]) <= 15:
            return f"{kind}:{_secret(found[1])}:{int(found[2])}:{int(found[3])}"
    elif found := re.fullmatch(_HEX_16, re.sub("^0x|[-:]", "", lower)):
        return f"irk:{_secret(found[1])}"
    elif re.fullmatch("[A-Za-z0-9+/]{22}==", rest):
        # Keychain holds the least significant byte first.
        return f"irk:{_secret(b64decode(rest)[::-1].hex())}"
    raise GaitgateError(f"write this beacon as {_FORMS[kind]}")


def _secret(key: str) -> str:
    if int(key, 16) == 0:
        raise GaitgateError("this beacon's key is all zeros, which stands for having no key")
    return key


def describe_beacon(text: str) -> str:
    """A stored beacon without its key, safe to print."""
    kind = text.partition(":")[0]
    if kind in ("ibeacon", "eddystone-uid"):
        return text
    return f"{kind if kind in _FORMS else 'beacon'}:(secret)"


def ibeacon(uuid: UUID, major: int, minor: int) -> str:
    return f"ibeacon:{uuid}:{major}:{minor}"


class Advert(NamedTuple):
    """Whatever a receiver learnt of one advertisement."""

    beacon: str | None = None  # as parse_beacon spells it
    address: bytes = b""  # in printed order
    apple: bytes = b""  # manufacturer data under 0x004C
    eddystone: bytes = b""  # service data under 0xFEAA

    def __repr__(self) -> str:
        return "Advert(...)"  # `beacon` may be a key


def address_bytes(text: str) -> bytes:
    """Empty for anything but a Bluetooth address."""
    digits = text.replace(":", "")
    return bytes.fromhex(digits) if re.fullmatch("[0-9a-fA-F]{12}", digits) else b""


class BeaconBook:
    """Only an enrolled identity names a phone, and one that two phones share names neither."""

    def __init__(self) -> None:
        self._beacons: dict[str, frozenset[str]] = {}
        self._phones: dict[str, list[str]] = {}
        self._addresses = AddressResolver()
        self._eids = EidTable()
        self._rotating: dict[str, AddressResolver | EidTable] = {
            "irk": self._addresses,
            "eddystone-eid": self._eids,
        }

    def put(self, phone: str, beacons: Iterable[str]) -> None:
        """Replace a phone's beacons, each as parse_beacon spells it."""
        old, new = self._beacons.pop(phone, frozenset()), frozenset(beacons)
        if new:
            self._beacons[phone] = new
        for beacon in old - new:
            self._phones[beacon].remove(phone)
            if not self._phones[beacon]:
                del self._phones[beacon]
                if resolver := self._rotating.get(beacon.partition(":")[0]):
                    resolver.remove(beacon)
        for beacon in new - old:
            resolver = self._rotating.get(beacon.partition(":")[0])
            if resolver and beacon not in self._phones:
                resolver.add(beacon)
            self._phones.setdefault(beacon, []).append(phone)

    def remove(self, phone: str) -> None:
        self.put(phone, ())

    def identify(self, advert: Advert, wall: float) -> str | None:
        """The phone that sent this, or None for a stranger."""
        beacon = advert.beacon or self._beacon_in(advert, wall)
        if beacon not in self._phones and advert.address:
            beacon = self._addresses.resolve(advert.address, wall)
        phones = self._phones.get(beacon or "", ())
        return phones[0] if len(phones) == 1 else None

    def _beacon_in(self, advert: Advert, wall: float) -> str | None:
        apple, eddystone = advert.apple, advert.eddystone
        if len(apple) == 23 and apple.startswith(b"\x02\x15"):
            major, minor = int.from_bytes(apple[18:20]), int.from_bytes(apple[20:22])
            # BlueZ keeps both kinds of frame for a device that sends them in turn.
            if (beacon := ibeacon(UUID(bytes=apple[2:18]), major, minor)) in self._phones:
                return beacon
        if len(eddystone) in (18, 20) and eddystone[0] == 0x00:
            return f"eddystone-uid:{eddystone[2:12].hex()}:{eddystone[12:18].hex()}"
        if len(eddystone) == 10 and eddystone[0] == 0x30:
            return self._eids.resolve(eddystone[2:], wall)
        return None

    def work(self, wall: float) -> bool:
        """One short slice of the work on rotating identities. True while more remains."""
        return self._addresses.work(wall) | self._eids.work(wall)

    async def keep_up(self) -> None:
        """Run for ever. A look-up does only one slice itself, too little for a large book."""
        while True:
            busy = self.work(time.time())
            await asyncio.sleep(0.005 if busy else 0.25)
