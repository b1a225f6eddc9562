"""Made-up people, cut from the demo's walks: these prove the plumbing, not accuracy."""

import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import WALKS, climbing

from gaitgate.cli.main import main
from gaitgate.edges.recordings import read_walk
from gaitgate.evaluation.scoring import enrol
from gaitgate.recognition.scorers import MODELS, load_scorer
from gaitgate.recognition.scorers.forecast import Forecast
from gaitgate.recognition.scorers.model_file import CHECKSUM_BYTES, checksum
from gaitgate.recognition.trials import analyse, judge_last
from gaitgate.recognition.walking import find_strides
from gaitgate.recognition.windows import cut, stack

torch = pytest.importorskip("torch")

from gaitgate.training import crowds, faults, fitting, forecast, gyroscope, looks, stairs  # noqa: E402
from gaitgate.training.calibrate import calibrate  # noqa: E402
from gaitgate.training.corpus import Corpus, read_people  # noqa: E402
from gaitgate.training.losses import CosFace, SemiHardTriplet  # noqa: E402


def write(path, walk, pace=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    axes = [walk.acc] if walk.gyr is None else [walk.acc, walk.gyr]
    rows = np.column_stack([walk.t * pace, *axes])
    header = ",".join(["t", "ax", "ay", "az", "gx", "gy", "gz"][: rows.shape[1]])
    np.savetxt(path, rows, "%.4f", ",", header=header, comments="")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("people")
    for folder, paces in (("train", (0.9, 1.1)), ("others", (1,))):
        for person, pace, session in product("abc", paces, ("first", "later")):
            walk = read_walk(WALKS / f"{person}-{session}.csv")[200:1300]
            write(root / folder / f"{person}{pace}" / f"{session}.csv", walk, pace)
    return root


@pytest.fixture
def train(folders, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "STRETCHES", 30)
    monkeypatch.setattr(forecast, "CROWDS", 30)
    monkeypatch.setattr(crowds, "WINDOWS", 30)
    monkeypatch.setattr("gaitgate.training.shapes.MOST_PATCHES", 5000)

    def invoke(options: str, out: str = "model.onnx"):
        paths = [folders / "train", "--calibrate", folders / "others", "--out", tmp_path / out]
        return CliRunner().invoke(main, ["train", *map(str, paths), *options.split()])

    return invoke


@pytest.mark.parametrize(
    ("options", "width"),
    [
        ("--size 16 --folds 2 --filter butterworth", 16),
        ("--size 32 --folds 1 --loss triplet --filter kalman", 32),
        ("--scorer transformer --folds 0 --filter fft", 64),
        ("--scorer lstm --folds 0 --loss triplet", 64),
        ("--scorer cadence --folds 3", 24),
    ],
)
def test_a_trained_model_is_checked_calibrated_and_usable(train, tmp_path, options, width):
    result = train(f"{options} --epochs 1 --steps 2")
    assert result.exit_code == 0, result.output
    assert "agrees with PyTorch" in result.stderr
    scorer = load_scorer(str(tmp_path / "model.onnx"))
    assert scorer.width == width and scorer.calibration.accuse < scorer.calibration.admit < np.inf
    owner = [enrol(scorer, [read_walk(WALKS / "a-first.csv")])]
    assert judge_last(scorer, owner, analyse(scorer, read_walk(WALKS / "a-later.csv"))).score


def test_recordings_with_a_gyroscope_give_a_second_network(train, tmp_path, monkeypatch):
    six_axes = Path(__file__).parents[1] / "recognition" / "six_axes"
    for folder, paces in (("many", (0.9, 1.1, 1.2)), ("few", (1,))):
        for person, pace in product("ab", paces):
            walk = read_walk(six_axes / f"{person}-later.csv")
            for session, half in enumerate(np.array_split(np.arange(len(walk)), 2)):
                write(tmp_path / folder / f"{person}{pace}" / f"{session}.csv", walk[half], pace)
    options = f"{tmp_path}/many --calibrate {tmp_path}/few --size 16 --folds 0"
    assert "gyroscope is left out: it must work for 20 people" in train(options).stderr
    monkeypatch.setattr(gyroscope, "FEWEST_PEOPLE", 6)
    assert "second network on the 6 people" in train(options).stderr
    for path in (tmp_path / "few").glob("a1/*"):
        half = read_walk(path)
        write(path, replace(half, gyr=0 * half.gyr))
    assert "gyroscope is left out" in train(options, "dead.onnx").stderr
    scorer = load_scorer(str(tmp_path / "model.onnx"))
    assert len(scorer.read([enrol(scorer, [walk])])[0]) == 16 + 8


def test_the_people_of_a_minor_folder_count_a_quarter(train, folders, tmp_path, monkeypatch):
    shutil.copytree(folders / "train" / "a0.9", tmp_path / "belts" / "a")
    build, seen = fitting.build, []
    monkeypatch.setattr(fitting, "build", lambda *given: seen.append(given[2]) or build(*given))
    assert train(f"--minor {tmp_path}/belts --size 16 --folds 0").exit_code == 0
    assert np.bincount(seen[0]).tolist() == [30] * 6 + [8]


def test_keeping_a_model_keeps_its_templates_and_adds_what_it_lacks(train, tmp_path, unguarded):
    old = load_scorer(str(unguarded))
    assert "3 people are too few to calibrate on" in train(f"--keep {unguarded}").stderr
    assert "another file than --keep" in train(f"--keep {tmp_path}/model.onnx").stderr
    new = load_scorer(str(tmp_path / "model.onnx"))
    first = [read_walk(WALKS / "a-first.csv")]
    assert enrol(new, first) == enrol(old, first)
    assert new.calibration.admit != old.calibration.admit
    assert new.crowds.forecast and not old.crowds.forecast
    assert new.outline.max() == 1 > new.outline.min() > 0
    # Each view's first numbers are those in which people vary most.
    assert old.outline is None and new.outline[:20].mean() > 1.5 * new.outline[-20:].mean()
    assert new.calibration.suspect < 0


def write_climbs(folder, pace=1):
    for person in "abc":
        climb = climbing(read_walk(WALKS / f"{person}-first.csv"))
        write(folder / f"{person}{pace}" / "up.csv", climb, pace)


def test_stairs_named_like_a_training_folder_teach_the_network_to_see_past_them(
    train, tmp_path, monkeypatch
):
    monkeypatch.setattr(stairs, "WINDOWS", 200)
    monkeypatch.setattr(stairs, "FEWEST_PEOPLE", 2)

    def likeness(name):
        """Of two people, both on stairs."""
        write_climbs(folder := tmp_path / name, 0.9)
        said = train(f"--size 16 --folds 0 --leave-out train/c0.9 --stairs {folder}").stderr
        scorer = load_scorer(str(tmp_path / "model.onnx"))
        climbs = (read_walk(folder / person / "up.csv") for person in ("a0.9", "b0.9"))
        one, other = (analyse(scorer, climb).moments[-1].summary for climb in climbs)
        return one @ other, said

    (linked, said), (apart, said_apart) = likeness("train"), likeness("strangers")
    assert "2 of the 2 people on stairs" in said and "0 of the 3 people" in said_apart
    assert linked < apart - 0.2


def test_a_kept_model_learns_stairs_from_a_folder_of_them(train, folders, tmp_path, monkeypatch):
    monkeypatch.setattr(stairs, "WINDOWS", 200)
    write_climbs(tmp_path / "stairs")
    keep = f"--keep {MODELS}/moments.onnx --stairs"
    assert "needs 20 people, and has 3" in train(f"{keep} {tmp_path}/stairs").stderr
    assert "and has 2" in train(f"{keep} {tmp_path}/stairs --leave-out stairs/a1").stderr
    monkeypatch.setattr(stairs, "FEWEST_PEOPLE", 3)
    assert "Warning: --stairs" not in train(f"{keep} {tmp_path}/stairs").stderr
    scorer, level = load_scorer(str(tmp_path / "model.onnx")), read_walk(WALKS / "a-first.csv")
    walks = level, climbing(level)
    climbs = [scorer.stairs.climb(analyse(scorer, walk).moments[-1].summary) for walk in walks]
    assert climbs[0] < 0.2 and climbs[1] > 0.7
    assert "a folder of its own" in train(f"{keep} {folders}/others").stderr
    shutil.copytree(folders / "others", tmp_path / "level")
    assert "cannot tell it from the level" in train(f"{keep} {tmp_path}/level").stderr


def test_calibration_foresees_whom_the_daemon_accuses():
    """Each of two people has someone else's walk for a second session."""
    scorer = load_scorer("embedding")
    a, b, c = (read_walk(WALKS / f"{person}-first.csv")[:1100] for person in "abc")
    enrolled = looks.Enrolled.of(scorer, {"one": [[a], [b]], "other": [[b], [c]]})
    foreseen = looks.look(scorer, enrolled, 60).accusing_owners(scorer.calibration)
    trials = (b, a), (a, b), (c, b), (b, c)
    assert (foreseen < 0).any()
    for ratio, (first, later) in zip(foreseen, trials, strict=True):
        for margin in (-0.01, 0.01) if ratio < 99 else ():
            scorer.calibration = replace(scorer.calibration, accuse=ratio + margin)
            last = judge_last(scorer, [enrol(scorer, [first])], analyse(scorer, later))
            assert (last.verdict == "counterfeit") == (margin > 0)


def test_a_kept_model_keeps_the_guards_that_it_has(train, tmp_path):
    old = load_scorer("moments")
    train(f"--keep {MODELS}/moments.onnx")
    new = load_scorer(str(tmp_path / "model.onnx"))
    profiles = old.read([enrol(old, [read_walk(WALKS / "a-first.csv")])])
    assert np.array_equal(new.crowds.directions, old.crowds.directions)
    assert new.crowds.forecast.likeness(*profiles) == old.crowds.forecast.likeness(*profiles)


@pytest.fixture
def unguarded(tmp_path):
    """A model file from before the forecast."""
    file = (MODELS / "moments.onnx").read_bytes().replace(b"\x08forecast", b"\x08unheeded")
    file = file.replace(b"\x07outline", b"\x07ignored")
    (tmp_path / "old.onnx").write_bytes(file[:-CHECKSUM_BYTES] + checksum(file))
    return tmp_path / "old.onnx"


def test_one_person_is_too_few_for_a_guard(train, folders, unguarded):
    others = [f"--leave-out train/{path.name}" for path in (folders / "train").iterdir()][1:]
    assert "at least two people" in train(f"--keep {unguarded} {' '.join(others)}").stderr


def test_the_forecast_learns_which_templates_have_a_crowd(folders, monkeypatch):
    monkeypatch.setattr(forecast, "CROWDS", 600)
    scorer = load_scorer("embedding")
    corpus = Corpus.of(read_people(folders / "train", print), (), np.random.default_rng(0))
    foretold = Forecast(forecast.fit_forecast(scorer, corpus, print))
    sound = read_walk(WALKS / "a-first.csv")
    repeated = replace(sound, acc=sound.acc[np.arange(len(sound)) // 8 * 8])
    profiles = scorer.read([enrol(scorer, [walk]) for walk in (sound, repeated)])
    assert foretold.likeness(profiles[0]) + 0.1 < foretold.likeness(profiles[1])


def test_every_made_up_fault_gives_finite_windows():
    strides = find_strides(stack(cut(read_walk(WALKS / "a-first.csv"))))[1][:4]
    rng = np.random.default_rng(0)
    windows = np.array([faults.amiss(strides, rng) for _ in range(1000)])
    assert windows.shape[1:] == strides.acc.shape and np.isfinite(windows).all()
    assert 0.8 < np.mean([not np.allclose(one, strides.acc) for one in windows]) < 1


def test_the_seed_decides_the_model(train, tmp_path):
    for name, seed in (("one", 1), ("same", 1), ("other", 2)):
        train(f"--scorer fft --folds 0 --seed {seed}", f"{name}.onnx")
    one, same, other = (tmp_path / f"{name}.onnx" for name in ("one", "same", "other"))
    assert one.read_bytes() == same.read_bytes()
    assert load_scorer(str(one)).model != load_scorer(str(other)).model


def test_training_stops_when_the_watched_people_gain_nothing(train, monkeypatch):
    errors = iter([0.3, 0.2, 0.25, 0.2])
    monkeypatch.setattr(fitting, "halves_error", lambda *_: next(errors))
    said = train("--loss cosface --size 16 --folds 1 --steps 1 --patience 2").stderr
    assert "epoch 2 was the best" in said and "Fold 1/1: EER 20.0%" in said


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ("--leave-out train/nobody", "no 'train/nobody'"),
        ("--folds 5", "at least 10 people"),
        ("--folds 3 --leave-out train/a0.9", "at least 6 people"),
        ("--scorer fft --loss triplet", "no network"),
        (f"--keep {MODELS}/moments.onnx --cutoff-hz 3", "takes no --cutoff-hz"),
        (f"--keep {WALKS}/a-first.csv", "is not a model"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_the_old_model(train, tmp_path, options, why):
    (tmp_path / "model.onnx").write_text("older")
    result = train(options)
    assert result.exit_code == 1 and why in result.stderr
    assert (tmp_path / "model.onnx").read_text() == "older"


def test_only_people_who_give_trials_count_towards_calibration(folders):
    people = read_people(folders / "others", print)
    [walk], _ = people["others/a1"]
    rest = replace(walk, acc=0 * walk.acc + walk.acc.mean(axis=0))
    people |= {f"empty{n}": [] for n in range(30)}
    people |= {"once": [[walk]], "resting": [[walk], [rest]], "brief": [[walk[:300]]] * 2}
    calibrate(load_scorer("cadence"), [people], (said := []).append)
    assert "3 people are too few" in said[-1]


def test_a_calibration_that_favours_strangers_admits_nobody():
    a, b = (read_walk(WALKS / f"{person}-first.csv")[:1100] for person in "ab")
    swapped = {"one": [[a], [b]], "other": [[b], [a]]}
    found = calibrate(load_scorer("embedding"), [swapped], (said := []).append)
    assert found.admit == np.inf and "admits nobody" in said[-1]


@pytest.mark.parametrize(
    ("source", "ignored", "why"),
    [("train", "", "not trained on"), ("others", "later.csv", "two sessions")],
)
def test_a_bad_calibration_folder_is_named_before_training(
    train, folders, tmp_path, source, ignored, why
):
    shutil.copytree(folders / source, bad := tmp_path / "bad", ignore=lambda *_: [ignored])
    result = train(f"--calibrate {bad} --scorer cadence --folds 0")
    *progress, error = result.stderr.splitlines()
    assert result.exit_code == 1 and why in error and str(bad) in error
    assert not any("Fitting" in line for line in progress)


def test_another_model_at_out_is_set_aside_but_the_same_is_not(train, tmp_path):
    shutil.copyfile(MODELS / "fft.onnx", tmp_path / "model.onnx")
    aside = tmp_path / f"model.{load_scorer('fft').model}.onnx"
    first, again = (train(f"--keep {MODELS}/cadence.onnx") for _ in range(2))
    assert str(aside) in first.stderr and again.exit_code == 0
    assert aside.read_bytes() == (MODELS / "fft.onnx").read_bytes()
    assert {*tmp_path.iterdir()} == {aside, tmp_path / "model.onnx"}


def test_the_triplet_loss_prefers_a_semi_hard_stranger_to_the_hardest():
    def loss(*angles):
        angles = torch.tensor([0.0, 0.2, *angles])
        points = torch.stack([angles.cos(), angles.sin()], dim=1)
        return SemiHardTriplet()(points, torch.tensor([0, 0, 1, 2])).item()

    assert loss(2, 3) == 0
    assert loss(0.1, 3) == pytest.approx(0.2 - 0.1 + 0.3, abs=0.01)
    assert loss(0.1, -0.25) == pytest.approx(0.3 + 0.2 - (0.25 + 0.45) / 2, abs=0.01)


def test_cosface_demands_a_margin():
    loss = CosFace(2, 2)
    loss.prototypes.data = torch.eye(2)
    between = torch.full((1, 2), 0.5**0.5)
    expected = np.logaddexp(0, CosFace.SCALE * CosFace.MARGIN)
    assert loss(between, torch.tensor([0])).item() == pytest.approx(expected, abs=1e-4)
