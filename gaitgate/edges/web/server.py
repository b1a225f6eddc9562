"""Metrics, health, and motion from apps that post it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from aiohttp import BasicAuth, hdrs, web
from prometheus_client import CollectorRegistry
from prometheus_client.aiohttp import make_aiohttp_handler

from gaitgate.edges.motion.intake import MOST_BYTES
from gaitgate.edges.web.settings import WebSettings
from gaitgate.errors import BadMessage, GaitgateError


class Daemon(Protocol):
    @property
    def registry(self) -> CollectorRegistry: ...

    def problems(self) -> list[str]: ...

    async def receive_motion(self, phone: str, password: str, payload: bytes) -> bool: ...


@asynccontextmanager
async def serve(settings: WebSettings, daemon: Daemon) -> AsyncIterator[None]:
    async def alive(request: web.Request) -> web.Response:
        return web.Response(text="alive\n")

    async def ready(request: web.Request) -> web.Response:
        problems = daemon.problems()
        text = "\n".join(problems or ["ready"]) + "\n"
        return web.Response(text=text, status=503 if problems else 200)

    async def motion(request: web.Request) -> web.Response:
        wrong = web.HTTPUnauthorized(headers={hdrs.WWW_AUTHENTICATE: 'Basic realm="gaitgate"'})
        try:
            login = BasicAuth.decode(request.headers.get(hdrs.AUTHORIZATION, ""))
        except ValueError:
            raise wrong from None
        try:
            if not await daemon.receive_motion(login.login, login.password, await request.read()):
                raise wrong
        except BadMessage as error:
            status = {"too_fast": 429, "too_large": 413}.get(error.fault, 400)
            return web.Response(text=f"{error}\n", status=status)
        return web.Response(text="ok\n")

    app = web.Application(client_max_size=MOST_BYTES)
    app.router.add_get("/metrics", make_aiohttp_handler(daemon.registry))
    app.router.add_get("/healthz", alive)
    app.router.add_get("/readyz", ready)
    app.router.add_post("/motion", motion)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            where = f"{settings.host}:{settings.port}"
            raise GaitgateError(f"cannot listen on {where}; change `web.port`: {error}") from error
        yield
    finally:
        await runner.cleanup()
