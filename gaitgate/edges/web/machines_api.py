"""Routes for machines: metrics, health, and motion from apps that post it."""

from aiohttp import BasicAuth, hdrs, web
from prometheus_client.aiohttp import make_aiohttp_handler

from gaitgate.edges.motion.intake import MOST_BYTES
from gaitgate.edges.store.store import Store
from gaitgate.edges.web.context import SITE, read_bytes
from gaitgate.errors import BadMessage

routes = web.RouteTableDef()


def _is_public(request: web.Request) -> bool:
    """Whether it came as phones do: to the HTTPS listener, or through a proxy."""
    settings = request.app[SITE].config.web
    forwarded = hdrs.X_FORWARDED_FOR in request.headers or hdrs.FORWARDED in request.headers
    return request.secure or forwarded or f"https://{request.host}" == settings.url


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.StreamResponse:
    if _is_public(request):
        raise web.HTTPNotFound  # they name nobody, but show when the gates are used
    return await make_aiohttp_handler(request.app[SITE].daemon.registry)(request)


@routes.get("/healthz")
async def alive(request: web.Request) -> web.Response:
    return web.Response(text="alive\n")


@routes.get("/readyz")
async def ready(request: web.Request) -> web.Response:
    problems = request.app[SITE].daemon.problems()
    lines = ["not ready"] if problems and _is_public(request) else problems or ["ready"]
    return web.Response(text="\n".join(lines) + "\n", status=503 if problems else 200)


@routes.post("/motion")
async def motion(request: web.Request) -> web.Response:
    site = request.app[SITE]
    wrong = web.HTTPUnauthorized(headers={hdrs.WWW_AUTHENTICATE: 'Basic realm="gaitgate"'})
    try:
        login = BasicAuth.decode(request.headers.get(hdrs.AUTHORIZATION, ""))
    except ValueError:
        raise wrong from None
    if not await site.run(Store.check_phone_password, login.login, login.password):
        raise wrong
    try:
        site.daemon.receive_motion(login.login, await read_bytes(request, MOST_BYTES))
    except BadMessage as error:
        status = {"too_fast": 429, "too_large": 413}.get(error.fault, 400)
        return web.Response(text=f"{error}\n", status=status)
    return web.Response(text="ok\n")
