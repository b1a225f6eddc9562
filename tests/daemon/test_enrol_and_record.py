import asyncio
import json

import pytest
from click.testing import CliRunner
from home import OWNER, THIEF
from support import WALKS, until

from gaitgate.cli.main import main
from gaitgate.edges.recordings import read_walk


def templates(home, resident):
    return json.loads(home.cli("template", "list", resident, "--json"))


def test_enrolment_needs_consent_and_enough_walking(tmp_path, unopened):
    unopened.add_resident("new")
    short = tmp_path / "short.csv"
    short.write_text("\n".join(unopened.enrolment.read_text().splitlines()[:1251]))
    asked = CliRunner().invoke(
        main, ["enrol", "new", str(unopened.enrolment), f"--config={unopened.config_file}"], "n\n"
    )
    assert (asked.exit_code, "without their consent" in asked.output) == (1, True)
    assert "more seconds" in unopened.cli("enrol", "new", short, "--consent", code=1)
    assert "walking" in unopened.cli("enrol", "new", WALKS / "a-sitting.csv", code=1)
    assert templates(unopened, "new") == []


@pytest.mark.parametrize("app", [[], ["--stock-app"]], ids=["signed", "stock app"])
async def test_a_resident_enrols_live_and_is_then_let_in(unopened, app):
    unopened.add_resident("new", *app)
    home = await unopened.open()
    enrolling = await home.spawn("enrol", "new", "--live=new", "--consent")
    assert b"Start the phone" in await enrolling.stdout.readline()
    walk = read_walk(home.enrolment)
    for start in range(0, len(walk), 100):
        home.send("new", walk[start : start + 100])
        await asyncio.sleep(0.1)
    assert b"more seconds" in await enrolling.stdout.read()
    assert await enrolling.wait() == 0
    assert await home.arrive(OWNER, phone="new") == ["unlocked"]


async def test_a_recorded_session_replays_to_the_same_decisions(home):
    saved = home.folder / "complaint"
    recording = await home.spawn("record", "owner", saved, "--consent", "--seconds=100")
    await recording.stdout.readline()
    await asyncio.sleep(3)
    assert await home.arrive(OWNER) == ["unlocked"]
    await home.leave()
    assert await home.arrive(THIEF) == ["kept_shut", "intruder"]
    recording.send_signal(2)
    assert await recording.wait() == 0
    await until(recording.reading.done)

    replay = CliRunner().invoke(main, ["simulate", str(saved / "scenario.yaml")])
    assert replay.exit_code == 0
    assert [line.split()[2] for line in replay.output.splitlines()[1:-1]] == home.events
    assert "recorded a session, with consent" in [entry["text"] for entry in home.audit("admin")]
