"""The store's key, and what it encrypts and seals."""

import hmac
import os
from pathlib import Path

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from gaitgate.edges.files import read_secret
from gaitgate.edges.store.database import StoreError
from gaitgate.errors import GaitgateError

KEY_BYTES = 32
NONCE_BYTES = 12
SEAL_BYTES = 16


class Vault:
    def __init__(self, key_file: Path) -> None:
        try:
            key = bytes.fromhex(read_secret(key_file))
        except ValueError:
            key = b""
        if len(key) != KEY_BYTES:
            raise GaitgateError(f"{key_file}: not a store key, which is {2 * KEY_BYTES} hex digits")
        self._cipher = AESGCM(hmac.digest(key, b"encrypt", "sha256"))
        self._sealer = hmac.new(hmac.digest(key, b"seal", "sha256"), digestmod="sha256")

    def encrypt(self, data: bytes, row: str) -> bytes:
        """`row` names the place where the result is kept; it decrypts nowhere else."""
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, row.encode())

    def decrypt(self, secret: bytes, row: str) -> bytes:
        try:
            return self._cipher.decrypt(secret[:NONCE_BYTES], secret[NONCE_BYTES:], row.encode())
        except InvalidTag, ValueError:
            raise StoreError(f"the stored {row} is damaged or was altered") from None

    def seal(self, *values: object) -> bytes:
        sealer = self._sealer.copy()
        sealer.update(msgspec.msgpack.encode(values))
        return sealer.digest()[:SEAL_BYTES]
