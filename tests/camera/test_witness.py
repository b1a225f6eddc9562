"""The witness's decisions, alone and inside whole scenarios."""

from pathlib import Path

import numpy as np
import pytest
from support import WALKS

from gaitgate.camera.video import to_frame
from gaitgate.camera.watch import Watch
from gaitgate.core.actions import Decision, Outcome
from gaitgate.core.events import CameraReport, Moment, OpenRequest, Way
from gaitgate.core.settings import WitnessRules
from gaitgate.core.witness import Witness
from gaitgate.daemon.engine import Engine
from gaitgate.edges.motion.footfalls import step_times
from gaitgate.edges.mqtt.payloads import health_fields
from gaitgate.edges.recordings import read_walk
from gaitgate.edges.store.store import Store
from gaitgate.recognition.samples import Samples
from gaitgate.simulator.camera_view import View
from gaitgate.simulator.camera_walker import Walker
from gaitgate.simulator.runs import play_virtual
from gaitgate.simulator.scenario import SimulatedGate, load_scenario
from gaitgate.simulator.site import build_site

SCENARIOS = Path(__file__).parents[2] / "simulator" / "scenarios"
NOW = Moment(100, 0)


def steps(cadence=110, last=99.5, count=10):
    return tuple(last - np.arange(count)[::-1] * 60 / cadence)


FELT = steps(count=16)


def seeing(*walkers, uncounted=0, since=60, **rules):
    witness = Witness("front", WitnessRules(**rules))
    witness.see(CameraReport("front", since), Moment(since, 0))
    assert witness.see(CameraReport("front", 100, dict(enumerate(walkers)), uncounted), NOW) == []
    return witness


def admit(witness, phone, walker=None, way=Way.WALK):
    decision = Decision("1", NOW, "front", way, Outcome.UNLOCKED, "", phone=phone)
    witness.note_admission(decision, 2, walker)


@pytest.mark.parametrize(
    ("witness", "finding"),
    [
        (seeing(steps()), "agrees"),
        (seeing(steps(111, 99.7)), "agrees"),
        (seeing(steps(95), steps()), "agrees"),
        (seeing(steps(last=99.77), delay_s=0.27), "agrees"),
        (seeing(steps(last=99.77), delay_s=0), "relayed"),
        (seeing(steps(116)), "relayed"),
        (seeing(steps(95, last=95)), "relayed"),
        (seeing(steps(last=85)), "relayed"),
        (seeing(), "relayed"),
        (seeing(steps(count=3)), "doubt"),
        (seeing(steps(last=95)), "doubt"),  # in step, but then out of view
        (seeing(since=99), "doubt"),  # it has only just come back
        (seeing(uncounted=1), "doubt"),
        (seeing(steps(116), uncounted=1), "doubt"),
    ],
)
def test_testimony(witness, finding):
    seen = witness.testify("phone", FELT)
    assert (seen.agrees, seen.relayed) == (finding == "agrees", finding == "relayed")


def test_someone_whose_steps_were_missed_is_not_accused_for_standing_still():
    witness = seeing(uncounted=1)
    witness.see(CameraReport("front", 106), Moment(106, 0))
    assert not witness.testify("phone", FELT).relayed
    assert witness.testify("phone", steps(last=105.5)).relayed


def test_a_phone_without_steps_is_neither_borne_out_nor_accused():
    seen = seeing(steps()).testify("phone", ())
    assert not (seen.agrees or seen.relayed)


def test_one_walker_bears_out_one_phone():
    witness = seeing(steps())
    admit(witness, "first", witness.testify("first", FELT).walker)
    second = witness.testify("second", FELT)
    assert not (second.agrees or second.relayed)


@pytest.mark.parametrize(
    ("walkers", "ways", "alerts"),
    [
        ([steps(), steps(100)], [Way.WALK], ["tailgating"]),
        ([steps(), steps(100)], [Way.WALK, Way.SECOND_WAY], []),
        ([steps(), steps(100)], [Way.ADMIN], []),
        ([steps(), steps(100, last=95)], [Way.WALK], []),  # passed by earlier
        ([steps(last=97.5), steps(count=4)], [Way.WALK], []),  # lost, and found again
    ],
)
def test_heads_are_counted_once_the_pulse_is_over(walkers, ways, alerts):
    witness = seeing(*walkers)
    for way in ways:
        admit(witness, "phone", way=way)
    assert witness.tick(Moment(101, 0)) == []
    assert [alert.kind for alert in witness.tick(Moment(102.5, 0))] == alerts


def test_a_silent_or_lagging_camera_fails_once_and_can_return():
    witness = seeing(steps())
    assert [alert.kind for alert in witness.tick(Moment(104, 0))] == ["camera_failed"]
    assert witness.tick(Moment(105, 0)) == []
    assert witness.see(CameraReport("front", 100, {1: steps()}), Moment(106, 0)) == []
    assert not witness.testify("phone", FELT).agrees
    witness.see(CameraReport("front", 107), Moment(107, 0))
    assert (witness.state, witness.trouble) == ("watching", None)


def test_the_second_way_and_an_admin_open_a_gate_whose_camera_has_failed(tmp_path):
    site = build_site(load_scenario(SCENARIOS / "camera-lost.yaml"), tmp_path)
    engine = Engine(site.config, "run")
    with Store(site.config.store) as store:
        engine.apply(store.changes(0))
    engine.handle([CameraReport("front", 100, problem="the stream was dropped")], NOW)
    health = health_fields(engine.gatekeeper.gates["front"])
    assert health["camera"] == "failed"
    assert "only the second way" in health["camera_problem"]
    for at, way in (100, Way.SECOND_WAY), (200, Way.ADMIN):
        (decision,) = engine.handle([OpenRequest("front", way, "owner")], Moment(at, 0))
        assert decision.outcome is Outcome.UNLOCKED


def happenings(name, **changes):
    scenario = load_scenario(SCENARIOS / name).model_copy(update=changes)
    return [happening.what for happening in play_virtual(scenario).happenings]


def test_a_failed_camera_may_be_ignored():
    gates = {"front": SimulatedGate(outside="front", camera={"on_failure": "ignore"})}
    found = happenings("camera-lost.yaml", gates=gates, cameras_lost={"front": 4})
    assert found == ["camera_failed", "unlocked"]


def test_matching_steps_do_not_let_a_thief_in():
    arrival, thief = load_scenario(SCENARIOS / "camera-true-arrival.yaml"), WALKS / "b-later.csv"
    changes = {
        part: [getattr(arrival, part)[0].model_copy(update={"recording": thief})]
        for part in ("walks", "in_view")
    }
    assert happenings("camera-true-arrival.yaml", **changes) == ["kept_shut", "intruder"]


def test_a_phone_feels_each_step_as_the_body_is_lowest_until_it_stops():
    t = np.arange(0, 9, 0.02)
    rise = 3 * np.cos(2 * np.pi * 1.8 * (t - 0.2)) + np.cos(np.pi * 1.8 * t)
    acc = np.outer(9.8 + rise * (t < 7), (0.6, 0, -0.8)).astype(np.float32)
    felt = np.array(step_times(Samples(t, acc)))
    assert felt == pytest.approx(0.2 + np.arange(len(felt)) / 1.8, abs=0.06)
    assert 6.5 < felt[-1] < 7.6
    assert step_times(read_walk(WALKS / "a-standing.csv")) == []


def test_a_doorbells_view_head_on_gives_steps_and_a_zone_leaves_them_out():
    view = View((320, 240), above_m=1.4, aim_m=30, focal=0.5)
    walker = Walker(8 + np.arange(13) * 0.55, (0, 10), -90)
    frames = [to_frame(*frame) for frame in view.film([walker], 14.5, rate_hz=12)]
    *_, report = Watch("front", (0, 0, 1, 1)).reports(frames)
    witness = Witness("front", WitnessRules(delay_s=0))
    witness.see(report, Moment(report.at, 0))
    assert witness.testify("phone", walker.steps).agrees
    *_, report = Watch("front", (0.8, 0, 1, 1)).reports(frames)
    assert (report.walkers, report.uncounted) == ({}, 0)


@pytest.mark.parametrize(("grey", "rate_hz", "problem"), [(0, 10, "blank"), (255, 4, "frames a")])
def test_a_covered_or_starved_camera_is_a_failure_not_an_empty_path(grey, rate_hz, problem):
    picture = np.random.default_rng(0).integers(0, grey + 1, (120, 160), np.uint8)
    frames = (to_frame(n / rate_hz, picture) for n in range(4 * rate_hz))
    assert problem in next(Watch("front", (0, 0, 1, 1)).reports(frames)).problem
