"""Whatever fails, the gate stays shut or works, says why, and loses nothing it acknowledged."""

import asyncio
import json
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from home import OWNER, THIEF
from support import until

from gaitgate.recognition.scorers import MODELS

KILLED_BEFORE_THE_COMMIT = """
import os
from gaitgate.cli.main import main
from gaitgate.edges.store.audit import AuditLog

append = AuditLog.append
AuditLog.append = lambda *args, **more: (append(*args, **more), os.kill(os.getpid(), 9))
main()
"""


async def test_kill_9_during_enrolment_leaves_no_half_template(unopened):
    home = unopened
    before = home.cli("template", "list", "owner", "--json")
    enrol = ["enrol", "owner", home.enrolment, f"--config={home.config_file}"]
    killed = await asyncio.to_thread(
        subprocess.run, [sys.executable, "-c", KILLED_BEFORE_THE_COMMIT, *enrol]
    )
    assert killed.returncode == -signal.SIGKILL
    assert home.cli("template", "list", "owner", "--json") == before
    home.cli("log", "verify")
    home.cli("enrol", "owner", home.enrolment)
    assert len(json.loads(home.cli("template", "list", "owner", "--json"))) == 2


async def test_kill_9_during_an_unlock_is_on_record_and_never_resumed(home):
    home.on_unlock = home.daemon.kill
    await home.arrive(OWNER, stay_s=3)
    await until(lambda: home.commands)
    [entry] = home.audit("unlocked")
    assert entry["detail"]["decision"] == home.commands[0]["id"]

    async def keep_standing_there():
        while True:
            home.sight("owner", -50)
            await asyncio.sleep(0.2)

    standing = asyncio.create_task(keep_standing_there())
    await home.start_daemon()
    await home.arrive(OWNER, skip_s=25, stay_s=2)
    assert standing.cancel()
    assert len(home.commands) == 1
    home.cli("log", "verify")


async def test_a_broker_restart_is_survived_and_no_unlock_comes_late(home):
    await home.arrive(OWNER, stay_s=1.5, at_gate=home.broker.stop)
    status, why = await home.get("/readyz")
    assert (status, why.startswith("broker")) == (503, True)
    home.status = None
    home.broker.start()
    await home.settled()
    assert home.commands == []

    await home.leave()
    assert await home.arrive(OWNER, skip_s=25) == ["unlocked"]
    assert len(home.commands) == 1


@pytest.mark.parametrize("frozen", ["broker", "daemon"])
async def test_a_backlog_opens_nothing_after_the_owner_has_gone(home, frozen):
    process = home.broker.process if frozen == "broker" else home.daemon
    await home.arrive(OWNER, stay_s=4, at_gate=lambda: process.send_signal(signal.SIGSTOP))
    process.send_signal(signal.SIGCONT)
    await asyncio.sleep(3)
    assert await home.metric("messages_total") > 50
    assert home.commands == []


async def assert_kept_shut_until_the_store_is_back(home, cause, mend):
    assert await home.arrive(OWNER) == ["kept_shut", "unlock_withheld"]
    assert "audit log" in home.heard[0]["reason"]
    assert cause in home.logged("store_failed")[0]["problem"]
    assert (await home.get("/readyz"))[0] == 503
    assert home.commands == []
    mend()
    await home.leave()
    assert await home.arrive(OWNER, skip_s=25) == ["unlocked"]
    assert len(home.audit("kept_shut")) == len(home.audit("alert")) == 1
    assert (await home.get("/readyz"))[0] == 200
    home.cli("log", "verify")


async def test_a_full_disk_keeps_the_gate_shut_and_loses_nothing(home):
    def limit_files_to(size):
        resource.prlimit(home.daemon.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files_to(0)
    await assert_kept_shut_until_the_store_is_back(
        home, "full", lambda: limit_files_to(resource.RLIM_INFINITY)
    )


async def test_a_locked_database_keeps_the_gate_shut_and_delays_no_timer(home):
    with closing(sqlite3.connect(home.config.store.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        await assert_kept_shut_until_the_store_is_back(home, "locked", other.rollback)


async def refusal_to_start(home):
    process = await home.spawn("run")
    assert await process.wait() == 1
    await process.reading
    [line] = home.log
    return line["text"]


async def test_a_corrupt_database_is_named_and_left_as_it_is(unopened):
    path = unopened.config.store.path
    good = path.read_bytes()
    damaged = good[:4096] + b"\xa5" * (len(good) - 4096)
    path.write_bytes(damaged)
    assert "damaged" in await refusal_to_start(unopened)
    assert "FAILED  store" in await asyncio.to_thread(unopened.cli, "check", code=1)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("damage", ["cut short", "changed"])
async def test_a_corrupt_model_is_refused(unopened, damage):
    model = bytearray((MODELS / "embedding.onnx").read_bytes())
    middle = len(model) // 2
    model[middle : middle + 64 if damage == "changed" else None] = bytes(64)
    (unopened.folder / "own.onnx").write_bytes(model)
    unopened.edit(lambda config: config.update(recognition={"scorer": "own.onnx"}))
    assert "own.onnx" in await asyncio.wait_for(refusal_to_start(unopened), 30)


async def test_a_dead_scanner_is_reported_and_other_gates_work(unopened):
    def add_a_gate_on_bluetooth(config):
        config["receivers"]["back"] = {"type": "bluetooth"}
        config["gates"]["back"] = {**config["gates"]["front"], "outside": "back"}

    unopened.edit(add_a_gate_on_bluetooth)
    unopened.cli("login", "sync")
    home = await unopened.open(DBUS_SYSTEM_BUS_ADDRESS=f"unix:path={unopened.folder}/no-bus")

    await until(lambda: home.heard)
    assert [(m["kind"], m["gate"]) for m in home.heard] == [("receiver_deaf", "back")]
    assert await home.get("/readyz") == (503, "back: a receiver is deaf\n")
    assert await home.arrive(OWNER) == ["unlocked"]


async def test_a_stalled_notifier_delays_neither_the_gate_nor_a_stop(unopened):
    callers = []
    server = await asyncio.start_server(lambda _, writer: callers.append(writer), "127.0.0.1", 0)
    port = server.sockets[0].getsockname()[1]
    (unopened.folder / "urls").write_text(f"json://127.0.0.1:{port}/?rto=300\n")
    unopened.edit(lambda config: config.update(alerts={"urls_file": "urls"}))
    home = await unopened.open()

    assert await home.arrive(THIEF) == ["kept_shut", "intruder"]
    await until(lambda: callers)
    await home.leave()
    assert await home.arrive(OWNER) == ["unlocked"]
    home.daemon.terminate()
    assert await asyncio.wait_for(home.daemon.wait(), 20) == 0
    callers[0].close()
    server.close()


async def test_a_walk_is_known_as_a_replay_after_a_restart(home):
    assert await home.arrive(OWNER) == ["unlocked"]
    home.daemon.kill()
    await home.daemon.wait()
    await home.start_daemon()
    assert await home.arrive(OWNER) == ["kept_shut", "replay"]


async def test_a_relock_that_fell_in_a_broker_outage_is_sent_again(unopened):
    unopened.edit(lambda config: config["gates"]["front"].update(door={"open_s": 2}))
    home = await unopened.open()
    assert await home.arrive(OWNER) == ["unlocked"]
    home.broker.stop()
    await asyncio.sleep(4)
    home.daemon.send_signal(signal.SIGSTOP)  # so that the lock is the first one back
    home.broker.start()
    await until(lambda: home.links["lock.front"].connected)
    assert not home.lock.locked
    home.daemon.send_signal(signal.SIGCONT)
    await until(lambda: home.lock.locked)


async def test_one_damaged_row_stops_nobody_else(unopened):
    unopened.add_resident("other")
    unopened.cli("enrol", "other", unopened.enrolment, "--consent")
    with closing(sqlite3.connect(unopened.config.store.path)) as db, db:
        db.execute("UPDATE templates SET secret = randomblob(99) WHERE resident = 'other'")
    assert "of other" in await asyncio.to_thread(unopened.cli, "check", code=1)
    home = await unopened.open()
    assert [(alert["resident"], alert["detail"]["alert"]) for alert in home.audit("alert")] == [
        ("other", "damaged_data")
    ]
    assert await home.arrive(OWNER) == ["unlocked"]
