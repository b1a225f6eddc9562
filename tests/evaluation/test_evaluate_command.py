import json
import shutil
from statistics import NormalDist

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from support import WALKS

from gaitgate.cli.main import main
from gaitgate.edges.recordings import read_walk
from gaitgate.errors import GaitgateError
from gaitgate.evaluation.folders import find_sessions, read_folder
from gaitgate.evaluation.metrics import Trial, measure
from gaitgate.evaluation.plots import PLOTS
from gaitgate.evaluation.report import check_place, percent, write_report
from gaitgate.evaluation.views import f_ratio
from gaitgate.recognition.enrolment import POCKET_WARNING, Enrolment
from gaitgate.recognition.evidence import Verdict

RATE = 50
HOSTILE = "<script>$\\x$"


def evaluate(folder, *options):
    return CliRunner().invoke(main, ["evaluate", str(folder), *map(str, options)])


def lay_out(folder, pattern, people=("a", "b", "c")):
    for walker, person in zip("abc", people, strict=False):
        for walk, session in [("first", "day2"), ("later", "day10")]:
            target = folder / pattern.format(person, session)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(WALKS / f"{walker}-{walk}.csv", target)
    return folder


def write(path, *stretches):
    acc = np.vstack(stretches)
    rows = np.column_stack([np.arange(len(acc)) / RATE, acc])
    np.savetxt(path, rows, "%.4f", ",", header="t,ax,ay,az", comments="")


def walking(name, seconds):
    walk = read_walk(WALKS / f"{name}.csv")
    times = 4 + np.arange(seconds * RATE) / RATE
    return np.transpose([np.interp(times, walk.t, axis) for axis in walk.acc.T])


def still(seconds):
    return np.random.default_rng(0).normal([0, 9.8, 0], 0.01, (seconds * RATE, 3))


def gaussian_trials(people, spread):
    rng = np.random.default_rng(0)
    knack = rng.normal(2, spread, people)
    return [
        Trial(str(owner), str(walker), f"{walker}.{n}", rng.normal() + knack[walker] * own)
        for walker in range(people)
        for owner in range(people)
        for own in [owner == walker]
        for n in range(30)
    ]


def test_error_rates_match_a_table_worked_out_by_hand(tmp_path):
    scores = {"a1": (9, 1), "a2": (4, 5), "b1": (2, 8), "b2": (None, None)}  # against a, and b
    figures = measure(
        [
            Trial(owner, probe[0], probe, score)
            for probe, row in scores.items()
            for owner, score in zip("ab", row, strict=True)
        ]
    )
    assert (figures["eer"], figures["eer_threshold"], figures["frr_at_1_percent"]) == (0.25, 4, 0.5)
    assert figures["cmc"] == [0.5, 0.75]
    assert [person["accuracy"] for person in figures["by_person"]] == [1, 0.5]
    write_report(tmp_path / "table.html", "From a table", figures)
    assert (tmp_path / "table.html").read_text().count("<img") == 5


def test_the_interval_holds_the_true_rate_and_widens_when_people_differ():
    alike, unlike = (measure(gaussian_trials(15, spread))["eer_interval"] for spread in (0, 1.5))
    assert alike[0] < NormalDist().cdf(-1) < alike[1]
    assert np.ptp(unlike) > 2 * np.ptp(alike)


def test_a_table_without_thieves_is_refused():
    with pytest.raises(GaitgateError, match="both owners and other people"):
        measure([Trial("a", "a", "1", 1.0)])


def test_the_f_ratio_peaks_where_people_differ():
    people = np.random.default_rng(0).normal(size=(5, 20, 97))
    people[:, :, 8] += np.arange(5)[:, None]
    assert np.argmax(f_ratio(list(people))["ratio"]) == 7  # the constant term is left out


def test_every_layout_gives_the_same_figures(tmp_path):
    patterns = ["{}/{}/walk.csv", "{}/{}.csv", "{}__{}__0.csv"]
    folders = [lay_out(tmp_path / str(n), pattern) for n, pattern in enumerate(patterns)]
    first, *rest = (json.loads(evaluate(folder, "--json").stdout) for folder in folders)
    assert rest == [first, first]
    assert (first["people"], first["owner_trials"], first["thief_trials"]) == (3, 15, 30)
    assert first["eer"] < 0.25


def test_the_report_is_one_page_that_keeps_names_as_text_and_lists_what_was_left_out(tmp_path):
    folder = lay_out(tmp_path / "walks", "{}/{}.csv", ("a", HOSTILE, "c"))
    (folder / "c" / "day2.csv").write_text("not a recording")
    result = evaluate(folder, "--report", tmp_path / "out.html")
    assert result.exit_code == 0, result.output
    page = (tmp_path / "out.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert page.count("src=") == page.count('src="data:') == 7
    assert "c/day2.csv" in page and "c/day2.csv" in result.stderr
    figures = json.loads((tmp_path / "out.json").read_text())
    assert [row["person"] for row in figures["by_person"]] == [HOSTILE, "a"]
    assert figures["people"] == 3
    assert "at any second" in page and "at any second" in result.stdout
    check_place(tmp_path / "out.html")  # a rerun may replace its own figures


def test_a_folder_with_one_person_says_what_is_needed(tmp_path):
    result = evaluate(lay_out(tmp_path, "{}/{}.csv", ["a"]), "--json")
    assert result.exit_code == 1
    assert "at least two people" in result.stderr


def test_probes_without_walking_are_passed_over_but_refused_ones_count(tmp_path):
    for person in "ab":
        write(tmp_path / f"{person}__1.csv", walking(f"{person}-first", 30))
        later = walking(f"{person}-later", 15)
        write(tmp_path / f"{person}__2.csv", still(20), later, still(26))  # stops within a probe
    result = evaluate(tmp_path, "--json")
    figures = json.loads(result.stdout)
    assert (figures["passed_over_probes"], figures["owner_trials"]) == (8, 4)
    assert figures["owner_in"] <= 0.5 and "Passed over 8 probes" in result.stderr


def test_a_thief_who_is_in_for_a_moment_is_counted_and_weak_enrolments_are_named(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(Enrolment, "warning", lambda *_: POCKET_WARNING)
    write(tmp_path / "a__1.csv", walking("a-first", 30))
    write(tmp_path / "a__2.csv", walking("a-later", 21))
    write(tmp_path / "twin__1.csv", walking("a-later", 12), still(9))
    figures = json.loads(evaluate(tmp_path, "--json", "--seconds", 20).stdout)
    assert (figures["thief_in"], figures["thief_ever_in"]) == (0, 1)
    short, pocket = figures["warnings"]
    assert short.startswith("a: Enrolled on only") and pocket == f"a: {POCKET_WARNING}"


def test_no_threshold_admits_a_trial_without_a_score():
    scores = {"aa": 2.0, "ab": 1.0, "bb": None, "ba": None}
    figures = measure([Trial(*pair, pair, score) for pair, score in scores.items()])
    assert max(figures["curve"]["far"]) == min(figures["curve"]["frr"]) == 0.5
    assert figures["eer_interval"] == [0, 1]  # two people give no interval


def test_a_copy_of_a_recording_is_left_out(tmp_path):
    lay_out(tmp_path, "{}/{}.csv", ["a"])
    shutil.copy(tmp_path / "a/day2.csv", tmp_path / "a/day3.csv")
    [(_, sessions)] = read_folder(tmp_path, left_out := [])
    assert len(sessions) == 2 and left_out == ["a/day3.csv: the same samples as a/day2.csv"]


def test_flat_files_and_folders_are_read_together_and_the_rest_is_listed(tmp_path):
    people = {
        "ann": [["ann/ann__day1__1.csv", "ann/ann__day1__2.csv"], ["ann/ann__day2__1.csv"]],
        "bob": [["bob__day1__1.csv"], ["bob/day2.csv"]],
    }
    files = [name for sessions in people.values() for names in sessions for name in names]
    for name in [*files, "other/bob__stairs__1.csv", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_sessions(tmp_path, left_out := []) == {
        person: [[tmp_path / name for name in names] for names in sessions]
        for person, sessions in people.items()
    }
    assert [note.partition(":")[0] for note in left_out] == ["notes.txt", "other/"]


def test_a_report_that_cannot_be_written_safely_is_refused_before_the_study(tmp_path):
    (tmp_path / "keep.json").write_text('{"mine": 1}')
    assert "would overwrite" in evaluate(tmp_path, "--report", tmp_path / "keep.html").stderr
    assert "folder that exists" in evaluate(tmp_path, "--report", tmp_path / "no/r.html").stderr


def test_a_rare_error_is_not_rounded_away():
    assert list(map(percent, (0, 1e-4, 0.9999, 1))) == ["0.0%", "<0.1%", ">99.9%", "100.0%"]


def test_the_plots_show_a_gate_that_lets_no_thief_in():
    figures = measure([t._replace(verdict=Verdict.UNDECIDED) for t in gaussian_trials(2, 0)])
    plots = {plot.title: plot for plot in PLOTS}
    det, by_person = Figure().subplots(2)
    plots["DET"].draw(det, figures)
    assert det.lines[-1].get_xdata()[0] == det.get_xlim()[0]
    plots["Errors by person"].draw(by_person, figures)
    assert len(by_person.get_xticks()) <= 7
