"""Who may call what, and from where."""

import re

import pytest
from premises import OWNER, PASSWORD
from yarl import URL

from gaitgate.edges.admin import accounts
from gaitgate.edges.web import sessions
from gaitgate.edges.web.context import Refusal, Site
from gaitgate.edges.web.server import STATIC, make_app

OPEN_TO_ALL = {"POST /session", "POST /invitation/check", "POST /invitation/accept"}


def api_routes(premises):
    """Every route there is, so that a new one cannot be forgotten here."""
    routes = make_app(Site(premises.service)).router.routes()
    found = {(route.method, route.resource.canonical) for route in routes if route.method != "HEAD"}
    return sorted((method, path[4:]) for method, path in found if path.startswith("/api/"))


def filled(path):
    return path.format(name=OWNER, gate="front", id=1)


async def test_without_the_right_cookie_every_route_refuses(premises, admin, phone):
    stranger = await premises.client()
    routes = [route for route in api_routes(premises) if " ".join(route) not in OPEN_TO_ALL]
    assert len(routes) > 30
    for method, path in routes:
        for client in (stranger, admin if path.startswith("/me") else phone):
            assert list(await client(method, filled(path), {}, 401)) == ["error"]
    for path in ("/", "/me", "/metrics", "/healthz", "/readyz"):
        async with stranger.http.get(premises.url + path) as answer:
            assert answer.status == 200 and OWNER not in await answer.text()
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


async def test_a_viewer_watches_but_changes_and_exports_nothing(premises):
    viewer = await premises.client("viewer")
    before = premises.logged()
    for method, path in api_routes(premises):
        if not path.startswith(("/me", "/session", "/invitation", "/live")):
            reads = method == "GET" and path != "/log.csv"
            await viewer(method, filled(path), {}, 200 if reads else 403)
    assert premises.logged() == before


async def test_the_manual_lists_every_route(premises):
    manual = (STATIC.parents[3] / "docs" / "api.md").read_text()
    assert sorted(re.findall(r"^\| `([A-Z]+) /api(\S+)`", manual, re.M)) == api_routes(premises)


async def test_other_sites_and_other_names_are_refused(premises, admin):
    other_port = f"http://localhost:{premises.port + 1}"  # the same site, so cookies would go along
    for headers in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": other_port},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        await admin("PUT", "/lockdown", {"on": True}, 403, headers=headers)
        await admin("GET", "/log.csv", None, 403, headers=headers)
    await admin("POST", "/session", None, 415, data={"name": "admin", "password": PASSWORD})
    await admin("GET", "/status", None, 421, headers={"Host": "rebound.example"})
    assert not (await admin("GET", "/status", headers={"Origin": premises.url}))["lockdown"]


async def test_behind_a_proxy(premises):
    url = "https://gate.example"
    await premises.start(url="https://Gate.example:443/", proxy="127.0.0.1")
    client = await premises.client()

    def via(address):
        return {"Host": "gate.example", "Origin": url, "X-Forwarded-For": f"10.9.9.9, {address}"}

    for status in [401] * 10 + [429]:
        wrong = {"name": "admin", "password": "a guess"}
        await client("POST", "/session", wrong, status, headers=via("192.0.2.1"))
    right, route = {"name": " Admin", "password": PASSWORD}, f"{premises.url}/api/session"
    await client("POST", "/session", right, 429, headers=via("192.0.2.1"))
    async with client.http.post(route, json=right, headers=via("192.0.2.2")) as answer:
        cookie = answer.cookies[sessions.COOKIE]
    assert (cookie["secure"], cookie["httponly"], cookie["samesite"]) == (True, True, "Strict")
    async with client.http.get(f"{premises.url}/metrics", headers=via("192.0.2.2")) as answer:
        assert answer.status == 404


async def test_a_claimed_address_does_not_get_round_the_limit(premises):
    client = await premises.client()
    for number, status in enumerate([401] * 10 + [429]):
        wrong, claim = {"name": f"n{number}", "password": "x"}, f"192.0.2.{number}"
        await client("POST", "/session", wrong, status, headers={"X-Forwarded-For": claim})


def test_guesses_at_one_name_are_limited_from_everywhere_and_then_forgotten():
    failures = sessions.Failures()
    for _ in range(100):
        failures.begin("home", "admin", 0)()  # successes do not count
    for number in range(30):
        failures.begin(f"address {number}", "admin", 0)
    with pytest.raises(Refusal):
        failures.begin("another", "admin", 299)
    for _ in range(10):
        failures.begin("127.0.0.1", "admin", 299)  # the daemon's own machine keeps its tries
    with pytest.raises(Refusal):
        failures.begin("127.0.0.1", "admin", 299)
    failures.begin("another", "admin", 301)


async def test_a_session_ends_with_its_password_its_account_or_its_time(premises, admin):
    endings = [
        lambda: accounts.set_password(premises.store, "test", "viewer", PASSWORD),
        lambda: premises.store.db.run("UPDATE sessions SET expires = 1 WHERE account = 'viewer'"),
        lambda: accounts.remove_account(premises.store, "test", "viewer"),
    ]
    for end in endings[:2]:
        viewer = await premises.client("viewer")
        end()
        await viewer("GET", "/status", None, 401)
    viewer = await premises.client("viewer")
    async with viewer.http.get(f"{premises.url}/api/live") as stream:
        await stream.content.readline()
        endings[2]()
        assert b"newest_entry" not in await stream.read()
    cookies = admin.http.cookie_jar.filter_cookies(URL(f"{premises.url}/api/"))
    await admin("DELETE", "/session")
    await admin("GET", "/status", None, 401, cookies=cookies)


async def test_no_secret_is_stored_or_logged_as_it_is(premises, capfd, caplog):
    admin = await premises.client("admin")
    await admin("POST", "/session", {"name": PASSWORD, "password": "admin"}, 401)
    phone = await premises.paired_phone(admin)
    link = (await admin("POST", f"/residents/{OWNER}/invitation", {}))["link"]
    tokens = [cookie.value for client in (admin, phone) for cookie in client.http.cookie_jar]
    async with admin.http.get(premises.url, headers={"Cookie": tokens[0] * 300}) as answer:
        assert answer.status == 400
    files = premises.site.config_file.parent.glob("gaitgate.db*")
    kept = b"".join(path.read_bytes() for path in files)
    assert b"$argon2id$" in kept
    kept += ("".join(capfd.readouterr()) + caplog.text).encode()
    for secret in (PASSWORD, link.partition("=")[2], *tokens):
        assert secret.encode() not in kept


async def test_bad_requests_get_a_reason_and_change_nothing(premises, admin):
    before, json = premises.logged(), {"Content-Type": "application/json"}
    for status, method, path, sent in [
        (400, "PUT", "/lockdown", b"{"),
        (400, "PUT", "/lockdown", b'{"on": "yes"}'),
        (400, "PUT", "/lockdown", b'{"on": "\xff"}'),
        (413, "PUT", "/lockdown", b" " * 300_000),
        (400, "PUT", f"/residents/{OWNER}/permissions/back", b'{"expirse": "2099-01-01"}'),
        (404, "PUT", f"/residents/{OWNER}/permissions/side", b"{}"),
        (400, "POST", "/residents", b'{"name": "a", "full_name": "\\ud800"}'),
        (404, "POST", "/residents", b'{"name": "a", "gates": ["front", "side"]}'),
        (400, "POST", "/import", b"\x89PNG\r\n"),
        (413, "POST", "/import", b"name\n" * 1_000_001),
        (404, "POST", "/gates/side/open", b""),
        (400, "POST", f"/alerts/{10**30}/acknowledge", b"{}"),
        (404, "POST", "/alerts/1/acknowledge", b"{}"),
        (400, "PATCH", f"/phones/{OWNER}", b'{"stolen": true, "beacons": ["x"]}'),
        (404, "GET", "/residents/%ff%00", b""),
        (400, "GET", "/log?kind=x", b""),
        (400, "GET", "/log?limit=0", b""),
        (400, "GET", "/log?since=soon", b""),
        (400, "GET", "/log?text=%00", b""),
    ]:
        assert (await admin(method, path, None, status, data=sent, headers=json))["error"]
    assert premises.logged() == before
