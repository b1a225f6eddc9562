import json
import os
import shlex
import shutil

import pytest
from building import decision, intruder, irk_of
from click.testing import CliRunner
from support import WALKS

from gaitgate.cli.main import main
from gaitgate.core.actions import Outcome


@pytest.fixture
def run(tmp_path, config, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return json.loads(result.stdout) if "--json" in line else result.output

    return run


def test_a_resident_from_moving_in_to_erasure(run, tmp_path):
    passwords = tmp_path / "mosquitto" / "passwords"
    run("resident add flat-1 --full-name '<script> =1+1' --gate front")
    run("resident consent flat-1")
    added = run(f"phone add flat-1 pixel --beacon irk:{irk_of('a')} --json")
    assert len(added["key"]) == 64 and passwords.read_text().startswith("pixel:$7$")
    assert run("phone renew pixel --stock-app --json")["key"] is None
    run(f"phone beacons pixel irk:{irk_of('b')}")
    run("phone offset pixel -6")
    run("permit flat-1 back --hours 'mon-fri 08:00-18:00' --expires 2081-01-31")
    run("withdraw flat-1 front")
    shown = run("resident show flat-1")
    for fact in ("<script> =1+1", "back: mon-fri 08:00-18:00, until 2081-02-01", "-6 dB"):
        assert fact in shown
    assert "front" not in shown and irk_of("b") not in shown

    for do, undo, state, logs_in in [
        ("phone stolen pixel", "phone found pixel", "stolen", True),
        ("phone revoke pixel", "phone restore pixel", "phone revoked", False),
        ("resident revoke flat-1", "resident restore flat-1", "revoked", False),
        ("lockdown on", "lockdown off", "locked down", True),
    ]:
        assert ("Reload Mosquitto" not in run(do)) == logs_in
        assert state in run("resident list") and ("pixel" in passwords.read_text()) == logs_in
        run(undo)
        assert state not in run("resident list") and "pixel" in passwords.read_text()

    run("resident export flat-1 -o flat-1.json")
    assert json.loads((tmp_path / "flat-1.json").read_text())["full_name"] == "<script> =1+1"
    run("backup before.db")
    run("resident erase flat-1", fails=True)  # not confirmed
    run("resident erase flat-1 --yes")
    assert passwords.read_text() == "" and run("resident list --json") == []
    assert "intact" in run("log verify")
    assert "back but revoked: flat-1" in run("restore before.db")


def test_the_list_shows_who_needs_help(run, store, owner):
    store.record_decision(decision("owner", outcome=Outcome.KEPT_SHUT, failures=3), None)
    store.note_heard({"owner-phone": (1_900_000_000, None)})
    row = " ".join(run("resident list").splitlines()[1].split())
    assert row.endswith("2030-03-17 18:46:40 never must enrol again, suspended")
    assert run("resident refused --json") == [{"resident": "owner", "refusals": 1}]
    run("phone clear owner-phone")
    run(f"template remove owner {run('template list --json')[0]['id']}")
    assert run("resident list").strip().endswith("never         not enrolled")


def test_the_list_shows_who_has_no_gate_left(run, store, owner):
    store.db.run("UPDATE permissions SET expires = 1")
    assert "expired" in run("phone list")
    run("withdraw owner front")
    assert "no gate" in run("resident list")


def test_adding_a_phone_says_what_it_still_needs(run, owner):
    said = run("phone add owner spare")
    assert "phone renew spare --stock-app" in said and "phone beacons spare" in said


def test_alerts_and_the_log(run, store, owner, keyless):
    number = store.record_alert(intruder("owner"))
    assert "someone else" in run("alert list")
    run(f"alert ack {number} --note '=HYPERLINK(1)'")
    assert run("alert list --json") == [] and "=HYPERLINK" in run("alert list --all")
    assert [e["id"] for e in run("log show --kind alert --since 2020-01-01 --json")] == [number]
    assert ",'=HYPERLINK(1)," in run("log export --resident owner")
    run("log prune")
    keyless.execute("DELETE FROM audit WHERE id = 2")
    assert "entries 2 to 2 are missing" in run("log verify", fails=True)


def test_a_login_needs_a_device_to_use_it(run):
    assert "no such MQTT device" in run("login issue lock.side", fails=True)
    assert run("login issue lock.front --json")["password"]
    assert run("login list --json") == ["lock.front"]
    run("login remove lock.front")
    assert run("login list --json") == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_writes_belongs_to_the_service_user(run, tmp_path):
    for path in (tmp_path, *tmp_path.rglob("*")):
        os.chown(path, 4321, 4321)
    run("resident add flat-1")
    run("phone add flat-1 pixel")
    run("backup copy.db")
    run("restore copy.db")
    made = [*tmp_path.glob("data/*"), *tmp_path.glob("mosquitto/*")]
    assert {path.stat().st_uid for path in made} == {4321}
    assert not any(path.stat().st_mode & 0o007 for path in made)


def test_enrol_refuses_two_people_counts_a_copy_once_and_says_what_gave_way(run, tmp_path):
    run("resident add flat-1")
    enrol = f"enrol flat-1 --consent {WALKS}/a-first.csv"
    assert "of different people" in run(f"{enrol} {WALKS}/b-first.csv", fails=True)
    shutil.copy(WALKS / "a-first.csv", tmp_path / "copy.csv")
    assert "repeats a-first.csv" in run(f"{enrol} copy.csv {WALKS}/a-later.csv --label boots")
    said = [run(enrol) for _ in range(5)]
    assert "room" not in said[-2] and "template 1 (boots) was removed" in said[-1]
