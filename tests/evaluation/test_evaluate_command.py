import json
import shutil
from statistics import NormalDist

import numpy as np
import pytest
from click.testing import CliRunner
from support import WALKS

from gaitgate.cli.main import main
from gaitgate.errors import GaitgateError
from gaitgate.evaluation.metrics import Trial, measure
from gaitgate.evaluation.report import write_report
from gaitgate.evaluation.views import f_ratio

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


def test_a_folder_with_one_person_says_what_is_needed(tmp_path):
    result = evaluate(lay_out(tmp_path, "{}/{}.csv", ["a"]), "--json")
    assert result.exit_code == 1
    assert "at least two people" in result.stderr
