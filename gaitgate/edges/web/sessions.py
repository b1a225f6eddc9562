"""Signing in to the dashboard, and the check before each of its handlers."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Concatenate

import msgspec
import structlog
from aiohttp import web
from tzlocal import get_localzone_name

from gaitgate.edges.admin import accounts
from gaitgate.edges.admin.accounts import Account, Role
from gaitgate.edges.store.store import Store
from gaitgate.edges.web.context import SITE, Body, Refusal, Site, read, reply
from gaitgate.edges.web.guards import client_address, set_cookie

COOKIE = "gaitgate_session"
FAILURES_LAST_S = 300
# A name takes more, so that a guesser at one address cannot shut its owner out.
FAILURES_ALLOWED = {"address": 10, "name": 30, "anyone": 1000}
# These answer only for their own failures, so that guessers elsewhere cannot shut every admin out.
THIS_MACHINE = ("127.0.0.1", "::1")

log = structlog.get_logger()
routes = web.RouteTableDef()


class Failures:
    """Recent failed sign-ins. A try counts from its start, so a rush of them gains nothing."""

    def __init__(self) -> None:
        self.checking = asyncio.Lock()  # one hash at a time
        self._tries: deque[tuple[float, list[tuple[str, str]]]] = deque()

    def begin(self, address: str, name: str, now: float) -> Callable[[], None]:
        """Returns what to call if the try succeeds."""
        while self._tries and self._tries[0][0] < now - FAILURES_LAST_S:
            self._tries.popleft()
        keys = [("address", address), ("name", name), ("anyone", "")]
        counts = Counter(key for _, earlier in self._tries for key in earlier)
        limited = keys[:1] if address in THIS_MACHINE else keys
        if any(counts[key] >= FAILURES_ALLOWED[key[0]] for key in limited):
            raise Refusal(429, "too many failed sign-ins; try again in five minutes")
        self._tries.append((now, keys))
        return keys.clear


FAILURES = web.AppKey("failures", Failures)


class SignIn(Body):
    name: Annotated[str, msgspec.Meta(max_length=100)]
    password: str


@dataclass(frozen=True, slots=True)
class Call:
    """A request from someone who is signed in."""

    request: web.Request
    site: Site
    account: Account

    def __getitem__(self, part_of_path: str) -> str:
        return self.request.match_info[part_of_path]

    async def do[**Arguments, Result](
        self,
        operation: Callable[Concatenate[Store, str, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """One of gaitgate.edges.admin's operations, in this account's name."""
        return await self.site.run(operation, self.account.actor, *args, **kwargs)


Endpoint = Callable[[Call], Awaitable[object]]


def endpoint(
    table: web.RouteTableDef, method: str, path: str, needs: Role = "admin"
) -> Callable[[Endpoint], Endpoint]:
    """Adds a route behind the login. What it returns is sent as JSON, unless it is a response."""

    def add(handler: Endpoint) -> Endpoint:
        async def checked(request: web.Request) -> web.StreamResponse:
            account = await account_of(request)
            if account.role not in (needs, "admin"):
                raise Refusal(403, "a viewer may watch, but not change or export")
            result = await handler(Call(request, request.app[SITE], account))
            if method != "GET":
                request.app[SITE].pace.stir()
            return result if isinstance(result, web.StreamResponse) else reply(result)

        table.route(method, path)(checked)
        return handler

    return add


async def account_of(request: web.Request) -> Account:
    token = request.cookies.get(COOKIE, "")
    if token.isascii() and (account := await request.app[SITE].run(accounts.signed_in, token)):
        return account
    raise Refusal(401, "sign in first")


@routes.post("/api/session")
async def sign_in(request: web.Request) -> web.Response:
    typed, failures, address = (
        await read(request, SignIn),
        request.app[FAILURES],
        client_address(request),
    )
    name = typed.name.strip().lower()
    succeed = failures.begin(address, name, time.monotonic())
    async with failures.checking:
        found = await request.app[SITE].run(accounts.sign_in, name, typed.password)
    if found is None:
        log.warning("sign_in_failed", address=address)  # not the name, which may be a password
        raise Refusal(401, "wrong name or password")
    succeed()
    account, token = found
    response = reply(account)
    set_cookie(request, response, COOKIE, token, accounts.SESSION_S[account.role])
    return response


@endpoint(routes, "GET", "/api/session", "viewer")
async def who_am_i(call: Call) -> object:
    config, account = call.site.config, call.account
    return {
        "name": account.name,
        "role": account.role,
        "gates": list(config.gates),
        "timezone": config.timezone.key if config.timezone else get_localzone_name(),
    }


@endpoint(routes, "DELETE", "/api/session", "viewer")
async def sign_out(call: Call) -> object:
    await call.site.run(accounts.sign_out, call.request.cookies[COOKIE])
    response = reply()
    set_cookie(call.request, response, COOKIE, "", 0)
    return response
