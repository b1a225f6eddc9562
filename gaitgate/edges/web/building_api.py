"""The building as it is now, its gates and alerts, and its audit log."""

import asyncio
import io
import time
from contextlib import suppress
from operator import countOf
from tempfile import TemporaryFile
from typing import Any

from aiohttp import hdrs, web

from gaitgate.edges.admin import log, residents
from gaitgate.edges.mqtt.payloads import decision_fields
from gaitgate.edges.store.store import Store
from gaitgate.edges.web.context import Body, Refusal, Site, encode, number, read
from gaitgate.edges.web.sessions import Call, account_of, endpoint
from gaitgate.errors import GaitgateError

BEAT_EVERY_S = 5.0  # a page that hears nothing for longer says that it is cut off
MOST_STREAMS = 20  # for each account
ALERTS_SHOWN = 100
DECISIONS_SHOWN = 20

STREAMS = web.AppKey("streams", dict[asyncio.Task[Any] | None, str])
routes = web.RouteTableDef()


class Lockdown(Body):
    on: bool


class Note(Body):
    note: str = ""


def _news(store: Store, known: dict[str, Any]) -> dict[str, Any]:
    """Whatever changes any of this also adds to the audit log."""
    with store.db.reading():
        newest = store.db.value("SELECT max(id) FROM audit")
        if known and newest == known["newest_entry"]:
            return known
        return {
            "newest_entry": newest,
            "lockdown": residents.locked_down(store),
            "open_alerts": store.db.value(
                "SELECT count(*) FROM alerts WHERE acknowledgement IS NULL"
            ),
            "alerts": [info.alert for info in log.list_alerts(store, limit=ALERTS_SHOWN)],
            "decisions": log.latest_decisions(store, DECISIONS_SHOWN),
        }


def _state(site: Site) -> dict[str, Any]:
    return {"gates": site.reception.gates(), "problems": site.daemon.problems()}


@endpoint(routes, "GET", "/api/status", "viewer")
async def status(call: Call) -> object:
    return await call.site.run(_news, {}) | _state(call.site)


@endpoint(routes, "GET", "/api/live", "viewer")
async def live(call: Call) -> object:
    streams = call.request.app[STREAMS]
    if countOf(streams.values(), call.account.name) >= MOST_STREAMS:
        raise Refusal(429, f"this account has {MOST_STREAMS} dashboards open already")
    headers = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
    response = web.StreamResponse(headers=headers)
    streams[asyncio.current_task()] = call.account.name
    try:
        await response.prepare(call.request)
        with suppress(ConnectionError, GaitgateError):  # the page learns why as it reconnects
            await _stream(call, response)
    finally:
        del streams[asyncio.current_task()]
    return response


async def _stream(call: Call, response: web.StreamResponse) -> None:
    news: dict[str, Any] = {}
    state: dict[str, Any] = {}
    beat = time.monotonic()
    while True:
        if (latest := await call.site.run(_news, news)) is not news:
            await account_of(call.request)  # one that was just removed learns nothing more
            await response.write(b"data: %s\n\n" % encode(news := latest))
        if (latest := _state(call.site)) != state:
            await response.write(b"data: %s\n\n" % encode(state := latest))
            call.site.pace.stir()
        if time.monotonic() - beat >= BEAT_EVERY_S:
            beat = time.monotonic()
            await account_of(call.request)
            await response.write(b"data: {}\n\n")
        await call.site.pace.pause()


async def end_streams(app: web.Application) -> None:
    for task in filter(None, app[STREAMS]):
        task.cancel()


@endpoint(routes, "POST", "/api/gates/{gate}/open")
async def open_gate(call: Call) -> object:
    return decision_fields(await call.site.reception.open_by_hand(call["gate"], call.account.actor))


@endpoint(routes, "PUT", "/api/lockdown")
async def lock_down(call: Call) -> None:
    await call.do(residents.set_lockdown, (await read(call.request, Lockdown)).on)


@endpoint(routes, "POST", "/api/alerts/{id}/acknowledge")
async def acknowledge(call: Call) -> None:
    await call.do(log.acknowledge, number(call["id"]), (await read(call.request, Note)).note)


@endpoint(routes, "GET", "/api/log", "viewer")
async def search(call: Call) -> object:
    typed = call.request.query
    before = number(typed["before"]) if "before" in typed else None
    query = log.parse_query(typed, call.site.config.timezone)
    return await call.site.run(log.search, query, number(typed.get("limit", "50")), before)


@endpoint(routes, "GET", "/api/log.csv")
async def export(call: Call) -> object:
    zone = call.site.config.timezone
    query = log.parse_query(call.request.query, zone)
    # Nameless, and beside the database: /tmp may be held in memory. The response closes it.
    file = TemporaryFile(dir=call.site.config.store.path.parent)  # noqa: SIM115
    text = io.TextIOWrapper(file, "utf-8", newline="")
    async with call.site.bulk:
        await call.do(log.export_csv, query, zone, text)
    text.detach().seek(0)
    headers = {hdrs.CONTENT_DISPOSITION: 'attachment; filename="gaitgate-log.csv"'}
    return web.Response(body=file, content_type="text/csv", charset="utf-8", headers=headers)
