import asyncio
import random
import time
from base64 import b64encode
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_beacons import (
    EID,
    EID_KEY,
    EPOCH,
    IBEACON,
    IRK,
    IRK_ADDRESS,
    IRK_KEY,
    UID,
    UUID,
    enrolled,
    private_address,
)
from support import until

from gaitgate.edges.proximity import rotating
from gaitgate.edges.proximity.beacons import (
    Advert,
    BeaconBook,
    address_bytes,
    describe_beacon,
    parse_beacon,
)
from gaitgate.errors import GaitgateError

IPHONE = Advert(address=address_bytes(IRK_ADDRESS))


def eid_advert(counter, key=EID_KEY):
    return Advert(eddystone=b"\x30\xe7" + rotating.ephemeral_id(bytes.fromhex(key), 10, counter))


def crowded(phones):
    book, chance = enrolled(), random.Random(1)
    for number in range(phones):
        key = chance.randbytes(16).hex()
        book.put(f"phone-{number}", [f"irk:{key}", f"eddystone-eid:{key}:10:0"])
    return book


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (f" iBeacon: {UUID.upper()} : 0100 : 40004\n", IBEACON),
        (f"ibeacon:{UUID.replace('-', '')}:100:40004", IBEACON),
        (f"iBeacon:{UUID}-100-40004", IBEACON),
        (f"ibeacon:{UUID}_100_40004", IBEACON),
        ("Eddystone-UID:0x00112233445566778899:0xAABBCCDDEEFF", UID),
        (EID.upper(), EID),
        (f"IRK:{bytes.fromhex(IRK_KEY).hex(':').upper()}", IRK),
        (f"irk:{b64encode(bytes.fromhex(IRK_KEY)[::-1]).decode()}", IRK),
    ],
)
def test_a_beacon_as_people_type_it_is_stored_one_way(typed, stored):
    assert parse_beacon(typed) == parse_beacon(stored) == stored


@pytest.mark.parametrize(
    "typed",
    [
        IRK_KEY,
        f"{IRK_KEY}:irk",
        f"{IRK}0",
        f"irk:{'0' * 32}",
        f"eddystone-eid:{IRK_KEY}:16:0",
        f"eddystone-eid:{IRK_KEY}:10",
        f"ibeacon:{IRK_KEY}:1:65536",
        "apple:1005:9-26",
    ],
)
def test_a_wrong_beacon_is_refused_without_repeating_its_key(typed):
    with pytest.raises(GaitgateError, match="beacon") as refusal:
        parse_beacon(typed)
    assert IRK_KEY[:8] not in str(refusal.value)


def test_descriptions_hold_no_key():
    described = [describe_beacon(beacon) for beacon in (IBEACON, UID, IRK, EID, IRK_KEY)]
    assert described == [IBEACON, UID, "irk:(secret)", "eddystone-eid:(secret)", "beacon:(secret)"]
    assert IRK_KEY not in repr(Advert(IRK))


@given(st.sampled_from([IBEACON, UID, IRK, EID]), st.integers(0, 70), st.text(max_size=3))
def test_any_mistyping_is_refused_or_usable(beacon, place, noise):
    with suppress(GaitgateError):
        stored, book = parse_beacon(beacon[:place] + noise + beacon[place + 1 :]), BeaconBook()
        book.put("phone", [stored])
        book.work(EPOCH)
        assert book.identify(Advert(parse_beacon(stored)), EPOCH) == "phone"


@given(
    st.sampled_from([b"", b"\x02\x15", b"\x00", b"\x30"]),
    st.integers(0, 30).flatmap(lambda size: st.binary(min_size=size, max_size=size)),
    st.binary(min_size=6, max_size=6),
)
def test_any_frame_on_the_air_is_a_stranger(start, rest, address):
    assert enrolled().identify(Advert(None, address, start + rest, start + rest), EPOCH) is None


def test_the_specifications_irk_vector_resolves():
    assert enrolled().identify(IPHONE, 0) == "iphone"
    assert enrolled().identify(Advert(address=address_bytes("70:81:94:0D:FB:AB")), 0) is None


@pytest.mark.parametrize(("age", "eid"), [(0, "A9B76A71C5F89290"), (2000, "4144413E45FEFA58")])
def test_published_eid_vectors_resolve(age, eid):
    # From Radius Networks' ephemeral_calc, spec/encryptor_spec.rb.
    assert enrolled().identify(Advert(eddystone=bytes.fromhex(f"30e7{eid}")), EPOCH + age) == "fob"


def test_an_eid_is_followed_through_rotations_and_clock_jumps_but_expires():
    book = enrolled()
    for age in [*range(63_000, 68_000, 500), 9_000_000, 5000]:
        for drift, phone in [
            (-2048, None),
            (-1024, "fob"),
            (0, "fob"),
            (1024, "fob"),
            (2048, None),
        ]:
            assert book.identify(eid_advert(age + drift), EPOCH + age) == phone


@pytest.mark.parametrize(
    ("phone", "beacon", "advert"),
    [("android", IBEACON, Advert(IBEACON)), ("iphone", IRK, IPHONE), ("fob", EID, eid_advert(0))],
)
def test_a_shared_beacon_names_nobody_and_changes_apply_at_once(phone, beacon, advert):
    book = enrolled()
    assert book.identify(advert, EPOCH) == phone
    book.put("twin", [beacon])
    assert book.identify(advert, EPOCH) is None
    book.remove(phone)
    assert book.identify(advert, EPOCH) == "twin"
    book.put("twin", [])
    assert book.identify(advert, EPOCH) is None
    book.put("heir", [beacon])
    assert book.identify(advert, EPOCH) == "heir"


def test_a_stranger_is_known_as_soon_as_they_enrol():
    book = BeaconBook()
    book.put("other", [f"irk:{EID_KEY}"])
    assert book.identify(IPHONE, 0) is None
    book.put("iphone", [IRK])
    assert book.identify(IPHONE, 0) == "iphone"


def test_an_address_that_fits_two_keys_names_nobody():
    key, book = f"{1:032x}", enrolled()
    address = private_address(key, 404581)  # found by search
    assert address == private_address(IRK_KEY, 404581)
    book.put("other", [f"irk:{key}"])
    assert book.identify(Advert(address=address), 0) is None


def test_a_flood_of_new_addresses_costs_bounded_work_and_hides_nobody(monkeypatch):
    book, chance, calls = crowded(2000), random.Random(2), []

    class Counted:
        def __init__(self, key, aes=rotating._aes):
            self.cipher = aes(key)

        def update(self, blocks):
            calls.append(len(blocks) // 16)
            return self.cipher.update(blocks)

    monkeypatch.setattr(rotating, "_aes", Counted)
    monkeypatch.setattr(rotating, "ADDRESSES_REMEMBERED", 100)
    assert [book.identify(IPHONE, 0) for _ in range(5)][-1] == "iphone"
    for number in range(20_000):  # in one second
        before = len(calls)
        book.identify(Advert(address=b"\x55" + chance.randbytes(5)), number / 20_000)
        assert len(calls) - before <= rotating.KEYS_A_SLICE
    assert len(calls) <= 2 * rotating.KEY_TRIES_A_SECOND
    assert max(calls) == rotating.ADDRESSES_A_SWEEP
    assert len(book._addresses._strangers) == 100
    assert book.identify(IPHONE, 1) == "iphone"


def test_a_strangers_address_is_tried_only_once():
    book, stranger = crowded(1000), Advert(address=private_address(EID_KEY, 1))
    book.identify(stranger, 0)
    while book.work(0):
        pass
    assert book.identify(stranger, 0) is None
    assert not book.work(0)


async def test_a_large_book_catches_up_between_advertisements():
    book, now = crowded(1100), time.time()
    assert book.identify(IPHONE, now) is None
    task = asyncio.create_task(book.keep_up())
    await until(lambda: book._eids._due[0][0] > now)
    task.cancel()
    assert book.identify(IPHONE, time.time()) == "iphone"
    assert book.identify(eid_advert(int(now) - EPOCH), time.time()) == "fob"
