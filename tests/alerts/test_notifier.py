import asyncio
import io
import logging
import sys
import threading
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from structlog.testing import capture_logs
from support import until

from gaitgate.core.actions import Alert, AlertKind
from gaitgate.core.events import Moment
from gaitgate.edges.alerts import notifier as notifier_module
from gaitgate.edges.alerts.notifier import MAX_WAITING, Notifier
from gaitgate.edges.alerts.settings import AlertSettings
from gaitgate.errors import GaitgateError


def alert(message, seconds=0, kind=AlertKind.INTRUDER, gate="front", phone="phone-1"):
    return Alert(Moment(seconds, 0), kind, message, gate=gate, phone=phone)


@pytest.fixture
async def service():
    """A web hook. /stalled never answers; /flaky-* fails its first request."""
    posts, released = {}, asyncio.Event()

    async def hook(request):
        name = request.match_info["name"]
        posts.setdefault(name, []).append(await request.json())
        if name == "stalled":
            await released.wait()
        return web.Response(status=500 if "flaky" in name and len(posts[name]) == 1 else 200)

    app = web.Application()
    app.router.add_post("/{name}", hook)
    async with TestServer(app, host="127.0.0.1") as server:
        server.posts = posts
        server.url = f"json://127.0.0.1:{server.port}"
        server.messages = lambda name: [post["message"] for post in posts.get(name, [])]
        earlier = set(threading.enumerate())
        yield server
        released.set()
        # A delivery that outlived its test would log into the next one.
        await until(
            lambda: all(t in earlier or t.name != "notifier" for t in threading.enumerate())
        )


def settings_for(folder, *lines):
    (folder / "urls").write_text("\n".join(lines))
    return AlertSettings(urls_file=folder / "urls")


@asynccontextmanager
async def running(folder, *lines):
    notifier = Notifier(settings_for(folder, *lines))
    task = asyncio.create_task(notifier.run())
    yield notifier
    task.cancel()


async def test_an_alert_reaches_every_service(service, tmp_path):
    lines = "# the owner", f" {service.url}/one \r", "", f"{service.url}/two"
    async with running(tmp_path, *lines) as notifier:
        notifier.notify(alert("Not the owner's walk"))
        await until(lambda: len(service.posts) == 2)
    for (post,) in service.posts.values():
        assert post["title"] == "gaitgate: intruder at front"
        assert post["message"] == "Not the owner's walk"


async def test_a_repeat_is_held_back_but_hides_no_other_alert(service, tmp_path):
    async with running(tmp_path, f"{service.url}/one") as notifier:
        notifier.notify(alert("first"))
        notifier.notify(alert("repeat", 299))
        notifier.notify(alert("phone", phone="phone-2"))
        notifier.notify(alert("gate", gate="back"))
        notifier.notify(alert("kind", kind=AlertKind.REPLAY))
        notifier.notify(alert("later", 300))
        await until(lambda: "later" in service.messages("one"))
    assert service.messages("one") == ["first", "phone", "gate", "kind", "later"]


async def test_a_stalled_service_delays_no_other_and_its_queue_is_bounded(service, tmp_path):
    async with running(
        tmp_path, f"{service.url}/stalled?rto=600", f"{service.url}/one"
    ) as notifier:
        for number in range(2):
            notifier.notify(alert("news", phone=f"early-{number}"))
        await until(lambda: service.messages("stalled") and len(service.messages("one")) == 2)
        with capture_logs() as logs:
            for number in range(MAX_WAITING):
                notifier.notify(alert("flood", phone=f"phone-{number}"))
        assert [(e["event"], e["url_number"]) for e in logs] == [("notification_dropped", 1)]
        assert service.messages("stalled") == ["news"]


async def test_a_failure_is_retried_and_logged_without_the_url(
    service, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(notifier_module, "RETRY_AFTER_S", (0.01,))
    caplog.set_level(logging.DEBUG)
    # Not caplog's handler, which also listens to loggers that reach no real log.
    journal = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(journal)])
    monkeypatch.setattr(logging.getLogger("aiohttp.access"), "disabled", True)  # the web hook's
    with capture_logs() as logs:
        async with running(tmp_path, f"{service.url}/flaky-token") as notifier:
            notifier.notify(alert("news"))
            await until(lambda: service.messages("flaky-token") == ["news", "news"])
    assert [(e["event"], e["url_number"]) for e in logs] == [("notification_failed", 1)]
    assert "flaky-token" not in f"{logs} {journal.getvalue()}"


async def test_text_is_not_taken_for_markup(service, tmp_path):
    lines = f"{service.url}/html?format=html", f"{service.url}/markdown?format=markdown"
    async with running(tmp_path, *lines) as notifier:
        notifier.notify(alert("<b>[x](y)</b>"))
        await until(lambda: len(service.posts) == 2)
    assert service.messages("html") == ["&lt;b&gt;[x](y)&lt;/b&gt;"]
    assert "[x](y)" not in service.messages("markdown")[0]


PROGRAM = """
import asyncio, sys
from gaitgate.core.actions import Alert, AlertKind
from gaitgate.core.events import Moment
from gaitgate.edges.alerts.notifier import Notifier
from gaitgate.edges.alerts.settings import AlertSettings

async def main():
    Notifier(AlertSettings()).notify(Alert(Moment(0, 0), AlertKind.INTRUDER, "unheard"))
    assert "apprise" not in sys.modules
    notifier = Notifier(AlertSettings(urls_file=sys.argv[1]))
    task = asyncio.create_task(notifier.run())
    notifier.notify(Alert(Moment(0, 0), AlertKind.INTRUDER, "news"))
    await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


async def test_a_stalled_service_does_not_keep_the_process_alive(service, tmp_path):
    urls = settings_for(tmp_path, f"{service.url}/stalled?rto=600").urls_file
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PROGRAM, urls, stdin=asyncio.subprocess.PIPE
    )
    await until(lambda: service.posts, within_s=60)
    process.stdin.close()
    assert await asyncio.wait_for(process.wait(), 30) == 0


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["json://127.0.0.1", "nothing://token"], "URL 2 is not"),
        (["", "# the owner", "token"], "URL 1 is not"),
        (["# token"], "holds no URL"),
        (["json://127.0.0.1/token"] * 21, "limit of 20"),
    ],
)
def test_a_bad_file_is_refused_without_being_quoted(lines, cause, tmp_path):
    with pytest.raises(GaitgateError, match=cause) as refusal:
        Notifier(settings_for(tmp_path, *lines))
    assert "token" not in str(refusal.value).removeprefix(str(tmp_path))


def test_a_reload_can_tell_whether_the_urls_in_the_same_file_have_changed(tmp_path):
    first, same, other = (
        Notifier(settings_for(tmp_path, f"json://127.0.0.1:9/{hook}")) for hook in "aab"
    )
    assert first.is_like(same) and not first.is_like(other)
