"""The resident's own API: invitations, the PIN, and what it opens."""

import asyncio

import numpy as np
from premises import OWNER, PIN
from support import WALKS, until

from gaitgate.edges import clock
from gaitgate.edges.admin import invitations, log, templates
from gaitgate.recognition.evidence import Template

OPEN = {"gate": "front", "pin": PIN}


async def test_a_cookie_alone_does_nothing(premises, phone):
    premises.hear()
    before = premises.logged()
    for path, body in {
        "open": {"gate": "front"},
        "pin": {"new_pin": "583920"},
        "passkey": {"credential": {}},
        "remove-passkeys": {},
        "walk": {"purpose": "enrol", "consent": True},
        "streaming": {},
        "history": {},
        "remove-template": {"template": 1},
        "export": {},
        "erase": {},
    }.items():
        await phone("POST", f"/me/{path}", body, 403)
    for junk in ({}, {"id": 1}, {"id": "a", "rawId": "a", "type": "public-key", "response": {}}):
        await phone("POST", "/me/challenge")
        await phone("POST", "/me/open", {"gate": "front", "passkey": junk}, 403)
    assert premises.logged() == before


async def test_an_unheard_phone_opens_only_on_purpose(premises, phone):
    await premises.connect_devices()
    premises.hear(rssi=-90)
    premises.hear(receiver="yard")
    await phone("POST", "/me/open", OPEN, 409)
    opened = await phone("POST", "/me/open", OPEN | {"unheard": True})
    assert opened["outcome"] == "unlocked" and "not heard" in opened["reason"]
    await until(lambda: premises.world.locks["front"].unlocks == 1)

    await premises.start(open_unheard=False)
    await phone("POST", "/me/open", OPEN | {"unheard": True}, 409)
    premises.service.engine.set_connected(False, clock.now())
    assert (await phone("GET", "/me"))["gates"][0][
        "refusal"
    ] is None  # a deaf gate shuts nobody out


async def test_it_needs_permission_and_lifts_a_suspension(premises, admin, phone):
    premises.store.db.run("UPDATE phones SET failures = 3")
    premises.hear(receiver="yard")
    refused = await phone("POST", "/me/open", OPEN | {"gate": "back"})
    assert (refused["outcome"], refused["reason"]) == ("kept_shut", "no permission for this gate")
    premises.hear()
    await admin("PUT", "/lockdown", {"on": True})
    assert (await phone("POST", "/me/open", OPEN))["reason"] == "the building is locked down"
    assert (await phone("GET", "/me"))["suspended"]
    await admin("PUT", "/lockdown", {"on": False})
    await until(lambda: not premises.service.engine.directory.lockdown)
    premises.hear()
    assert (await phone("POST", "/me/open", OPEN))["outcome"] == "unlocked"
    assert not (await phone("GET", "/me"))["suspended"]


async def test_a_stolen_phone_gets_nothing_even_with_the_pin(premises, admin, phone):
    token = invitations.invite(premises.store, "test", OWNER).token
    await admin("PATCH", f"/phones/{OWNER}", {"stolen": True})
    premises.hear()
    await phone("GET", "/me", None, 401)
    await phone("POST", "/me/open", OPEN, 401)
    await phone("POST", "/invitation/accept", {"token": token, "pin": PIN, "consent": True}, 404)
    await admin("POST", f"/residents/{OWNER}/invitation", {"phone": OWNER}, 400)
    assert (await admin("POST", f"/residents/{OWNER}/invitation", {}))["phone"] == "flat-1-phone"
    await admin("PATCH", f"/phones/{OWNER}", {"stolen": False})
    await phone("GET", "/me", None, 401)  # what the thief held does not come back with the phone
    await phone("POST", "/invitation/check", {"token": token}, 404)


async def test_wrong_pins_are_limited_in_a_rush_and_across_a_restart(premises, admin, phone):
    async def guess(number):
        route, body = f"{premises.url}/api/me/history", {"pin": f"70{number:04}"}
        async with phone.http.post(route, json=body) as answer:
            return answer.status

    assert sorted(await asyncio.gather(*map(guess, range(20)))) == [403] * 4 + [429] * 16
    assert len(premises.logged(text="wrong PIN", kind="admin")) == 5
    [raised] = await until(lambda: log.list_alerts(premises.store))
    assert "PIN" in raised.alert.text
    await premises.start()
    assert "5 min" in (await phone("POST", "/me/history", {"pin": PIN}, 429))["error"]
    premises.store.db.run("UPDATE pairings SET locked_until = 1")
    assert "10 min" in (await phone("POST", "/me/history", {"pin": "700000"}, 429))["error"]

    again = await premises.paired_phone(admin)
    await again("POST", "/me/pin", {"pin": PIN, "new_pin": "583920"})
    await again("POST", "/me/history", {"pin": PIN}, 403)
    await again("POST", "/me/history", {"pin": "583920"})
    await phone("GET", "/me", None, 401)


async def test_an_invitation_works_once_and_expires(premises):
    client, store = await premises.client(), premises.store
    replaced, token = (invitations.invite(store, "test", OWNER).token for _ in range(2))
    await client("POST", "/invitation/check", {"token": replaced}, 404)
    accepted = {"token": token, "pin": PIN, "consent": True}
    for easy in ("1234", "123456", "987654", "000000", "121212", "123123", "112233", "١٢٨٤٥٩"):
        await client("POST", "/invitation/accept", accepted | {"pin": easy}, 400)
    await client("POST", "/invitation/accept", accepted)
    await client("POST", "/invitation/accept", accepted, 404)
    late = invitations.invite(store, "test", OWNER).token
    store.db.run("UPDATE invitations SET expires = expires - 7 * 86400")
    await client("POST", "/invitation/check", {"token": late}, 404)


async def test_nobody_is_enrolled_without_consent_or_without_walking(premises, admin):
    await admin("POST", "/residents", {"name": "new"})
    phone = await premises.paired_phone(admin, "new", consent=False)
    start = {"pin": PIN, "purpose": "enrol"}
    await phone("POST", "/me/walk", start, 400)
    begun = await phone("POST", "/me/walk", start | {"consent": True})
    rows = np.loadtxt(WALKS / "a-sitting.csv", delimiter=",", skiprows=1)

    def motion(shift):
        return begun | {"t": (rows[:, 0] + shift).tolist(), "acc": rows[:, 1:].tolist()}

    await phone("POST", "/me/motion", motion(0) | {"walk": "a guess"}, 404)
    for _ in range(2):
        step = await phone("POST", "/me/motion", motion(0))
    assert step["left_s"] > 0 and "pocket" in step["advice"]
    assert "no walking for" in (await phone("POST", "/me/motion", motion(30), 400))["error"]
    rows = np.loadtxt(WALKS / "b-first.csv", delimiter=",", skiprows=1)
    await phone("POST", "/me/motion", motion(60), 400)  # whoever has picked it up since
    await phone("POST", "/me/motion", motion(1e9), 400)
    assert templates.list_templates(premises.store, "new") == []
    await phone("POST", "/me/remove-template", {"pin": PIN, "template": 1}, 404)  # a neighbour's
    await phone("POST", "/me/remove-template", {"pin": PIN, "template": 2**63}, 400)


async def test_whoever_enrols_is_told_of_older_walks_that_no_longer_count(premises, phone):
    templates.add_template(premises.store, "test", OWNER, Template("another", b"walk", 60))
    rows = np.loadtxt(WALKS / "a-first.csv", delimiter=",", skiprows=1)
    begun = await phone("POST", "/me/walk", {"pin": PIN, "purpose": "enrol"})
    motion = begun | {"t": rows[:, 0].tolist(), "acc": rows[:, 1:].tolist()}
    assert "1 older walk" in (await phone("POST", "/me/motion", motion))["advice"]
    listed = (await phone("POST", "/me/history", {"pin": PIN}))["templates"]
    assert [template["counts"] for template in listed] == [True, False, True]


async def test_a_test_walk_tells_a_stranger_from_the_owner(phone):
    for recording, verdict in (("a-later", "legitimate"), ("b-later", "counterfeit")):
        rows = np.loadtxt(WALKS / f"{recording}.csv", delimiter=",", skiprows=1)
        begun = await phone("POST", "/me/walk", {"pin": PIN, "purpose": "test"})
        motion = begun | {"t": rows[:, 0].tolist(), "acc": rows[:, 1:].tolist()}
        assert (await phone("POST", "/me/motion", motion))["verdict"] == verdict
