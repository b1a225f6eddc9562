"""Passkeys, each bound to one paired phone. Slow to import, so it is loaded when first needed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import webauthn
from webauthn.helpers import options_to_json_dict, parse_authentication_credential_json
from webauthn.helpers.exceptions import WebAuthnException
from webauthn.helpers.structs import (
    AuthenticatorSelectionCriteria,
    PublicKeyCredentialDescriptor,
    UserVerificationRequirement,
)

from gaitgate.edges.admin.pairings import Holder, Unproven, forgive, note
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

MAX_PASSKEYS = 5  # for each phone
# A face, a finger or the screen lock: merely holding the phone must not do.
_VERIFIED = UserVerificationRequirement.REQUIRED


class Ceremony(NamedTuple):
    origin: str
    challenge: bytes

    @property
    def party(self) -> str:
        return urlsplit(self.origin).hostname or ""


def options(store: Store, holder: Holder, ceremony: Ceremony) -> dict[str, Any]:
    """For the browser's `navigator.credentials`: how to `create` a passkey, and to `get` one."""
    rows = store.db.rows("SELECT id FROM passkeys WHERE phone = ?", holder.phone)
    known = [PublicKeyCredentialDescriptor(id=number) for (number,) in rows]
    create = webauthn.generate_registration_options(
        rp_id=ceremony.party,
        rp_name="gaitgate",
        user_name=holder.phone,
        challenge=ceremony.challenge,
        exclude_credentials=known,
        authenticator_selection=AuthenticatorSelectionCriteria(user_verification=_VERIFIED),
    )
    get = webauthn.generate_authentication_options(
        rp_id=ceremony.party,
        challenge=ceremony.challenge,
        allow_credentials=known,
        user_verification=_VERIFIED,
    )
    return {"create": options_to_json_dict(create), "get": options_to_json_dict(get)}


def add(store: Store, holder: Holder, ceremony: Ceremony, credential: dict[str, Any]) -> None:
    with _refusing():
        made = webauthn.verify_registration_response(
            credential=credential,
            expected_challenge=ceremony.challenge,
            expected_rp_id=ceremony.party,
            expected_origin=ceremony.origin,
            require_user_verification=True,
        )
    with store.db.writing():
        note(store, holder, "added a passkey")
        held = store.db.value("SELECT count(*) FROM passkeys WHERE phone = ?", holder.phone)
        if held >= MAX_PASSKEYS:
            raise GaitgateError(f"this phone has {MAX_PASSKEYS} passkeys already")
        if not store.db.run(
            "INSERT INTO passkeys VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            made.credential_id,
            holder.phone,
            made.credential_public_key,
            made.sign_count,
            time.time(),
        ):
            raise GaitgateError("this passkey has been added already")


def check(store: Store, holder: Holder, ceremony: Ceremony, credential: dict[str, Any]) -> None:
    with _refusing():
        answer = parse_authentication_credential_json(credential)
        sql = "SELECT public_key, sign_count FROM passkeys WHERE id = ? AND phone = ?"
        [(public_key, sign_count)] = store.db.rows(sql, answer.raw_id, holder.phone)
        signed = webauthn.verify_authentication_response(
            credential=answer,
            expected_challenge=ceremony.challenge,
            expected_rp_id=ceremony.party,
            expected_origin=ceremony.origin,
            credential_public_key=public_key,
            credential_current_sign_count=sign_count,
            require_user_verification=True,
        )
    with store.db.writing():
        sql = "UPDATE passkeys SET sign_count = ? WHERE id = ?"
        store.db.run(sql, signed.new_sign_count, answer.raw_id)
        forgive(store, holder)


def remove_all(store: Store, holder: Holder) -> None:
    with store.db.writing():
        store.db.run("DELETE FROM passkeys WHERE phone = ?", holder.phone)
        note(store, holder, "removed the phone's passkeys")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except WebAuthnException, ValueError, TypeError, LookupError:  # malformed input gives these
        raise Unproven("the passkey was not accepted") from None
