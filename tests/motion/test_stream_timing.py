import numpy as np
import pytest

from gaitgate.core.directory import Phone
from gaitgate.edges.motion.frames import encode_binary
from gaitgate.edges.motion.intake import Intake
from gaitgate.recognition.samples import Samples
from gaitgate.recognition.windows import GRID

PHONE = Phone("pocket", "owner")
SHORTEST_WALK = -GRID[0]


class Line:
    """Sends stretches of the phone's time, and keeps what came out and how old it looked."""

    def __init__(self):
        self.intake, self.batches, self.ages = Intake(), [], []

    def send(self, start, now, length=1.0):
        t = start + np.arange(1, round(length * 50) + 1) / 50
        frame = encode_binary(Samples(t, np.ones((len(t), 3), np.float32)))
        if batch := self.intake.receive(PHONE, frame, now):
            self.batches.append(batch)
            self.ages.append(now - batch.samples.t[-1] - batch.offset)
        return batch

    def live(self, start, now, seconds):
        for n in range(seconds):
            self.send(start + n, now + n)

    def times(self):
        return np.concatenate([batch.samples.t for batch in self.batches])


@pytest.fixture
def line():
    return Line()


@pytest.mark.parametrize("clock", [0, -7200, 1.76e9])
def test_a_live_stream_passes_at_once_and_fresh_whatever_its_clock_says(line, clock):
    line.live(clock, 500, 20)
    assert line.ages == pytest.approx([0] * 20, abs=1e-5)
    assert not any(batch.restarted for batch in line.batches)


def test_batches_out_of_order_are_reordered_and_doubles_dropped(line):
    for start, now in [(0, 1), (2, 3), (2, 3.1), (1, 3.2), (0, 3.3), (3, 4), (1, 4.1), (3.5, 4.5)]:
        line.send(start, now)
    assert line.times() == pytest.approx(np.arange(1, 226) / 50)
    assert not any(batch.restarted for batch in line.batches)


def test_a_hole_is_waited_for_briefly_and_never_filled_in(line):
    line.send(0, 1)
    assert line.send(2, 3) is None
    assert line.intake.flush(3.9) == []
    [batch] = line.intake.flush(4.0)
    assert batch.samples.t == pytest.approx(2 + np.arange(1, 51) / 50)
    assert line.send(1, 4.1) is None
    assert line.intake.flush(9) == []


def test_a_forgotten_phone_releases_nothing(line):
    line.send(0, 1)
    line.send(2, 3)
    line.intake.forget(PHONE.name)
    assert line.intake.flush(9) == []


def test_a_late_backlog_maps_to_the_past(line):
    line.live(0, 1, 10)
    for n in range(20):
        line.send(10 + n, 100 + n * 0.01)
    assert line.ages[-1] == pytest.approx(70.19)


def test_a_backlog_that_trickles_in_at_a_live_pace_stays_in_the_past(line):
    line.live(0, 1, 10)
    line.live(10, 100, 25)
    assert min(line.ages[10:]) == pytest.approx(89)


@pytest.mark.parametrize("speed", [1000, 5, 2])
@pytest.mark.parametrize("length", [0.2, 1, 10, 40])
def test_a_backlog_that_is_the_first_thing_heard_yields_no_fresh_walk(line, speed, length):
    for start in np.arange(0, 40, length):
        line.send(start, 500 + start / speed, length)
    assert len(line.times()) == 2000
    for batch, age in zip(line.batches, line.ages, strict=True):
        assert age > 30 or batch.samples.t[-1] < SHORTEST_WALK


def test_a_backlog_in_spurts_yields_no_fresh_walk(line):
    for n in range(60):
        line.send(n, 500 + n // 10 * 2)
    assert min(line.ages[3:]) > 30


def test_the_live_stream_after_a_backlog_is_fresh_within_seconds(line):
    line.send(0, 500, length=30)
    line.live(30, 501, 4)
    assert line.ages[0] > 30
    assert line.ages[-1] == pytest.approx(0)


def test_long_batches_are_fresh_from_the_second_on(line):
    line.send(0, 500, length=5)
    line.send(5, 505, length=5)
    assert line.ages[-1] == pytest.approx(0)


@pytest.mark.parametrize("jump", [-7200, -20, -3, 4, 20, 7200])
@pytest.mark.parametrize("silence", [0, 10_000])
def test_a_clock_that_jumps_either_way_recovers_within_seconds(line, jump, silence):
    line.live(0, 1, 30)
    line.live(30 + silence + jump, 31 + silence, 7)
    assert line.ages[-1] == pytest.approx(0, abs=1e-5)
    assert line.batches[-1].samples.t[-1] == pytest.approx(37 + silence + jump)
    assert min(line.ages) > -1e-5
    assert any(batch.restarted for batch in line.batches) or jump == 4


def test_one_stray_timestamp_does_not_silence_a_phone(line):
    line.live(0, 1, 5)
    line.send(1e9, 5.5)
    line.live(5, 6, 4)
    assert line.batches[-1].samples.t[-1] == pytest.approx(9)
    assert line.ages[-1] == pytest.approx(0)


@pytest.mark.parametrize("drift", [0.995, 1.005])
def test_drift_and_jitter_leave_a_long_stream_fresh(line, drift):
    for n, delay in enumerate(np.random.default_rng(0).uniform(0, 0.6, 2000)):
        line.send(n, n * drift + delay)
    assert len(line.ages) == 2000
    assert -1e-6 < min(line.ages) <= max(line.ages) < 1
    assert not any(batch.restarted for batch in line.batches)
