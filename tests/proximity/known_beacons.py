"""Identities that the proximity tests share."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from gaitgate.edges.proximity.beacons import BeaconBook

UUID = "1de4b189-115e-45f6-b44e-509352269977"
IBEACON = f"ibeacon:{UUID}:100:40004"
UID = "eddystone-uid:00112233445566778899:aabbccddeeff"
UID_FRAME = bytes.fromhex("00e700112233445566778899aabbccddeeff")

# The Bluetooth Core Specification's sample data for ah().
IRK_KEY = "ec0234a357c8ad05341010a60a397d9b"
IRK = f"irk:{IRK_KEY}"
IRK_ADDRESS = "70:81:94:0D:FB:AA"

EID_KEY = "0102030405060708090a111213141516"
EPOCH = 1_700_000_000
EID = f"eddystone-eid:{EID_KEY}:10:{EPOCH}"


def private_address(key, number):
    prand = (0x400000 | number).to_bytes(3)
    cipher = Cipher(algorithms.AES(bytes.fromhex(key)), modes.ECB()).encryptor()
    return prand + cipher.update(bytes(13) + prand)[-3:]


def enrolled():
    book = BeaconBook()
    for phone, beacon in {"android": IBEACON, "tag": UID, "iphone": IRK, "fob": EID}.items():
        book.put(phone, [beacon])
    return book
