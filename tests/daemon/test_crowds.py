"""Floods, overload, and scoring split among workers."""

import asyncio
import json
import secrets
import signal

import yaml
from home import OWNER, THIEF
from support import until

from gaitgate.daemon.triage import Triage
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message


async def test_a_flooding_phone_is_cut_off_and_another_is_let_in(unopened):
    unopened.add_resident("flood")
    home = await unopened.open()
    sent = 0

    async def flood():
        nonlocal sent
        while True:
            for _ in range(100):
                sent += home.links["flood"].publish(Message(topics.motion("flood"), bytes(2000)))
            await asyncio.sleep(0.02)

    flooding = asyncio.create_task(flood())
    assert await home.arrive(OWNER) == ["unlocked"]
    assert flooding.cancel()
    assert 0 < await home.metric("messages_dropped_total") < sent / 2


def test_an_overload_sheds_phones_near_no_gate_and_takes_them_back():
    triage = Triage()
    for number in range(1000):
        triage.add(f"phone-{number}")
    for second in range(3):
        triage.note_delay(2.0, streaming=1000, now=second)
    assert triage.behind
    served = set(triage.subscriptions())
    assert 80 < len(served) < 170
    assert triage.shed == 1000 - len(served)

    arriving = next(f"phone-{n}" for n in range(1000) if topics.motion(f"phone-{n}") not in served)
    triage.note_near(arriving, 3)
    assert triage.changed
    assert set(triage.subscriptions()) - served == {topics.motion(arriving)}

    for second in range(3, 120):
        triage.note_delay(0.0, streaming=1000, now=second)
    assert len(triage.subscriptions()) == 1000


def test_a_small_building_sheds_nobody_when_the_broker_is_slow():
    triage = Triage()
    triage.add("phone")
    for second in range(20):
        triage.note_delay(5.0, streaming=1, now=second)
    assert triage.subscriptions() == [topics.motion("phone")]


async def hire(home, name, key="workers.key"):
    issued = json.loads(home.cli("login", "issue", f"worker.{name}", "--json"))
    home.broker.process.send_signal(signal.SIGHUP)
    (home.folder / f"{name}.password").write_text(issued["password"])
    settings = {
        "name": name,
        "key_file": key,
        "broker": {"port": home.broker.port},
        "login": {"username": f"worker.{name}", "password_file": f"{name}.password"},
    }
    (home.folder / f"{name}.yaml").write_text(yaml.safe_dump(settings))
    return await home.spawn("worker", config=f"{name}.yaml")


async def until_ready(home, status):
    for _ in range(300):
        if (answer := await home.get("/readyz"))[0] == status:
            return answer[1]
        await asyncio.sleep(0.1)
    raise AssertionError(answer)


async def test_two_workers_decide_as_one_and_a_killed_one_fails_shut_and_recovers(unopened):
    home = unopened
    home.add_resident("neighbour")
    home.cli("enrol", "neighbour", home.enrolment, "--consent")
    (home.folder / "workers.key").write_text(secrets.token_hex(32))
    home.edit(
        lambda config: config.update(workers={"names": ["a", "b"], "key_file": "workers.key"})
    )
    workers = {name: await hire(home, name) for name in "ab"}
    await home.open()
    await until_ready(home, 200)

    async def both_arrive(walk, skip_s=0):
        said = [await home.arrive(walk, skip_s, phone) for phone in ("owner", "neighbour")]
        return sorted(said)

    # As in test_gate_end_to_end.py, where one process does it all.
    assert await both_arrive(OWNER) == [["unlocked"]] * 2
    assert await home.arrive(THIEF) == ["kept_shut", "intruder"]

    workers["a"].kill()
    assert await until_ready(home, 503) == "worker a: silent\n"
    assert await both_arrive(OWNER, 20) == [["kept_shut"], ["unlocked"]]
    [shut_out] = [m["phone"] for m in home.heard[-2:] if m["outcome"] == "kept_shut"]

    await hire(home, "a")
    await until_ready(home, 200)
    await home.leave()
    assert await home.arrive(OWNER, 40, shut_out) == ["unlocked"]
    await home.leave()
    # It remembers what its predecessor saw.
    assert await home.arrive(OWNER, 0, shut_out) == ["kept_shut", "replay"]


async def test_a_worker_without_the_key_is_not_believed(unopened):
    for name in ("workers.key", "other.key"):
        (unopened.folder / name).write_text(secrets.token_hex(32))
    unopened.edit(lambda config: config.update(workers={"names": ["a"], "key_file": "workers.key"}))
    await hire(unopened, "a", "other.key")
    home = await unopened.open()
    [dropped] = await until(lambda: home.logged("message_dropped"))
    assert dropped["fault"] == "forged"
    assert await home.get("/readyz") == (503, "worker a: silent\n")
