"""What stands before every handler: the Host and cross-site checks, headers, and plain errors."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from gaitgate.edges.admin.common import NotFound
from gaitgate.edges.admin.pairings import PinLocked, Unproven
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.web.context import SITE, Refusal, reply
from gaitgate.errors import GaitgateError

HEADERS = {
    # With Trusted Types and no policy, the browser refuses to read any string as HTML.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STATUSES = {NotFound: 404, PinLocked: 429, Unproven: 403, StoreError: 503, GaitgateError: 400}


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        if request.path not in ("/healthz", "/motion"):
            _check_host(request)
        if request.path.startswith("/api/"):
            _check_same_origin(request)
        return await handler(request)
    except Refusal as error:
        return reply({"error": str(error)}, error.status)
    except GaitgateError as error:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return reply({"error": str(error)}, status)
    except web.HTTPClientError as error:
        if not request.path.startswith("/api/"):
            raise
        response = reply({"error": error.reason.lower()}, error.status)
        if hdrs.ALLOW in error.headers:
            response.headers[hdrs.ALLOW] = error.headers[hdrs.ALLOW]
        return response
    except ConnectionError:
        return web.Response(status=400)  # the client has gone


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
    response.headers[hdrs.SERVER] = "gaitgate"
    static = request.path.startswith("/static/")
    response.headers[hdrs.CACHE_CONTROL] = "no-cache" if static else "no-store"


def _check_host(request: web.Request) -> None:
    """A stranger's site can point its own name at us, but not an address or a dotless name."""
    try:
        host = urlsplit(f"//{request.host}").hostname or ""
        if "." in host and host != urlsplit(request.app[SITE].config.web.site).hostname:
            ip_address(host)
    except ValueError:
        raise Refusal(421, "this host name is not ours; set `web.url` to use it") from None


def _check_same_origin(request: web.Request) -> None:
    ours = (f"{request.scheme}://{request.host}", request.app[SITE].config.web.url)
    fetched_by = request.headers.get("Sec-Fetch-Site", "none")
    if fetched_by not in ("same-origin", "none") or origin(request) not in ours:
        raise Refusal(403, "requests from other sites are refused; behind a proxy, set `web.url`")


def origin(request: web.Request) -> str:
    return request.headers.get(hdrs.ORIGIN, f"{request.scheme}://{request.host}")


def client_address(request: web.Request) -> str:
    if request.remote == str(request.app[SITE].config.web.proxy):
        forwarded = ",".join(request.headers.getall(hdrs.X_FORWARDED_FOR, [""]))
        if client := forwarded.rpartition(",")[2].strip():  # the rest is the client's own claim
            return client
    return request.remote or ""


def set_cookie(
    request: web.Request, response: web.Response, name: str, token: str, seconds: int
) -> None:
    secure = origin(request).startswith("https:")
    response.set_cookie(
        name, token, max_age=seconds, path="/api", httponly=True, samesite="Strict", secure=secure
    )
