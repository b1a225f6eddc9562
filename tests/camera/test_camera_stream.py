"""A camera's process, and the command, on a real stream from loopback."""

import asyncio
import math
import sys
from itertools import count
from pathlib import Path
from subprocess import PIPE

import cv2
import pytest
from support import until

from gaitgate.core.actions import Alert, AlertKind
from gaitgate.core.events import Moment
from gaitgate.daemon.cameras import Camera
from gaitgate.edges.cameras import CameraSettings
from gaitgate.errors import GaitgateError
from gaitgate.simulator.camera_scene import GateScene
from gaitgate.simulator.scenario import load_scenario

SCENARIO = load_scenario(Path(__file__).parents[2] / "simulator/scenarios/camera-lost.yaml")
PASSWORD = "s3cret-word"


def add_login(url_file):
    url_file.write_text(url := url_file.read_text().replace("//", f"//admin:{PASSWORD}@"))
    return url


async def test_a_dropped_stream_is_reported_and_rejoined_and_snapshots_follow_alerts(
    tmp_path, capfd
):
    settings = CameraSettings(url_file=tmp_path / "url", snapshots=tmp_path / "snapshots")
    reports, watchers, scene_s = [], [], 0

    def has_pictures():
        """Even too few of them, as on a busy machine."""
        return reports and "stream" not in (reports[-1].problem or "")

    async with GateScene(SCENARIO, "front", settings).streamed(lambda: scene_s):
        add_login(settings.url_file)
        task = asyncio.create_task(Camera("front", settings).run(reports.append, watchers))
        await until(has_pictures, 60)
        assert not settings.snapshots.exists()
        watchers[0](Alert(Moment(0, 0), AlertKind.RELAY, "", "back"))
        watchers[0](Alert(Moment(0, 0), AlertKind.TAILGATING, "", "front"))
        await until(lambda: any(p.stat().st_size for p in settings.snapshots.glob("*")), 60)
        scene_s = math.inf
        await until(lambda: any(r.problem == "the stream was dropped" for r in reports), 60)
        scene_s = 0
        await until(has_pictures, 60)
        task.cancel()
        await asyncio.wait([task])
    (snapshot,) = settings.snapshots.iterdir()
    assert snapshot.name.endswith("tailgating.jpg")
    assert snapshot.stat().st_mode & 0o077 == 0
    assert cv2.imread(str(snapshot)).shape[:2] == (240, 320)
    assert watchers == []
    assert PASSWORD not in str([reports, capfd.readouterr()])


async def test_a_check_names_a_missing_or_wrong_address_without_quoting_it(tmp_path):
    camera = Camera("front", CameraSettings(url_file=tmp_path / "url"))
    with pytest.raises(GaitgateError, match="cannot read this secret"):
        await camera.probe()
    (tmp_path / "url").write_text(f"admin:{PASSWORD}@camera")
    with pytest.raises(GaitgateError, match="expected one rtsp") as refused:
        await camera.probe()
    assert PASSWORD not in str(refused.value)


async def test_neither_opencvs_own_log_nor_a_failed_start_stops_the_daemon(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCV_LOG_LEVEL", "DEBUG")
    settings = CameraSettings(url_file=tmp_path / "url")
    async with GateScene(SCENARIO, "front", settings).streamed(lambda: math.inf):
        with pytest.raises(GaitgateError, match="stream cannot be opened"):
            await Camera("front", settings).probe()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with pytest.raises(GaitgateError, match="cannot be started"):
        await Camera("front", settings).probe()


async def test_measure_says_when_a_stream_drops(tmp_path):
    settings, frames = CameraSettings(url_file=tmp_path / "url"), count()

    def elapsed():
        return 0 if next(frames) < 20 else math.inf

    async with GateScene(SCENARIO, "front", settings).streamed(elapsed):
        command = "-m", "gaitgate", "camera", "measure", add_login(settings.url_file), "--json"
        run = await asyncio.create_subprocess_exec(
            sys.executable, *command, stdout=PIPE, stderr=PIPE
        )
        out, said = await run.communicate()
    assert (run.returncode, out) == (1, b"[]\n")
    assert said == b"Error: the camera: the stream was dropped; passes found before that: 0\n"
