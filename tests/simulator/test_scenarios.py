import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import WALKS

from gaitgate.cli.main import main
from gaitgate.simulator.runs import play_live, play_virtual
from gaitgate.simulator.scenario import load_scenario

SCENARIOS = Path(__file__).parents[2] / "simulator" / "scenarios"


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
def test_scenario(path):
    assert play_virtual(load_scenario(path)).failures() == []


def test_the_demo_lets_the_owner_in_and_keeps_the_thief_out(tmp_path):
    source = tmp_path / "gaitgate.py"  # in a clone, the source lies over what is installed
    source.write_text("raise SystemExit(1)")
    demo = [sys.executable, "-P", "-m", "gaitgate", "demo"]
    told = subprocess.run(demo, cwd=tmp_path, capture_output=True, text=True)
    assert (told.returncode, told.stderr) == (0, "")
    assert told.stdout.index("The gate unlocks") < told.stdout.index("Intruder alert")
    assert list(tmp_path.iterdir()) == [source]


async def test_stock_apps_scanners_and_locks_end_alike_live_and_in_virtual_time(mosquitto):
    scenario = load_scenario(SCENARIOS / "stock-apps-and-scanners.yaml")
    live = await play_live(scenario, mosquitto.settings, print)
    virtual = play_virtual(scenario)
    assert live.failures() == []
    assert [(h.what, h.gate, h.phone, h.says) for h in live.happenings] == [
        (h.what, h.gate, h.phone, h.says) for h in virtual.happenings
    ]


@pytest.mark.parametrize(
    ("walker", "expect", "complaint"),
    [
        ("b-later.csv", "[{what: unlocked}]", "but saw"),
        ("a-later.csv", "[]", "expected nothing more"),
        ("missing.csv", "[]", "missing.csv"),
        ("a-later.csv", "[{what: opened}]", "expect.0.what"),
    ],
)
def test_a_failed_expectation_or_a_bad_scenario_exits_non_zero(tmp_path, walker, expect, complaint):
    path = tmp_path / "scenario.yaml"
    path.write_text(f"""
        residents: {{owner: {{enrol: [{WALKS}/a-first.csv]}}}}
        walks: [{{at: 12, phone: owner, recording: {WALKS}/{walker}, seconds: 20, toward: front}}]
        expect: {expect}
    """)
    result = CliRunner().invoke(main, ["simulate", str(path)])
    assert result.exit_code == 1
    assert complaint in result.output
