"""Times IRK and EID resolution in a busy street: python benchmarks/beacons.py

The street runs in virtual time. Costs are processor time, so other load matters little.
"""

import random
import time
from collections.abc import Callable

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from gaitgate.edges.proximity.beacons import Advert, BeaconBook
from gaitgate.edges.proximity.rotating import ephemeral_id

START = 1_800_000_000
ADVERTS_A_SECOND = 1000
EXPONENT = 10
STRANGERS_IN_RANGE = 200

chance = random.Random(0)


def private_address(key: bytes) -> Advert:
    prand = (0x400000 | chance.getrandbits(22)).to_bytes(3)
    hashed = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(bytes(13) + prand)
    return Advert(address=prand + hashed[-3:])


def eid(key: bytes, counter: int = 0) -> Advert:
    return Advert(eddystone=b"\x30\xe7" + ephemeral_id(key, EXPONENT, counter))


def street(
    book: BeaconBook, start: int, seconds: int, new_a_second: int, kind: Callable[[bytes], Advert]
) -> str:
    in_range = [kind(chance.randbytes(16)) for _ in range(STRANGERS_IN_RANGE)]
    costs = []
    for step in range(seconds * ADVERTS_A_SECOND):
        place, wall = chance.randrange(STRANGERS_IN_RANGE), start + step / ADVERTS_A_SECOND
        if step % (ADVERTS_A_SECOND // new_a_second) == 0:
            in_range[place] = kind(chance.randbytes(16))
        began = time.thread_time()
        book.identify(in_range[place], wall)
        if step % 5 == 0:
            book.work(wall)  # as keep_up does when it is busiest
        costs.append(time.thread_time() - began)
    return f"{sum(costs) / seconds:.1%} of a core, longest step {max(costs) * 1000:.1f} ms"


def catch_up(book: BeaconBook, wall: float) -> str:
    costs, busy = [], True
    while busy:
        began = time.thread_time()
        busy = book.work(wall)
        costs.append(time.thread_time() - began)
    return f"{sum(costs) * 1000:.0f} ms, longest step {max(costs) * 1000:.1f} ms"


def enrol(beacons: list[str]) -> BeaconBook:
    book, began = BeaconBook(), time.thread_time()
    for number, beacon in enumerate(beacons):
        book.put(f"phone-{number}", [beacon])
    print(f"  filling the book: {(time.thread_time() - began) * 1000:.0f} ms")
    return book


def measure(phones: int) -> None:
    keys = [chance.randbytes(16) for _ in range(phones)]
    print(f"{phones:,} phones by IRK")
    book = enrol([f"irk:{key.hex()}" for key in keys])
    for wall, label in enumerate(("the first address", "a later address"), START):
        advert, began = private_address(keys[0]), time.thread_time()
        book.identify(advert, wall)
        first_ms = (time.thread_time() - began) * 1000
        print(f"  {label}: {first_ms:.1f} ms, then {catch_up(book, wall)}")
        assert book.identify(advert, wall) == "phone-0"
    print(f"  2 new addresses a second: {street(book, START + 2, 30, 2, private_address)}")
    print(f"  1,000 new a second: {street(book, START + 32, 30, 1000, private_address)}")

    print(f"{phones:,} phones by EID")
    book = enrol([f"eddystone-eid:{key.hex()}:{EXPONENT}:{START}" for key in keys])
    print(f"  the first table: {catch_up(book, START)}")
    print(f"  1,000 new a second: {street(book, START, 30, 1000, eid)}")
    period = 2**EXPONENT
    print(f"  each period of {period} s: {catch_up(book, START + period)}")
    assert book.identify(eid(keys[0], 2 * period), START + period) == "phone-0"


if __name__ == "__main__":
    measure(1000)
    measure(10_000)
