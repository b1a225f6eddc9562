"""Broker passwords, hashed in the form that Mosquitto's password file takes."""

import hashlib
import hmac
import secrets
from base64 import b64decode, b64encode

# Mosquitto's own figure. Nobody can guess 128 random bits, so slower hashing would add nothing.
ITERATIONS = 101


def new_password() -> tuple[str, str]:
    """A password, and its hash."""
    password = secrets.token_hex(16)
    return password, _hash(password, secrets.token_bytes(12))


def matches(password: str, password_hash: str) -> bool:
    salt = b64decode(password_hash.split("$")[3])
    return hmac.compare_digest(_hash(password, salt), password_hash)


def _hash(password: str, salt: bytes) -> str:
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(errors="replace"), salt, ITERATIONS)
    return f"$7${ITERATIONS}${b64encode(salt).decode()}${b64encode(digest).decode()}"
