"""The pipeline and its commands, on rendered walkers whose geometry is known."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from gaitgate.camera.background import _median
from gaitgate.camera.ground import Ground
from gaitgate.camera.measure import measure
from gaitgate.camera.video import to_frame
from gaitgate.cli.main import main
from gaitgate.edges.motion.rhythm import fit_step_hz, rough_step_hz
from gaitgate.simulator.camera_view import View
from gaitgate.simulator.camera_walker import Walker, crossing

POINTS = "pixel_x,pixel_y,ground_x,ground_y\n"


def camera(*arguments):
    return CliRunner().invoke(main, ["camera", *map(str, arguments)])


def close_view():
    return View((160, 120), above_m=1, aim_m=30, focal=1.6)


def across(at, heading=0, cadence=110, **looks):
    """A few steps in close view, as at a gate."""
    start = (3.5 if heading else -3.5, 5)
    return Walker(at + np.arange(12) * 60 / cadence, start, heading, **looks)


def gaits(view, walkers, seconds, ground=None, spoil=lambda t, picture: picture):
    return measure((to_frame(t, spoil(t, p)) for t, p in view.film(walkers, seconds)), ground)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "there and back.avi"
    return close_view().save(path, [across(0), across(5, 180, 96)], 11)


@pytest.mark.parametrize("heading", [0, 135, 270])
def test_twenty_steps_give_stride_within_a_centimetre(heading):
    view, walker = View((640, 480), 5, 13, focal=0.8), crossing(4, (0, 14), heading, 116, 1.46, 1.8)
    (gait,) = gaits(view, [walker], walker.steps[-1], Ground(view.calibration()))
    assert gait.stride_m == pytest.approx(1.46, abs=0.01)
    assert gait.cadence == pytest.approx(116, rel=0.005)
    assert gait.height_m == pytest.approx(1.8, abs=0.06)
    assert np.abs(np.subtract.outer(gait.steps, walker.steps)).min(axis=1).max() < 0.06


def test_each_pass_is_listed_and_drawn(video, tmp_path):
    result = camera("measure", video, "--json", "--annotate", tmp_path / "steps.png")
    there, back = json.loads(result.stdout)
    assert there["end_s"] < 5 < back["start_s"]
    assert [there["cadence"], back["cadence"]] == pytest.approx([110, 96], rel=0.02)
    assert there["stride_heights"] == pytest.approx(1.4 / 1.75, rel=0.04)
    assert "stride_m" not in there
    assert (cv2.imread(str(tmp_path / "steps.png")) == (0, 140, 255)).all(axis=2).any()


def test_a_panning_camera_and_changing_exposure_do_not_lengthen_the_stride():
    def spoil(t, picture):
        move = np.float32([[1, 0, 3 * t - 8], [0, 1, np.sin(t)]])
        panned = cv2.warpAffine(picture, move, (160, 120), borderMode=cv2.BORDER_REFLECT)
        return cv2.convertScaleAbs(panned, alpha=1 + 0.2 * np.sin(t))

    (plain,) = gaits(close_view(), [across(0)], 6)
    (spoilt,) = gaits(close_view(), [across(0)], 6, spoil=spoil)
    assert spoilt.stride_heights == pytest.approx(plain.stride_heights, rel=0.015)


def test_what_moves_without_stepping_is_no_pass():
    def trolley(t, picture):
        x = round(45 * t) - 40
        return cv2.rectangle(picture, (x, 25), (x + 25, 110), 40, -1)

    assert gaits(close_view(), [], 6, spoil=trolley) == []


def test_a_runner_is_no_pass():
    class Runner(Walker):
        """Highest with the legs apart, where a walker is lowest."""

        def limbs(self, t):
            taken = np.interp(t, self.steps, np.arange(len(self.steps)))
            leap = (0, 0, 0.05 * (1 + np.cos(2 * np.pi * taken)))
            return [(a + leap, b + leap, *looks) for a, b, *looks in super().limbs(t)]

    path = np.arange(12) * 60 / 140, (-3.5, 5), 0
    assert len(gaits(close_view(), [Walker(*path)], 5)) == 1
    assert gaits(close_view(), [Runner(*path)], 5) == []


def test_a_shadow_that_swells_on_the_spot_is_no_pass():
    def shadow(t, picture):
        top, bottom = round(50 + 2 * np.sin(4 * np.pi * t)), round(70 + 5 * t)
        return cv2.rectangle(picture, (20, top), (26, bottom), 110, -1) if 2 < t < 3.6 else picture

    assert gaits(close_view(), [], 5, spoil=shadow) == []


@pytest.mark.parametrize("limp", [0, 1, 3])
def test_a_stride_is_not_taken_for_a_step(limp):
    t = np.arange(0, 6, 0.04)
    width = np.cos(2 * np.pi * 2.1 * t) + limp * np.cos(np.pi * 2.1 * t)
    hz, *_ = fit_step_hz(t, width[:, None], rough_step_hz(t, width[:, None]))
    assert hz == pytest.approx(2.1, rel=0.015)


def test_the_quick_median_is_the_median():
    pictures = np.random.default_rng(0).integers(0, 256, (17, 20, 20), np.uint8)
    assert (_median(list(pictures)) == np.median(pictures, axis=0)).all()


def test_an_empty_scene_gives_an_empty_list_and_says_so(tmp_path):
    result = camera("measure", close_view().save(tmp_path / "empty.mp4", [], 2), "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, [])
    assert "nobody" in result.stderr


def test_a_truncated_file_keeps_the_passes_before_the_cut(video, tmp_path):
    whole = video.read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    result = camera("measure", tmp_path / "cut.avi", "--json")
    assert (result.exit_code, len(json.loads(result.stdout))) == (1, 1)
    assert "truncated" in result.stderr


@pytest.mark.parametrize("content", [b"", b"t,ax\n1,2\n", None])
def test_what_is_no_video_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)
    result = camera("measure", tmp_path / "clip.mp4")
    assert result.exit_code == 1
    assert ("no such file" if content is None else "not a video") in result.stderr


def test_without_opencv_the_command_says_what_to_install_and_the_daemon_loads():
    script = (
        "import sys; sys.modules['cv2'] = None; import gaitgate.daemon.service;"
        "import gaitgate.simulator.runs;"
        "from gaitgate.cli.main import main; main(['camera', 'measure', 'a.mp4'])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stderr == "Error: a camera needs OpenCV: in the clone, pip install '.[camera]'\n"


def test_a_calibration_typed_in_a_european_spreadsheet_gives_metres(tmp_path):
    view = View((320, 240), 3, 7)
    clip = view.save(tmp_path / "clip.mp4", [Walker(np.arange(16) * 0.55, (-5, 7), 10)], 8)
    rows = [";".join(map(str, p.model_dump().values())) for p in view.calibration().points]
    table = "\r\n".join(["Porch", "Pixel X;Pixel Y;Ground X (m);Ground Y (m)", "", *rows])
    (tmp_path / "points.csv").write_text(table.replace(".", ","))
    out, grid = tmp_path / "porch.yaml", tmp_path / "grid.jpg"
    made = camera("calibrate", clip, tmp_path / "points.csv", "-o", out, "--annotate", grid)
    assert "agree to 0.0 cm" in made.stdout
    assert grid.exists()
    (found,) = json.loads(camera("measure", clip, "--calibration", out, "--json").stdout)
    assert found["stride_m"] == pytest.approx(1.4, abs=0.015)
    wide = View((320, 180), 3, 7).save(tmp_path / "wide.mp4", [], 1)
    assert "another shape" in camera("measure", wide, "--calibration", out).stderr


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("10,100,0,0 150,100,2,0 120,60,2,3", "four or more"),
        ("10,100,0,0 80,100,1,0 150,100,2,0 120,60,2,3", "three in a line"),
        ("10,100,0,0 150,100,2,0 120,60,0,3 40,60,2,3", "swapped"),
        ("10,100,0,0 150,100,2,0 120,60,2,3 40,60,0,3 80,90,1,2.8", "do not fit"),
        ("10,100,0,0 550,100,2,0 120,60,2,3 40,60,0,3", "point 2 lies outside the 160x120"),
        ("10,100,0,0 150,100,two,0", "line 3: ground_x"),
        ("10,100,0,0 150,100,nan,0", "line 3: ground_x"),
        ("10,100,0,5,1,5", "decimals"),
        ("1,2,3,4 " * 101, "limit of 100"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_points_are_refused(video, tmp_path, rows, complaint):
    (tmp_path / "points.csv").write_text(POINTS + rows.replace(" ", "\n"))
    result = camera("calibrate", video, tmp_path / "points.csv", "-o", tmp_path / "out.yaml")
    assert complaint in result.stderr
    assert not (tmp_path / "out.yaml").exists()


def test_evaluate_tells_rendered_people_apart_and_not_shuffled_labels(tmp_path):
    people = {"a": (98, 1.25, 0.06), "b": (110, 1.4, 0.08), "c": (122, 1.5, 0.1)}
    for name, (cadence, stride_m, girth) in people.items():
        for day in 0, 1:
            paces = [(0, 0, cadence + day), (4.5, 180, cadence - 2)]
            walkers = [across(*pace, stride_m=stride_m, girth=girth) for pace in paces]
            close_view().save(tmp_path / f"{name}{day}.avi", walkers, 9.5)

    def evaluate(second_day):
        rows = [f"{name}0.avi,{name},Mon" for name in people]
        rows += [f"{name}1.avi,{label},Tue" for name, label in zip(people, second_day, strict=True)]
        (tmp_path / "labels.csv").write_text("\n".join(["file,person,scenario", *rows]))
        days = "--enrol-on", "mon", "--try-on", "tue"
        return json.loads(camera("evaluate", tmp_path / "labels.csv", *days, "--json").stdout)

    rows = evaluate("abc")
    assert {row["model"] for row in rows} == {"gaussian", "regression"}
    assert [row["cmc"][0] for row in rows if row["features"] == "gait"] == [1, 1]
    assert rows[0]["owner_trials"] == 6
    assert evaluate("bca")[0]["cmc"][0] == 0
    assert (
        "there are: mon, tue"
        in camera("evaluate", tmp_path / "labels.csv", "--enrol-on", "x").stderr
    )
