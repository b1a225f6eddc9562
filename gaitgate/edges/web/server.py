"""Puts the pages and the API together, and listens."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from ssl import SSLContext

from aiohttp import web
from aiohttp.http import HttpProcessingError

from gaitgate.edges.web import (
    building_api,
    guards,
    machines_api,
    phone_api,
    proofs,
    residents_api,
    sessions,
    walks_api,
)
from gaitgate.edges.web.context import SITE, Site
from gaitgate.edges.web.daemon import Daemon
from gaitgate.edges.web.expiring import Expiring
from gaitgate.edges.web.guided_walks import LONGEST_S
from gaitgate.edges.web.https import tls_context
from gaitgate.edges.web.settings import WebSettings
from gaitgate.errors import GaitgateError

STATIC = Path(__file__).parent / "static"


def make_app(site: Site) -> web.Application:
    app = web.Application(middlewares=[guards.guard])
    app[SITE] = site
    app[sessions.FAILURES] = sessions.Failures()
    app[building_api.STREAMS] = {}
    app[proofs.CHALLENGES] = Expiring(proofs.CHALLENGE_S)
    app[walks_api.WALKS] = Expiring(LONGEST_S)
    app.on_response_prepare.append(guards.add_headers)
    app.on_shutdown.append(building_api.end_streams)
    for part in (machines_api, sessions, building_api, residents_api, phone_api, walks_api):
        app.add_routes(part.routes)
    app.router.add_static("/static", STATIC)
    _add_file(app, "/", STATIC / "dashboard.html", "text/html; charset=utf-8")
    _add_file(app, "/me", STATIC / "phone.html", "text/html; charset=utf-8")
    if (https := site.config.web.https) and https.authority:
        _add_file(app, "/authority.crt", https.authority, "application/x-x509-ca-cert")
    return app


def _add_file(app: web.Application, path: str, file: Path, content_type: str) -> None:
    async def send(request: web.Request) -> web.FileResponse:
        return web.FileResponse(file, headers={"Content-Type": content_type})

    app.router.add_get(path, send)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp's report of a malformed request quotes it, cookies and all."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


@asynccontextmanager
async def serve(settings: WebSettings, daemon: Daemon) -> AsyncIterator[None]:
    listeners: dict[str, tuple[str, int, SSLContext | None]] = {
        "web": (settings.host, settings.port, None)
    }
    if https := settings.https:
        listeners["web.https"] = https.host, https.port, tls_context(https)
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    with closing(Site(daemon)) as site:
        runner = web.AppRunner(
            make_app(site), access_log=None, shutdown_timeout=1, keepalive_timeout=75
        )
        await runner.setup()
        try:
            for key, (host, port, tls) in listeners.items():
                try:
                    await web.TCPSite(runner, host, port, ssl_context=tls).start()
                except OSError as error:
                    advice = f"cannot listen on {host}:{port}; change `{key}.port`"
                    raise GaitgateError(f"{advice}: {error}") from error
            yield
        finally:
            await runner.cleanup()
