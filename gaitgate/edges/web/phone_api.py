"""What a resident does on their phone: join, open a gate the second way, and see to their data."""

import secrets
from base64 import b64encode
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from aiohttp import web

from gaitgate.core.actions import Outcome
from gaitgate.edges.admin import invitations, log, pairings, phones, privacy, residents, templates
from gaitgate.edges.admin.confirmations import settle
from gaitgate.edges.mqtt import topics
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.edges.web.context import SITE, Body, read, reply
from gaitgate.edges.web.guards import origin, set_cookie
from gaitgate.edges.web.proofs import (
    CHALLENGES,
    COOKIE,
    Proof,
    Visit,
    proven,
    visit_of,
    with_passkey,
)
from gaitgate.edges.web.residents_api import described, erase_resident
from gaitgate.errors import GaitgateError

COOKIE_S = 400 * DAY_S  # the longest that browsers allow; each visit renews it
HISTORY = 100

routes = web.RouteTableDef()


class Token(Body):
    token: str


class Acceptance(Token):
    pin: str
    consent: bool


class Opening(Proof):
    gate: str
    my_walk: bool = False
    unheard: bool = False


class NewPin(Proof):
    new_pin: str


class NewPasskey(Proof):
    credential: dict[str, Any]


class Forgetting(Proof):
    template: Annotated[int, msgspec.Meta(ge=0, le=log.MAX_ID)]


@routes.post("/api/invitation/check")
async def check_invitation(request: web.Request) -> web.Response:
    site = request.app[SITE]
    holder = await site.run(invitations.invited, (await read(request, Token)).token)
    person = await site.run(residents.show_resident, holder.resident)
    return reply(
        {
            "name": person.full_name or person.name,
            "consented": person.consented is not None,
            "log_days": site.config.store.audit_days,
        }
    )


@routes.post("/api/invitation/accept")
async def accept_invitation(request: web.Request) -> web.Response:
    sent, response = await read(request, Acceptance), reply()
    token = await request.app[SITE].run(invitations.accept, sent.token, sent.pin, sent.consent)
    set_cookie(request, response, COOKIE, token, COOKIE_S)
    return response


@routes.get("/api/me")
async def me(request: web.Request) -> web.Response:
    """No more than the page needs, since a thief with the phone can read it."""
    visit = await visit_of(request)
    site, holder = visit.site, visit.holder
    person = await site.run(described, site, holder.resident)
    phone = next(phone for phone in person["phones"] if phone["name"] == holder.phone)
    response = reply(
        {
            "name": person["full_name"] or person["name"],
            "consented": person["consented"] is not None,
            "enrolment": person["enrolment"],
            "suspended": phone["suspended"],
            "has_streamed": phone["motion_heard"] is not None,
            "passkeys": phone["pairing"].passkeys,
            "heard": site.reception.last_heard(holder.phone),
            "gates": site.reception.standings(holder),
            "log_days": site.config.store.audit_days,
        }
    )
    set_cookie(request, response, COOKIE, request.cookies[COOKIE], COOKIE_S)
    return response


@routes.post("/api/me/challenge")
async def challenge(request: web.Request) -> web.Response:
    visit, fresh = await visit_of(request), secrets.token_bytes(32)
    request.app[CHALLENGES].put(visit.holder, fresh)

    def options(store: Store) -> object:
        from gaitgate.edges.admin import passkeys

        return passkeys.options(store, visit.holder, passkeys.Ceremony(origin(request), fresh))

    return reply(await visit.site.run(options))


@proven(routes, "open", Opening)
async def open_gate(visit: Visit, asked: Opening) -> object:
    admission = await visit.site.reception.open_second_way(
        asked.gate, visit.holder, my_walk=asked.my_walk, unheard=asked.unheard
    )
    decision, learnt = admission.decision, False
    if decision.outcome is not Outcome.KEPT_SHUT:
        with suppress(GaitgateError):  # the gate is open whatever the store says; alerts stay open
            learnt = await visit.site.run(settle, visit.holder, admission.explains, admission.walk)
    return {"outcome": decision.outcome, "reason": decision.reason, "learnt": learnt}


@proven(routes, "pin", NewPin)
async def change_pin(visit: Visit, asked: NewPin) -> None:
    await visit.site.run(pairings.set_pin, visit.holder, asked.new_pin)


@proven(routes, "passkey", NewPasskey)
async def add_passkey(visit: Visit, asked: NewPasskey) -> None:
    await with_passkey(visit, "add", asked.credential)


@proven(routes, "remove-passkeys", Proof)
async def remove_passkeys(visit: Visit, _: Proof) -> None:
    def remove(store: Store) -> None:
        from gaitgate.edges.admin import passkeys

        passkeys.remove_all(store, visit.holder)

    await visit.site.run(remove)


@proven(routes, "streaming", Proof)
async def streaming_settings(visit: Visit, _: Proof) -> object:
    """Only hashes of passwords are kept, so showing one means making a new one."""
    site, holder = visit.site, visit.holder
    issued = await site.run(phones.renew_credentials, holder.resident, holder.phone)
    await site.sync_logins()
    phone = await site.run(phones.load_phone, holder.phone)
    login = f"{issued.phone}:{issued.password}"
    return {
        "url": f"{site.config.web.site}/motion",
        "authorization": f"Basic {b64encode(login.encode()).decode()}",
        "broker": site.config.web.phone_broker,
        "username": issued.phone,
        "password": issued.password,
        "topic": topics.motion(issued.phone),
        "key": issued.key and issued.key.hex(),
        "ibeacons": [b.split(":")[1:] for b in phone.beacons if b.startswith("ibeacon:")],
    }


@proven(routes, "history", Proof)
async def history(visit: Visit, _: Proof) -> object:
    name = visit.holder.resident
    return {
        "templates": (await visit.site.run(described, visit.site, name))["templates"],
        "entries": await visit.site.run(log.search, log.Query(resident=name), HISTORY),
    }


@proven(routes, "remove-template", Forgetting)
async def remove_template(visit: Visit, asked: Forgetting) -> None:
    name = visit.holder.resident
    await visit.site.run(templates.remove_template, name, name, asked.template)


@proven(routes, "export", Proof)
async def export(visit: Visit, _: Proof) -> object:
    name = visit.holder.resident
    return await visit.site.run(privacy.export_resident, name, name)


@proven(routes, "erase", Proof)
async def erase(visit: Visit, _: Proof) -> object:
    return await erase_resident(visit.site, visit.holder.resident, visit.holder.resident)
