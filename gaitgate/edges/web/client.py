"""Calls the running daemon's API, for the one command that the store alone cannot serve."""

from typing import Any
from urllib.parse import quote

import aiohttp

from gaitgate.core.actions import Outcome
from gaitgate.edges.web.settings import WebSettings
from gaitgate.errors import GaitgateError


async def open_gate(settings: WebSettings, name: str, password: str, gate: str) -> None:
    host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    site = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"
    jar, timeout = aiohttp.CookieJar(unsafe=True), aiohttp.ClientTimeout(30)  # unsafe: by address
    async with aiohttp.ClientSession(site, cookie_jar=jar, timeout=timeout) as http:

        async def call(method: str, route: str, body: object = None) -> Any:
            try:
                async with http.request(method, f"/api/{route}", json=body) as answer:
                    said = await answer.json()
            except (aiohttp.ClientError, TimeoutError) as error:
                raise GaitgateError(f"gaitgate does not answer at {site}: {error}") from error
            if not answer.ok:
                raise GaitgateError(said["error"])
            return said

        await call("POST", "session", {"name": name, "password": password})
        try:
            decision = await call("POST", f"gates/{quote(gate, safe='')}/open")
        finally:
            await call("DELETE", "session")
    if decision["outcome"] == Outcome.KEPT_SHUT:
        raise GaitgateError(f"the gate stays shut: {decision['reason']}")
