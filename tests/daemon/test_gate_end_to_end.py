import asyncio
import json

import aiohttp
from home import OWNER, SITTING, THIEF
from support import until

from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message


async def test_owner_unlocks_thief_alerts_and_a_still_phone_does_neither(home):
    assert await home.arrive(OWNER) == ["unlocked"]
    await home.leave()
    assert await home.arrive(THIEF) == ["kept_shut", "intruder"]
    await home.leave()
    assert await home.arrive(SITTING) == ["kept_shut"]

    assert [m.get("verdict") for m in home.heard] == [
        *["legitimate", "counterfeit", None, "undecided"]
    ]
    assert len(home.commands) == home.lock.unlocks == 1
    assert await home.metric("alerts_total") == 1
    # The command, the verdict, the log line and the audit entry are one decision.
    [entry] = home.audit("unlocked")
    lines = home.logged("attempt")
    assert home.commands[0]["id"] == home.heard[0]["id"] == lines[0]["id"]
    assert entry["detail"]["decision"] == lines[0]["id"]
    assert [line["reason"] for line in lines] == [m["reason"] for m in home.heard if "reason" in m]
    assert len(home.audit("confirmed")) == 1

    secrets = [path.read_text().strip() for path in (home.folder / "secrets").iterdir()]
    secrets += [home.phones["owner"].password, home.phones["owner"].key.hex()]
    _, metrics = await home.get("/metrics")
    assert not [secret for secret in secrets if secret in json.dumps(home.log) + metrics]
    assert "owner" not in [word for line in metrics.splitlines() for word in line.split('"')]


async def test_malformed_messages_are_counted_and_dropped(home):
    for payload in (b"", b"{", b"GGS1" + bytes(200)):
        home.links["owner"].publish(Message(topics.motion("owner"), payload))
    home.links["receiver.front"].publish(Message("gaitgate/receiver/front/sighting", b"[[["))
    home.links["lock.front"].publish(Message("gaitgate/lock/front/state", b"\xff"))

    assert await home.arrive(OWNER) == ["unlocked"]
    assert await home.metric("messages_dropped_total", fault="forged") == 3
    assert await home.metric("messages_dropped_total", fault="malformed") == 2


async def test_revoking_takes_effect_in_the_middle_of_an_approach(home):
    def revoke():
        home.cli("resident", "revoke", "owner")

    await home.arrive(OWNER, at_gate=revoke)
    assert home.events == ["kept_shut"]
    assert "revoked" in home.heard[0]["reason"]
    assert home.commands == []


async def test_a_refusal_is_never_logged_as_a_grant(home):
    home.cli("permit", "owner", "front", "--starts=2999-01-01")

    assert await home.arrive(OWNER) == ["kept_shut"]
    [entry], [line] = home.audit("kept_shut"), home.logged("attempt")
    assert entry["text"] == line["reason"] == "the permission has not started yet"
    assert home.audit("unlocked") == home.commands == []


async def test_when_each_phone_was_last_heard_is_shown(unopened):
    unopened.add_resident("silent")
    home = await unopened.open()
    await home.arrive(OWNER)
    home.daemon.terminate()
    await home.daemon.wait()

    listed = json.loads(home.cli("resident", "list", "--json"))
    heard = {r["name"]: (p["beacon_heard"], p["motion_heard"]) for r in listed for p in r["phones"]}
    assert heard["silent"] == (None, None)
    assert all(heard["owner"])


async def test_a_stock_app_can_post_its_motion_over_http(unopened):
    unopened.add_resident("poster", "--stock-app")
    unopened.cli("enrol", "poster", unopened.enrolment, "--consent")
    home, phone = await unopened.open(), unopened.phones["poster"]
    phone.sends = "sensor-logger-ios"
    outbox = asyncio.Queue()
    home.send = lambda name, samples: outbox.put_nowait(phone.message(samples, b"").payload)

    async with aiohttp.ClientSession(f"http://127.0.0.1:{home.web_port}") as session:

        async def post(payload, login="poster", password=phone.password):
            header = {"Authorization": aiohttp.encode_basic_auth(login, password)}
            async with session.post("/motion", data=payload, headers=header) as response:
                return response.status

        async def keep_posting():
            while True:
                assert await post(await outbox.get()) == 200

        assert await post(b"{}", password="wrong") == 401
        assert await post(b"{}", login="owner") == 401
        assert await post(b"{") == 400
        posting = asyncio.create_task(keep_posting())
        assert await home.arrive(OWNER, phone="poster") == ["unlocked"]
        assert posting.cancel()


async def test_status_goes_offline_when_the_daemon_vanishes(home):
    assert (await home.get("/readyz"))[0] == 200
    home.daemon.kill()
    await until(lambda: home.status == b"offline")
