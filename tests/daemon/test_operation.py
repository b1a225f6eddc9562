"""Running it as a sysadmin does: check, reload, stop, systemd and TLS."""

import asyncio
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from home import OWNER
from support import Mosquitto, until

from gaitgate.edges.files import read_secret
from gaitgate.edges.mqtt.link import BrokerSettings, Link
from gaitgate.errors import GaitgateError

UNITS = Path(__file__).parents[2] / "systemd"


async def test_check_passes_on_what_init_wrote_and_names_what_breaks(unopened):
    report = await asyncio.to_thread(unopened.cli, "check")
    assert {"config", "model", "store", "broker"} <= set(re.findall(r"ok +(\w+)", report))
    private = [*(unopened.folder / "secrets").iterdir(), unopened.config.store.path]
    assert {path.stat().st_mode & 0o077 for path in private} == {0}

    (unopened.folder / "secrets" / "gaitgate.daemon").write_text("wrong")
    report = await asyncio.to_thread(unopened.cli, "check", code=1)
    assert re.search(r"FAILED +broker.*refused the login", report)


async def test_a_reload_applies_without_dropping_a_walk_and_a_bad_one_changes_nothing(home):
    def reload(change):
        home.edit(change)
        home.daemon.send_signal(signal.SIGHUP)

    def open_for_longer():
        reload(lambda config: config["gates"]["front"]["door"].update(open_s=2))

    # Too short a stay for a walk that had to start again.
    assert await home.arrive(OWNER, stay_s=3.5, at_gate=open_for_longer) == ["unlocked"]
    reload(lambda config: config["gates"]["front"].update(door={"open_s": 3, "opne_s": 3}))
    [refusal] = await until(lambda: home.logged("reload_refused"))
    assert "gates.front.door.opne_s" in refusal["problem"]
    await home.leave()
    assert await home.arrive(OWNER, skip_s=25) == ["unlocked"]
    assert [command["open_ms"] for command in home.commands] == [2000, 2000]


async def test_systemd_hears_ready_watchdog_and_stopping(unopened):
    address = str(unopened.folder / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address)
        systemd.setblocking(False)
        heard = []

        async def listen():
            while True:
                heard.append(await asyncio.get_running_loop().sock_recv(systemd, 100))

        listening = asyncio.create_task(listen())
        home = await unopened.open(NOTIFY_SOCKET=address, WATCHDOG_USEC="400000")
        home.daemon.terminate()
        assert await home.daemon.wait() == 0
        await until(lambda: b"STOPPING=1" in heard and home.status == b"offline")
        listening.cancel()
    assert heard[0] == b"READY=1"
    assert heard.count(b"WATCHDOG=1") >= 3


def test_the_units_verify_and_the_daemon_is_confined(tmp_path):
    for unit in UNITS.iterdir():
        # Verification wants the program to exist, and here it is not installed.
        text = unit.read_text().replace("/opt/gaitgate/bin/gaitgate", "/bin/true")
        (tmp_path / unit.name).write_text(text)
    verify = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True)
    assert (verify.returncode, b"gaitgate" in verify.stderr) == (0, False)
    limit = ["security", "--offline=true", "--threshold=20", UNITS / "gaitgate.service"]
    assert subprocess.run(["systemd-analyze", *limit], capture_output=True).returncode == 0


def test_a_systemd_credential_takes_the_place_of_a_secret_file(tmp_path, monkeypatch):
    (tmp_path / "store.key").write_text("from systemd\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert read_secret(tmp_path / "secrets" / "store.key") == "from systemd"


def make_certificate(folder, name):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    about = ["-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost"]
    files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"]
    subprocess.run(["openssl", "req", "-x509", *key, *about, *files], check=True)


@pytest.mark.parametrize(
    ("host", "authority", "problem"),
    [
        ("localhost", "broker", None),
        ("localhost", "stranger", "certificate verify failed"),
        ("127.0.0.1", "broker", "mismatch"),
    ],
)
async def test_the_brokers_certificate_and_name_are_verified(tmp_path, host, authority, problem):
    for name in {"broker", authority}:
        make_certificate(tmp_path, name)
    port = Mosquitto(tmp_path).port
    conf = f"listener {port} 127.0.0.1\nallow_anonymous true\n"
    conf += f"certfile {tmp_path}/broker.crt\nkeyfile {tmp_path}/broker.key"
    settings = BrokerSettings(host=host, port=port, ca_file=tmp_path / f"{authority}.crt")
    with Mosquitto(tmp_path, port, conf):
        async with Link(settings, None) as link:
            await until(lambda: link.connected or "certificate" in link.problem)
            assert link.connected == (problem is None)
            if problem:
                with pytest.raises(GaitgateError, match=problem):
                    await link.ready(0.01)


def test_tls_is_on_for_any_broker_but_this_machines():
    assert BrokerSettings(host="broker.example").uses_tls
    assert not BrokerSettings().uses_tls
