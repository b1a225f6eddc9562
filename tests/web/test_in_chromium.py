"""Both pages in a real browser. Set GAITGATE_SCREENSHOTS to a folder to keep a picture of each."""

import asyncio
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from playwright.async_api import async_playwright, expect
from premises import OWNER, PASSWORD, PIN, walk
from support import WALKS, until

from gaitgate.core.actions import Alert, AlertKind
from gaitgate.edges import clock
from gaitgate.edges.admin import invitations, residents, templates
from gaitgate.simulator.phone import SimulatedPhone

HOSTILE = "<script>alert(1)</script><img src=x>"
WAIT_MS = 60_000
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}

# Each row keeps its recorded time, so a minute of walking needs no minute of testing.
FEED = """rows => {
  for (const [t, x, y, z] of rows) {
    const event = new DeviceMotionEvent("devicemotion", {accelerationIncludingGravity: {x, y, z}});
    dispatchEvent(Object.defineProperty(event, "timeStamp", {value: 1000 * t}));
  }
}"""


@pytest.fixture
async def new_page():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium; see the README"
    expect.set_options(timeout=WAIT_MS)
    faults = []

    async def new_page(url, viewport):
        context = await browser.new_context(viewport=viewport)
        context.set_default_timeout(WAIT_MS)
        page = await context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda r: "//localhost:" in r.url or faults.append(r.url))
        await page.goto(url)
        return page

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        yield new_page
        await browser.close()
    assert faults == []


async def look(page, name):
    """Nothing may stick out sideways."""
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    if folder := os.environ.get("GAITGATE_SCREENSHOTS"):
        await page.screenshot(path=f"{folder}/{name}.png")


async def press(page, name):
    dialog = page.get_by_role("dialog")
    within = dialog if await dialog.count() else page
    await within.get_by_role("button", name=name, exact=True).first.click()


async def sees(page, text):
    await expect(page.get_by_text(text).first).to_be_visible()


async def closed(page):
    await expect(page.get_by_role("dialog")).to_have_count(0)


async def sign_in(new_page, premises, role, viewport=DESKTOP):
    page = await new_page(premises.url, viewport)
    await page.get_by_label("Name").fill(role)
    await page.get_by_label("Password").fill(PASSWORD)
    await press(page, "Sign in")
    await sees(page, "Connected")
    return page


async def join(page, choice="I agree"):
    if choice:
        await press(page, choice)
    await page.get_by_label("New PIN").fill(PIN)
    await page.get_by_label("The same again").fill(PIN)
    await look(page, "phone-pin")
    await press(page, "Save the PIN")
    await sees(page, "Add a passkey?")


async def give_pin(page, verb, pin=PIN):
    await page.get_by_label("Your PIN").fill(pin)
    await press(page, verb)


async def walk_with(page, recording):
    rows = np.loadtxt(WALKS / f"{recording}.csv", delimiter=",", skiprows=1)
    rows[:, 1:] = rows[:, 1:].round(1)  # as browsers do
    pocketing = [[t, 0, 0, 9.8] for t in np.arange(-5, 0, 0.02).tolist()]
    await page.evaluate("void (performance.now = () => 0)")  # a slow test is no silent sensor
    await press(page, "Start")
    await sees(page, "Waiting for the motion sensor")
    await page.evaluate(FEED, pocketing + rows[:500].tolist())
    await sees(page, "Three beeps mean that you are done.")
    await look(page, "phone-walking")
    await page.evaluate(FEED, rows[500:].tolist())


async def test_from_the_invitation_to_the_second_way_in(premises, new_page):
    dashboard = await sign_in(new_page, premises, "admin")
    await dashboard.get_by_role("link", name="Residents").click()
    await press(dashboard, "Invite")
    await dashboard.get_by_label("Full name").fill(HOSTILE)
    await dashboard.get_by_label("Short name").fill("new")
    await dashboard.get_by_label("front").check()
    await press(dashboard, "Add and invite")
    link = await dashboard.locator("dialog code", has_text="#invitation").inner_text()
    await press(dashboard, "Close")
    await expect(dashboard.get_by_role("heading", level=1)).to_have_text(HOSTILE)

    phone = await new_page(link, PHONE)
    await sees(phone, f"Welcome, {HOSTILE}")
    await look(phone, "phone-consent")
    await join(phone)
    await look(phone, "phone-passkey")
    await press(phone, "Not now")
    await sees(phone, "Enrol your walk")
    await look(phone, "phone-enrol")
    await walk_with(phone, "a-first")
    await sees(phone, "Your walk is enrolled")
    await press(phone, "Continue")
    await walk_with(phone, "a-later")
    await sees(phone, "That was you")
    await look(phone, "phone-tested")
    await press(phone, "Continue")
    await sees(phone, "Keep the phone in your pocket")
    await look(phone, "phone-streaming")
    shown = {
        label: await phone.locator(f".field:has(> span:text-is('{label}')) code").text_content()
        for label in ("Username", "Password", "UUID", "Major", "Minor", "Authorization header")
    }
    await press(phone, "Done")
    frame = {"t": [0], "acc": [[0, 0, 9.8]]}
    login = {"Authorization": shown["Authorization header"]}
    assert (await phone.request.post(f"{premises.url}/motion", data=frame, headers=login)).ok

    # The apps take over with the settings shown. Meanwhile a thief has another resident's phone.
    name, beacon = shown["Username"], "ibeacon:{UUID}:{Major}:{Minor}".format(**shown)
    app = SimulatedPhone(name, shown["Password"], None, beacon, "sensor-logger-android")
    premises.site.phones[name] = app
    walks = [walk("a-later", name), walk("b-later")]
    await dashboard.get_by_role("link", name="Live").click()
    playing = asyncio.create_task((await premises.connect_devices(walks=walks)).play())
    premises.callback(playing.cancel)
    await sees(dashboard, "new is approaching")
    await sees(dashboard, "Unlocked at front · new")
    alarm = dashboard.locator(".alarm")
    await expect(alarm).to_contain_text(f"{OWNER}'s phone")
    await expect(dashboard.locator(".decision .plot")).to_have_count(2)
    await press(dashboard, "Acknowledge")
    await dashboard.get_by_label("Note").fill(HOSTILE)
    await look(dashboard, "acknowledge")
    await press(dashboard, "Acknowledge")
    await expect(alarm).to_have_count(0)
    assert premises.world.locks["front"].unlocks == 1

    playing.cancel()
    bad_day = [walk("b-later", name, at=4, stay_s=120)]  # a stranger's walk stands for it
    playing = asyncio.create_task((await premises.connect_devices(walks=bad_day)).play())
    premises.callback(playing.cancel)
    await expect(alarm).to_contain_text("new's phone")
    await sees(phone, "Your walk was not recognised")
    await look(phone, "phone-home")
    await press(phone, "Open")
    await phone.get_by_label("I did").check()
    await give_pin(phone, "Open", "999000")
    await sees(phone, "4 tries left")
    await look(phone, "phone-second-way")
    assert premises.world.locks["front"].unlocks == 0
    await give_pin(phone, "Open")
    await sees(phone, "It has learnt from your walk")
    await look(phone, "phone-opened")
    await until(lambda: premises.world.locks["front"].unlocks == 1)
    await expect(alarm).to_have_count(0)
    playing.cancel()

    await press(phone, "Continue")
    await press(phone, "History and walks")
    await give_pin(phone, "Continue")
    await sees(phone, "Confirmed the second way")
    await look(phone, "phone-history")
    await phone.locator("li", has_text="Learnt at a gate").get_by_role("button").click()
    await give_pin(phone, "Remove")
    await closed(phone)
    assert [t.source for t in templates.list_templates(premises.store, "new")] == ["enrolled"]

    for tab in ("Residents", "Audit log"):
        await dashboard.get_by_role("link", name=tab).first.click()
        await sees(dashboard, HOSTILE)
        await expect(dashboard.locator("main :is(script, img)")).to_have_count(0)


async def test_a_passkey_opens_only_with_the_owners_face(premises, new_page):
    await premises.connect_devices()
    premises.store.db.run("UPDATE residents SET consented = NULL")
    link = invitations.invite(premises.store, "test", OWNER).link(premises.url)
    phone = await new_page(link, PHONE)
    tools = await phone.context.new_cdp_session(phone)
    await tools.send("WebAuthn.enable")
    built_in = {"protocol": "ctap2", "transport": "internal"}
    options = built_in | {"hasUserVerification": True, "isUserVerified": True}
    device = await tools.send("WebAuthn.addVirtualAuthenticator", {"options": options})
    await join(phone, "No thanks, I will use a PIN")
    await press(phone, "Add a passkey")
    await sees(phone, "Remove passkeys")

    await press(phone, "Open")
    await phone.get_by_label("I am standing at this gate").check()
    await look(phone, "phone-unheard")
    await tools.send("WebAuthn.setResponseOverrideBits", device | {"isBadUV": True})
    await press(phone, "Use my passkey")
    await sees(phone, "The passkey was not accepted")
    await tools.send("WebAuthn.setResponseOverrideBits", device | {"isBadUV": False})
    async with phone.expect_request("**/api/me/open") as asked:
        await press(phone, "Use my passkey")
    await sees(phone, "Go ahead")
    await until(lambda: premises.world.locks["front"].unlocks == 1)
    again = (await asked.value).post_data_json
    assert (await phone.request.post(f"{premises.url}/api/me/open", data=again)).status == 403
    await phone.request.post(f"{premises.url}/api/me/challenge")
    assert (await phone.request.post(f"{premises.url}/api/me/open", data=again)).status == 403

    await press(phone, "Continue")
    await press(phone, "Export my data")
    async with phone.expect_download() as download:
        await press(phone, "Use my passkey")
    exported = json.loads(Path(await (await download.value).path()).read_bytes())  # noqa: ASYNC240
    assert exported["pairings"][0]["passkeys"] == 1
    await press(phone, "Erase my data")
    await give_pin(phone, "Erase")
    await sees(phone, "Your data is erased")
    assert residents.list_residents(premises.store) == []
    for table in ("pairings", "passkeys", "invitations"):
        assert premises.store.db.rows(f"SELECT * FROM {table}") == []
    await phone.goto(link)
    await sees(phone, "This link no longer works")


async def test_a_set_up_left_half_done_asks_for_the_pin_again(premises, new_page):
    link = invitations.invite(premises.store, "test", OWNER).link(premises.url)
    phone = await new_page(link, PHONE)
    await sees(phone, f"For {OWNER}.")  # who has consented before, and is not asked again
    await join(phone, None)
    await press(phone, "Not now")
    await phone.clock.set_fixed_time(time.time() + 3600)  # asleep, so no timer has run
    await press(phone, "Start")
    await sees(phone, "Your PIN")


async def test_an_admin_runs_the_building_from_a_phone(premises, new_page):
    await premises.connect_devices()
    page = await sign_in(new_page, premises, "admin", PHONE)
    await page.locator(".gate", has_text="Back").get_by_role("button").click()
    await press(page, "Open the gate")
    await sees(page, "Unlocked at back · web:admin")
    await until(lambda: premises.world.locks["back"].unlocks == 1)
    await press(page, "Lock down")
    await press(page, "Lock down")
    await sees(page, "The building is locked down")
    await look(page, "lockdown")

    await page.get_by_role("link", name="Residents").click()
    await press(page, "Import")
    sheet = b"Name;Full name;Gates\nflat-2;=1+1;front\n"
    await page.get_by_label("File").set_input_files(
        {"name": "flats.csv", "mimeType": "text/csv", "buffer": sheet}
    )
    await look(page, "import")
    await press(page, "Import")
    await page.get_by_role("link", name="=1+1").click()
    await press(page, "Edit")
    await page.get_by_label("Hours").fill("whenever")
    await press(page, "Save")
    await sees(page, "Cannot read 'whenever'")
    await page.get_by_label("Hours").fill("sat 10:00-14:00")
    await page.get_by_label("Until").fill("2099-01-02T12:00")
    await press(page, "Save")
    await sees(page, "Sat 10:00-14:00, until 2099-01-02 12:00")
    await press(page, "Erase")
    await press(page, "Erase")
    await page.get_by_role("link", name=OWNER).click()
    await press(page, "Report stolen")
    await press(page, "Report stolen")
    await sees(page, "Phone stolen")
    await look(page, "resident")

    await page.get_by_role("link", name="History").click()
    await page.get_by_label("Words").fill("stolen")
    await press(page, "Search")
    await expect(page.locator("tbody tr")).to_have_count(1)
    await look(page, "log")
    async with page.expect_download() as download:
        await press(page, "Export CSV")
    assert b"reported the phone stolen" in Path(await (await download.value).path()).read_bytes()  # noqa: ASYNC240
    assert [person.name for person in residents.list_residents(premises.store)] == [OWNER]


async def test_a_viewers_screen_owns_up_to_an_outage_and_recovers(premises, new_page):
    page = await sign_in(new_page, premises, "viewer")
    await premises.stop()
    await sees(page, "Cut off from gaitgate")
    await premises.start()
    alert = Alert(clock.now(), AlertKind.STOLEN_PHONE, HOSTILE, "front")
    premises.service.dispatcher.carry_out([alert])
    await expect(page.locator(".alarm")).to_contain_text(HOSTILE)
    await expect(page.get_by_role("button")).to_have_text(["Sign out"])
    await press(page, "Sign out")
    await sees(page, "Sign in")
