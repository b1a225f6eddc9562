import asyncio
import json
import re
import ssl
import sys
from functools import partial
from pathlib import Path

import aiohttp
import pytest
from click.testing import CliRunner
from premises import OWNER, PASSWORD, PIN, Client
from support import free_port, until

from gaitgate.cli.main import main
from gaitgate.edges.config import load_config
from gaitgate.edges.web import certificates
from gaitgate.simulator import runs, scenario, showroom


def gaitgate(premises, *words, fails=False, typed=None):
    config = ["--config", str(premises.site.config_file)]
    result = CliRunner().invoke(main, [*map(str, words), *config], typed, catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output if fails else result.stdout


async def test_accounts_and_invitations(premises):
    client = await premises.client()
    password = gaitgate(premises, "account", "add", "porter", "--role", "viewer").split()[-1]
    signed_in = await client("POST", "/session", {"name": "porter", "password": password})
    assert signed_in["role"] == "viewer"
    choose = ("account", "password", "porter", "--choose")
    assert "12 characters" in gaitgate(premises, *choose, typed="short\nshort\n", fails=True)
    gaitgate(premises, *choose, typed=f"{PASSWORD}\n" * 2)
    await client("POST", "/session", {"name": "porter", "password": PASSWORD})
    gaitgate(premises, "account", "remove", "porter")
    assert "porter" not in gaitgate(premises, "account", "list")

    token = json.loads(gaitgate(premises, "invite", OWNER, "--json"))["link"].partition("=")[2]
    await client("POST", "/invitation/accept", {"token": token, "pin": PIN, "consent": True})
    assert (await client("GET", "/me"))["name"] == OWNER


async def test_open_goes_through_the_daemon(premises):
    await premises.connect_devices()
    run = partial(asyncio.to_thread, gaitgate, premises, "open", typed=f"{PASSWORD}\n")
    assert "viewer" in await run("back", "--account", "viewer", fails=True)
    assert "no gate" in await run("../session", fails=True)
    await run("back")
    await until(lambda: premises.world.locks["back"].unlocks == 1)
    await premises.stop()
    assert "does not answer" in await run("back", fails=True)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
async def test_one_command_sets_https_up_and_renews_it(premises, host):
    port = free_port()
    gaitgate(premises, "https", host, "--port", port)
    made = load_config(premises.site.config_file).web.https
    trust = ssl.create_default_context(cafile=made.authority)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    before = made.certificate.read_bytes()
    gaitgate(premises, "https", host)
    assert made.certificate.read_bytes() != before
    assert "valid until" in await certificates.check_certificate(made)
    assert made.key_file.stat().st_mode & 0o077 == 0

    await premises.start(https=made.model_dump(mode="json") | {"host": "127.0.0.1"})
    admin = await premises.client()
    admin.url = url = f"https://{host}:{port}"
    await admin("POST", "/session", {"name": "admin", "password": PASSWORD}, ssl=trust)
    invited = await admin("POST", f"/residents/{OWNER}/invitation", {}, ssl=trust)
    assert invited["link"].startswith(f"{url}/me#")
    async with admin.http.get(f"{url}/authority.crt", ssl=trust) as answer:
        assert await answer.read() == made.authority.read_bytes()
    async with admin.http.get(f"{url}/metrics", ssl=trust) as answer:
        assert answer.status == 404


@pytest.mark.parametrize("ours", ["gate.example", "192.0.2.1"])
@pytest.mark.parametrize("other", ["localhost", "127.0.0.1"])
async def test_the_private_authority_can_vouch_for_nobody_else(tmp_path, ours, other):
    authority = certificates.issue(tmp_path, ours)["authority"]
    for suffix in ("crt", "key"):  # as if its key had been stolen
        (tmp_path / f"{other}.authority.{suffix}").symlink_to(f"{ours}.authority.{suffix}")
    forged = certificates.issue(tmp_path, other)
    ours_to_present = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    ours_to_present.load_cert_chain(forged["certificate"], forged["key_file"])
    async with await asyncio.start_server(print, "127.0.0.1", ssl=ours_to_present) as server:
        port, trust = (
            server.sockets[0].getsockname()[1],
            ssl.create_default_context(cafile=authority),
        )
        with pytest.raises(ssl.SSLCertVerificationError, match="subtree"):
            await asyncio.open_connection("127.0.0.1", port, ssl=trust, server_hostname=other)


async def test_a_bad_name_or_certificate_changes_nothing(premises):
    file = premises.site.config_file
    before = file.read_bytes()
    assert "give a name" in gaitgate(premises, "https", "https://gate/", fails=True)
    own = ("--certificate", file, "--key", file)
    assert "PEM" in gaitgate(premises, "https", "gate.example", *own, fails=True)
    assert file.read_bytes() == before


async def test_the_kept_demo_serves_its_dashboard_and_cleans_up():
    port = free_port()
    command = [sys.executable, "-m", "gaitgate", "demo", "--keep", "--port", str(port)]
    demo = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        said = (await demo.stdout.readuntil(b"Ctrl-C")).decode()
        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
            admin = Client(f"http://127.0.0.1:{port}", http)
            password = re.search(r"Password: +(\S+)", said)[1]
            await admin("POST", "/session", {"name": "admin", "password": password})
            assert len((await admin("GET", "/status"))["gates"]) == 3
    finally:
        demo.terminate()
    assert await demo.wait() == 0
    assert not Path(re.search(r"--config (\S+)", said)[1]).exists()  # noqa: ASYNC240


def test_the_kept_demo_goes_as_its_scenario_says():
    assert runs.play_virtual(scenario.load_scenario(showroom.SCENARIO)).failures() == []
