"""Who is on the phone page. Its cookie names a phone; all that matters takes a PIN or passkey."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from aiohttp import web

from gaitgate.edges.admin import pairings
from gaitgate.edges.admin.pairings import Holder, PinLocked, Unproven
from gaitgate.edges.store.store import Store
from gaitgate.edges.web.context import SITE, Body, Refusal, Site, read, reply
from gaitgate.edges.web.expiring import Expiring
from gaitgate.edges.web.guards import origin

COOKIE = "gaitgate_phone"

CHALLENGES = web.AppKey("challenges", Expiring[bytes])
CHALLENGE_S = 120.0


class Proof(Body, kw_only=True):
    pin: str | None = None
    passkey: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Visit:
    request: web.Request
    site: Site
    holder: Holder


async def visit_of(request: web.Request) -> Visit:
    site, token = request.app[SITE], request.cookies.get(COOKIE, "")
    if token.isascii() and (holder := await site.run(pairings.paired, token)):
        return Visit(request, site, holder)
    raise Refusal(401, "this phone is not set up, or has lost its access; ask for an invitation")


type Endpoint[Proven: Proof] = Callable[[Visit, Proven], Awaitable[object]]


def proven[Proven: Proof](
    table: web.RouteTableDef, name: str, shape: type[Proven]
) -> Callable[[Endpoint[Proven]], Endpoint[Proven]]:
    """Adds POST /api/me/NAME, whose body must hold the PIN or a passkey's answer."""

    def add(handler: Endpoint[Proven]) -> Endpoint[Proven]:
        async def checked(request: web.Request) -> web.Response:
            visit = await visit_of(request)
            body = await read(request, shape)
            await _prove(visit, body)
            # Again, in case the phone was reported stolen while a slow request came in.
            return reply(await handler(await visit_of(request), body))

        table.post(f"/api/me/{name}")(checked)
        return handler

    return add


async def _prove(visit: Visit, proof: Proof) -> None:
    if proof.passkey is not None:
        await with_passkey(visit, "check", proof.passkey)
    elif not proof.pin:
        raise Unproven("this takes your PIN or passkey")
    else:
        try:
            await visit.site.run(pairings.check_pin, visit.holder, proof.pin)
        except PinLocked as locked:
            if locked.just_now:
                visit.site.reception.report_guessing(visit.holder)
            raise


async def with_passkey(visit: Visit, step: Literal["add", "check"], sent: dict[str, Any]) -> None:
    challenge = visit.request.app[CHALLENGES].pop(visit.holder)
    if challenge is None:
        raise Unproven("the passkey's challenge was used or has expired; try again")

    def verify(store: Store) -> None:
        from gaitgate.edges.admin import passkeys

        ceremony = passkeys.Ceremony(origin(visit.request), challenge)
        (passkeys.add if step == "add" else passkeys.check)(store, visit.holder, ceremony, sent)

    await visit.site.run(verify)
