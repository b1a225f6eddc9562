"""Hashes of what people choose: passwords and PINs. Slow, so never call these in a transaction."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from gaitgate.edges.store.store import Store

if TYPE_CHECKING:
    from argon2 import PasswordHasher

# One thread, so that hashing never takes more than one core, or more than one hash's memory.
_THREAD = ThreadPoolExecutor(1, "hash")


@cache
def _hasher() -> PasswordHasher:
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's Argon2id


def _keyed(store: Store, secret: str) -> bytes:
    """Without the store's key, a stolen database lets nobody try the million PINs."""
    return store.vault.seal("guessable", secret.encode(errors="replace"))


def hashed(store: Store, secret: str) -> str:
    return _THREAD.submit(_hasher().hash, _keyed(store, secret)).result()


def matches(store: Store, secret: str, known: str | None) -> bool:
    from argon2.exceptions import InvalidHashError, VerificationError

    if known is None:
        hashed(store, secret)  # so that the time taken does not tell which names exist
        return False
    try:
        return _THREAD.submit(_hasher().verify, known, _keyed(store, secret)).result()
    except VerificationError, InvalidHashError:
        return False
