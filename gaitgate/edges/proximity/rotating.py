"""Identities that change on the air: private addresses, and Eddystone-EID.

Both need AES under every enrolled key, so both work in slices that leave the event loop free.
"""

import heapq
from collections import OrderedDict
from dataclasses import dataclass, field

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

KEYS_A_SLICE = 500
KEY_TRIES_A_SECOND = 40_000  # caps what a flood of new addresses can cost
ADDRESSES_A_SWEEP = 256  # any more wait for their next advertisement
ADDRESSES_REMEMBERED = 20_000  # of strangers, and as many again of enrolled phones
EIDS_A_SLICE = 25


def _aes(key: bytes) -> CipherContext:
    # Both specifications define their functions on single blocks, which is what ECB gives.
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor()


def ephemeral_id(key: bytes, exponent: int, counter: int) -> bytes:
    """What an Eddystone-EID beacon sends when its clock reads `counter` seconds."""
    start = ((counter >> exponent << exponent) % 2**32).to_bytes(4)
    temporary_key = _aes(key).update(bytes(11) + b"\xff\0\0" + start[:2])
    return _aes(temporary_key).update(bytes(11) + bytes([exponent]) + start)[:8]


@dataclass(slots=True)
class _Sweep:
    addresses: list[bytes]
    keys_left: list[str]
    matches: dict[bytes, list[str]] = field(default_factory=dict)


class AddressResolver:
    """Finds the IRK behind a private address.

    A call to AES costs far more than a block does, so new addresses share one sweep of the keys.
    """

    def __init__(self) -> None:
        self._ciphers: dict[str, CipherContext | None] = {}  # made at first use
        self._known: OrderedDict[bytes, str] = OrderedDict()
        self._strangers: OrderedDict[bytes, None] = OrderedDict()
        self._waiting: set[bytes] = set()
        self._sweep: _Sweep | None = None
        self._tries_left = float(KEY_TRIES_A_SECOND)
        self._worked_at = 0.0

    def add(self, irk: str) -> None:
        self._ciphers[irk] = None
        self._strangers.clear()  # one of them may be this phone
        if self._sweep:
            self._sweep.keys_left.append(irk)

    def remove(self, irk: str) -> None:
        del self._ciphers[irk]

    def resolve(self, address: bytes, wall: float) -> str | None:
        """None for a stranger, and for a new address until a sweep has finished with it."""
        if not self._ciphers or address[0] >> 6 != 0b01 or address in self._strangers:
            return None
        if address not in self._known:
            if len(self._waiting) < ADDRESSES_A_SWEEP:
                self._waiting.add(address)
            self.work(wall)
        return self._known.get(address)

    def work(self, wall: float) -> bool:
        """Do one slice, if the rate allows. True while more remains."""
        earned = abs(wall - self._worked_at) * KEY_TRIES_A_SECOND
        self._tries_left = min(self._tries_left + earned, KEY_TRIES_A_SECOND)
        self._worked_at = wall
        if self._tries_left >= KEYS_A_SLICE:
            if self._waiting and not self._sweep:
                self._sweep = _Sweep(list(self._waiting), list(self._ciphers))
                self._waiting.clear()
            if self._sweep:
                self._advance(self._sweep)
        return bool(self._sweep or self._waiting)

    def _advance(self, sweep: _Sweep) -> None:
        keys = [irk for irk in sweep.keys_left[-KEYS_A_SLICE:] if irk in self._ciphers]
        del sweep.keys_left[-KEYS_A_SLICE:]
        self._tries_left -= len(keys)
        blocks = b"".join([bytes(13) + address[:3] for address in sweep.addresses])
        hashes = np.array([int.from_bytes(address[3:]) for address in sweep.addresses], "u4")
        output = b"".join(
            [(self._ciphers[irk] or self._prepare(irk)).update(blocks) for irk in keys]
        )
        tails = np.frombuffer(output, ">u4")[3::4].reshape(len(keys), len(hashes)) & 0xFFFFFF
        for hit in np.flatnonzero(tails == hashes).tolist():
            key, address = divmod(hit, len(hashes))
            sweep.matches.setdefault(sweep.addresses[address], []).append(keys[key])
        if not sweep.keys_left:
            self._finish(sweep)

    def _prepare(self, irk: str) -> CipherContext:
        cipher = self._ciphers[irk] = _aes(bytes.fromhex(irk.removeprefix("irk:")))
        return cipher

    def _finish(self, sweep: _Sweep) -> None:
        self._sweep = None
        self._waiting.difference_update(sweep.addresses)
        for address in sweep.addresses:
            # The hash has only 24 bits. An address that fits two keys is nobody's.
            if len(keys := set(sweep.matches.get(address, ()))) == 1:
                self._known[address] = keys.pop()
            else:
                self._strangers[address] = None
        for remembered in (self._known, self._strangers):
            while len(remembered) > ADDRESSES_REMEMBERED:
                remembered.popitem(last=False)


class EidTable:
    """Each beacon's identifiers for this period and, since clocks drift, the two beside it."""

    def __init__(self) -> None:
        self._periods: dict[str, dict[int, bytes]] = {}
        self._identifiers: dict[bytes, tuple[str, range]] = {}  # the beacon, and when it is valid
        self._due: list[tuple[float, str]] = []  # a heap, with one entry for each of _scheduled
        self._scheduled: set[str] = set()
        self._latest = 0.0

    def add(self, beacon: str) -> None:
        self._periods[beacon] = {}
        if beacon in self._scheduled:
            self._refresh(beacon, self._latest)
        else:
            self._scheduled.add(beacon)
            heapq.heappush(self._due, (0.0, beacon))

    def remove(self, beacon: str) -> None:
        for identifier in self._periods.pop(beacon).values():
            self._identifiers.pop(identifier, None)

    def resolve(self, identifier: bytes, wall: float) -> str | None:
        beacon, valid = self._identifiers.get(identifier, (None, range(0)))
        if int(wall) not in valid:
            self.work(wall)
            beacon, valid = self._identifiers.get(identifier, (None, range(0)))
        return beacon if int(wall) in valid else None

    def work(self, wall: float) -> bool:
        """Do one slice. True while more remains."""
        if wall < self._latest - 1:  # the clock was set back
            self._due = [(0.0, beacon) for beacon in sorted(self._scheduled)]
        self._latest = wall
        for _ in range(EIDS_A_SLICE):
            if not self._due or self._due[0][0] > wall:
                return False
            beacon = heapq.heappop(self._due)[1]
            if beacon in self._periods:
                heapq.heappush(self._due, (self._refresh(beacon, wall), beacon))
            else:
                self._scheduled.remove(beacon)
        return True

    def _refresh(self, beacon: str, wall: float) -> float:
        """Returns when the beacon's next period starts."""
        _, key, *numbers = beacon.split(":")
        exponent, epoch = map(int, numbers)
        length, now = 1 << exponent, (int(wall) - epoch) >> exponent
        periods = self._periods[beacon]
        wanted = {now - 1, now, now + 1}
        for period in periods.keys() - wanted:
            self._identifiers.pop(periods.pop(period), None)
        for period in wanted - periods.keys():
            periods[period] = ephemeral_id(bytes.fromhex(key), exponent, period * length)
            start = epoch + period * length
            self._identifiers[periods[period]] = (beacon, range(start - length, start + 2 * length))
        return epoch + (now + 1) * length
