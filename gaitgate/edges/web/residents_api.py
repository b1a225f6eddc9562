"""Residents, their phones, permissions and templates, for the dashboard."""

import time
from typing import Any

import msgspec
from aiohttp import web

from gaitgate.edges.admin import (
    invitations,
    log,
    pairings,
    permissions,
    phones,
    privacy,
    residents,
    spreadsheet,
    templates,
)
from gaitgate.edges.admin.common import owner_of
from gaitgate.edges.admin.times import describe_hours
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.edges.web.context import Body, Site, number, read, read_bytes
from gaitgate.edges.web.sessions import Call, endpoint
from gaitgate.recognition.enrolment import WANTED_SECONDS

PAGE = 50
REFUSALS_OVER_S = 30 * DAY_S

routes = web.RouteTableDef()


class Terms(Body):
    hours: str = ""
    starts: str = ""
    expires: str = ""


class Newcomer(Terms, kw_only=True):
    name: str = ""
    full_name: str = ""
    gates: list[str] = msgspec.field(default_factory=list)


class ResidentChange(Body):
    revoked: bool


class PhoneChange(Body):
    stolen: bool | None = None
    revoked: bool | None = None
    beacons: list[str] | None = None
    clear_failures: bool = False


class Invitee(Body):
    phone: str = ""


def described(store: Store, site: Site, name: str) -> dict[str, Any]:
    with store.db.reading():
        person = residents.show_resident(store, name)
        paired = {info.phone: info for info in pairings.list_pairings(store, name)}
    config, usable = site.config, site.reception.scorer.usable(person.templates)
    data: dict[str, Any] = msgspec.to_builtins(person)
    for phone in data["phones"]:
        phone["suspended"] = phone["failures"] >= config.recognition.failures_allowed
        phone["pairing"] = paired[phone["name"]]
    for shown, permission in zip(data["permissions"], person.permissions, strict=True):
        shown["hours"] = describe_hours(permission.hours)
        shown["terms"] = permissions.describe_permission(permission, config.timezone)
    for shown, template in zip(data["templates"], person.templates, strict=True):
        shown["counts"] = template in usable
    walked = sum(template.seconds for template in usable)
    data["enrolment"] = "good" if walked >= WANTED_SECONDS else "short"
    if not usable:
        data["enrolment"] = "outdated" if person.templates else "none"
    return data


@endpoint(routes, "GET", "/api/residents", "viewer")
async def list_residents(call: Call) -> object:
    search, after = (call.request.query.get(key, "") for key in ("search", "after"))

    def page(store: Store) -> object:
        with store.db.reading():
            names = residents.find_residents(store, search)
            later = [name for name in names if name > after]
            people = [described(store, call.site, name) for name in later[:PAGE]]
        return {"total": len(names), "more": len(later) > PAGE, "residents": people}

    return await call.site.run(page)


@endpoint(routes, "GET", "/api/refused", "viewer")
async def refused(call: Call) -> object:
    rows = await call.site.run(log.refused_most, time.time() - REFUSALS_OVER_S)
    return [{"resident": name, "refusals": count} for name, count in rows]


@endpoint(routes, "POST", "/api/residents")
async def add(call: Call) -> object:
    new = await read(call.request, Newcomer)
    row = msgspec.structs.asdict(new) | {"gates": " ".join(new.gates)}
    return {"name": await call.do(spreadsheet.add_row, call.site.config, row)}


@endpoint(routes, "POST", "/api/import")
async def import_csv(call: Call) -> object:
    data = await read_bytes(call.request, spreadsheet.MAX_CSV_BYTES)
    ignore = call.request.query.getall("ignore", [])
    async with call.site.bulk:
        names = await call.do(spreadsheet.import_residents, call.site.config, data, ignore)
    return {"imported": len(names)}


@endpoint(routes, "GET", "/api/residents/{name}", "viewer")
async def show(call: Call) -> object:
    return await call.site.run(described, call.site, call["name"])


@endpoint(routes, "PATCH", "/api/residents/{name}")
async def change(call: Call) -> None:
    wanted = await read(call.request, ResidentChange)
    await call.do(residents.set_resident_revoked, call["name"], wanted.revoked)
    await call.site.sync_logins()


@endpoint(routes, "DELETE", "/api/residents/{name}")
async def erase(call: Call) -> object:
    return await erase_resident(call.site, call.account.actor, call["name"])


async def erase_resident(site: Site, actor: str, name: str) -> object:
    unfinished = None
    try:
        async with site.bulk:
            await site.run(privacy.erase_resident, actor, name)
    except privacy.UnfinishedErasure as error:
        unfinished = str(error)  # they are gone all the same, and the daemon wipes the rest
    await site.sync_logins()
    return {"unfinished": unfinished}


@endpoint(routes, "POST", "/api/residents/{name}/export")
async def export(call: Call) -> object:
    return await call.do(privacy.export_resident, call["name"])


@endpoint(routes, "POST", "/api/residents/{name}/invitation")
async def invite(call: Call) -> object:
    import segno

    invitee = await read(call.request, Invitee)
    made = await call.do(invitations.invite, call["name"], invitee.phone)
    await call.site.sync_logins()
    link = made.link(call.site.config.web.site)
    picture = segno.make(link).svg_data_uri(light="#fff", omitsize=True)
    return {"phone": made.phone, "expires": made.expires, "link": link, "qr": picture}


@endpoint(routes, "PUT", "/api/residents/{name}/permissions/{gate}")
async def permit(call: Call) -> None:
    terms = msgspec.structs.astuple(await read(call.request, Terms))
    await call.do(permissions.permit, call.site.config, call["name"], call["gate"], *terms)


@endpoint(routes, "DELETE", "/api/residents/{name}/permissions/{gate}")
async def withdraw(call: Call) -> None:
    await call.do(permissions.withdraw, call["name"], call["gate"])


@endpoint(routes, "DELETE", "/api/residents/{name}/templates/{id}")
async def remove_template(call: Call) -> None:
    await call.do(templates.remove_template, call["name"], number(call["id"]))


@endpoint(routes, "PATCH", "/api/phones/{name}")
async def change_phone(call: Call) -> None:
    wanted, name = await read(call.request, PhoneChange), call["name"]

    def change(store: Store, actor: str) -> None:
        with store.db.writing():
            owner_of(store, name)  # an unknown phone is an error, even with nothing to change
            if wanted.stolen is not None:
                phones.set_stolen(store, actor, name, wanted.stolen)
            if wanted.revoked is not None:
                phones.set_phone_revoked(store, actor, name, wanted.revoked)
            if wanted.beacons is not None:
                phones.set_beacons(store, actor, name, wanted.beacons)
            if wanted.clear_failures:
                phones.clear_failures(store, actor, name)

    await call.do(change)
    await call.site.sync_logins()


@endpoint(routes, "DELETE", "/api/phones/{name}")
async def remove_phone(call: Call) -> None:
    await call.do(phones.remove_phone, call["name"])
    await call.site.sync_logins()
