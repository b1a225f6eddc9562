import asyncio
import itertools
import sys

import pytest
from click.testing import CliRunner
from fake_bluez import fake_bluez, ibeacon_frame
from hypothesis import given
from hypothesis import strategies as st
from known_beacons import IBEACON

from gaitgate.cli.main import main
from gaitgate.core.settings import ApproachRules
from gaitgate.edges.admin.phones import add_phone, set_rssi_offset
from gaitgate.edges.admin.residents import add_resident, show_resident
from gaitgate.edges.config import load_config
from gaitgate.edges.proximity.calibration import Thresholds, choose_thresholds, write_thresholds
from gaitgate.edges.store.store import Store, create_store
from gaitgate.errors import GaitgateError
from gaitgate.simulator.receivers import encode_sighting

CONFIG = """\
# The house.
broker: {port: 1883}
store:
  path: gaitgate.db  # beside this file
  key_file: "gaitgate.key"
receivers:
  porch: {type: espresense, room: porch}
  radio: {type: bluetooth}
gates:
  front:
    outside: porch
    approach:
      enter_dbm: -64  # nearer is higher
      leave_dbm: -74
      dwell_s: 2
    lock: {type: tasmota, topic: front}
  side:
    outside: radio
    lock: {type: tasmota, topic: side}

# The end.
"""


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "gaitgate.yaml"
    path.write_text(CONFIG)
    create_store(load_config(path).store)
    with Store(load_config(path).store) as store:
        add_resident(store, "test", "owner")
        add_phone(store, "test", "owner", "pocket", [IBEACON])
        set_rssi_offset(store, "test", "pocket", 2)
    return path


async def calibrate(config, send, levels, *arguments):
    """Runs the command, and plays a phone that stands at each level in turn when told to."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-um", "gaitgate", "calibrate", *arguments, "--phone=pocket"),
        *(f"--config={config}", "--seconds=1", "--delay=0"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )

    async def stand(level):
        for wobble in itertools.cycle([-2, 0, 2]):
            send(level + wobble)
            await asyncio.sleep(0.02)

    for level in levels:
        await process.stdout.readuntil(b"Press Enter")
        standing = asyncio.create_task(stand(level))
        process.stdin.write(b"\n")
        await process.stdout.readuntil(b"Listening...\n")
        said = await process.stdout.readline()
        standing.cancel()
    return (said + (await process.communicate())[0]).decode(), process.returncode


@pytest.fixture
async def send(config, mosquitto):
    config.write_text(CONFIG.replace("1883", str(mosquitto.port)))
    settings = load_config(config).receivers["porch"]
    async with mosquitto.client() as node:
        yield lambda rssi: node.publish(encode_sighting("porch", settings, IBEACON, rssi))


async def test_thresholds_are_set_and_the_rest_of_the_file_is_kept(config, send):
    config.chmod(0o640)
    before = config.read_text()
    said, code = await calibrate(config, send, [-55, -75], "front")
    assert code == 0 and "Reload" in said
    assert config.read_text() == before.replace("-64", "-59").replace("-74", "-69")
    assert config.stat().st_mode & 0o777 == 0o640


async def test_a_quiet_phone_gets_an_offset_through_bluetooth(config, tmp_path, monkeypatch):
    async with fake_bluez(tmp_path, monkeypatch) as bluez:

        def send(rssi):
            bluez.advertise("C2:00:00:00:00:01", rssi, ibeacon_frame(IBEACON))

        said, code = await calibrate(config, send, [-65, -85], "side", "--offset")
    assert code == 0, said
    with Store(load_config(config).store) as store:
        assert show_resident(store, "owner").phones[0].rssi_offset == 7
    assert config.read_text() == CONFIG


async def test_spots_that_sound_alike_change_nothing(config, send):
    before = config.read_text()
    said, code = await calibrate(config, send, [-60, -66], "front")
    assert code == 1 and "cannot be told apart" in said and "Move the receiver" in said
    assert config.read_text() == before


@pytest.mark.parametrize(
    ("gate", "phone", "cause"),
    [("back", "pocket", "front, side"), ("front", "lost", "lost"), ("front", "pocket", "not hear")],
)
def test_a_wrong_name_or_a_silent_phone_is_explained(config, mosquitto, gate, phone, cause):
    config.write_text(CONFIG.replace("1883", str(mosquitto.port)))
    options = [f"--phone={phone}", f"--config={config}", "--seconds=1", "--delay=0"]
    result = CliRunner().invoke(main, ["calibrate", gate, *options], input="\n\n")
    assert result.exit_code == 1 and cause in result.stderr


def test_a_gate_without_thresholds_gets_them(config):
    write_thresholds(config, "side", Thresholds(-50, -58))
    added = "  side:\n    approach:\n      enter_dbm: -50\n      leave_dbm: -58\n"
    assert config.read_text() == CONFIG.replace("  side:\n", added)


def test_thresholds_shared_by_an_anchor_are_not_changed_for_another_gate(config):
    shared = CONFIG.replace("approach:", "approach: &near")
    config.write_text(shared := shared.replace("  side:\n", "  side:\n    approach: *near\n"))
    with pytest.raises(GaitgateError, match=r"anchor.*enter_dbm: -50"):
        write_thresholds(config, "side", Thresholds(-50, -58))
    assert config.read_text() == shared
    assert not list(config.parent.glob(".gaitgate.yaml*"))


def test_a_phone_too_faint_to_be_heard_approaching_is_refused():
    with pytest.raises(GaitgateError, match="too faint"):
        choose_thresholds([-86] * 5, [-99] * 5)


@given(st.integers(-78, -25), st.integers(11, 20), st.lists(st.floats(-2, 2), min_size=10))
def test_thresholds_part_the_two_spots_despite_a_stray_reading(level, gap, wobble):
    near, far = [level + w for w in wobble], [level - gap + w for w in wobble]
    rules = ApproachRules(**choose_thresholds([*near, -100], [*far, -10])._asdict())
    assert max(far) < rules.enter_dbm <= level + max(wobble)
    assert rules.leave_dbm < min(near)
