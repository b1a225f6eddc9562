import csv
import io
import shutil

import pytest
from click.testing import CliRunner
from support import WALKS

from gaitgate.cli.main import main
from gaitgate.evaluation import scoring
from gaitgate.recognition.scorers import load_scorer


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(WALKS, tmp_path / "walks")


def run(folder, text, *options):
    (folder / "trials.csv").write_text(text, newline="")
    return CliRunner().invoke(main, ["score", str(folder / "trials.csv"), *options])


def score(folder, text, *options):
    result = run(folder, text, *options)
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_the_owner_is_let_in_and_another_is_not_whatever_the_other_rows_hold(folder):
    owner, other = score(folder, "enrol,probe\na-first.csv,a-later.csv\na-first.csv,b-later.csv\n")
    assert owner["verdict"] == "legitimate" != other["verdict"]
    assert float(owner["score"]) > float(other["score"])
    assert score(folder, "enrol,probe\na-first.csv,b-later.csv\n") == [other]


def test_rows_without_usable_walking_are_undecided_and_stop_no_others(folder):
    lines = (folder / "a-later.csv").read_text().splitlines(keepends=True)
    (folder / "slow.csv").write_text("".join(lines[::25]))
    trials = ["a-first.csv,a-sitting.csv", "a-sitting.csv,a-later.csv", "a-first.csv,slow.csv"]
    *idle, last = score(folder, "\n".join(["enrol,probe", *trials, "a-first.csv,a-later.csv"]))
    assert {(row["score"], row["verdict"]) for row in idle} == {("", "undecided")}
    assert "not walking" in idle[0]["reason"]
    assert idle[1]["reason"].startswith("enrolment:")
    assert "slow.csv: recorded at 2 Hz" in idle[2]["reason"]
    assert last["score"]


def test_a_minute_long_hole_before_the_gate_is_undecided_not_an_intruder(folder):
    lines = (folder / "b-later.csv").read_text().splitlines()
    resumed = [f"{120 + n / 50},{line.partition(',')[2]}" for n, line in enumerate(lines[1:101])]
    (folder / "holed.csv").write_text("\n".join(lines + resumed))
    [row] = score(folder, "enrol,probe\na-first.csv,holed.csv\n")
    assert (row["verdict"], row["reason"]) == ("undecided", "too little motion data so far")


def test_a_spreadsheets_file_is_read_and_its_other_columns_stay_text(folder):
    text = "\ufeffTrials\r\n\r\nNote;PROBE;Enroll;n;score\r\n"
    text += "=1+1;a-later.csv;a-first.csv;-1,5;9\r\n;;\r\n"
    [row] = score(folder, text, "--scorer", "peak-pdf")
    assert list(row) == ["Note", "probe", "enrol", "n", "score", "verdict", "reason"]
    assert (row["Note"], row["n"]) == ("'=1+1", "-1,5")
    assert row["score"] not in ("", "9")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("a,b\n", "no header with the columns enrol and probe"),
        ("enrol,probe\n\na-first.csv,gone.csv\n", "line 3: there is no recording"),
        ("enrol,probe\na-first.csv\n", "line 2: both enrol and probe"),
        ("enrol,probe\na-first.csv,a-later.csv,b-later.csv\n", "join recordings with |"),
        ("enrol,probe\na-first.csv,trials.csv\n", "trials.csv: found no header with a time"),
    ],
)
def test_a_bad_trials_file_is_a_clear_error_and_prints_no_rows(folder, text, why):
    result = run(folder, text)
    assert (result.exit_code, result.stdout) == (1, "")
    assert why in result.stderr


def test_each_file_is_read_and_embedded_once_whatever_its_roles(monkeypatch):
    scorer, calls = load_scorer("embedding"), []
    read, embed = scoring.read_walk, scorer.embed
    monkeypatch.setattr(scoring, "read_walk", lambda path: calls.append("read") or read(path))
    monkeypatch.setattr(scorer, "embed", lambda strides: calls.append("embed") or embed(strides))
    a, b = WALKS / "a-first.csv", WALKS / "b-first.csv"
    scoring.judge_files(scorer, [((a,), b), ((b,), a), ((a, b), a)] * 2)
    assert calls == ["read", "embed"] * 2
