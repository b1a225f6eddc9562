from collections import Counter

import pytest
from demo_walks import admitted, in_turn, send, turned, walk, watching

from gaitgate.recognition import replays
from gaitgate.recognition.replays import MOST_BYTES
from gaitgate.recognition.samples import Samples


@pytest.mark.parametrize("person", "abc")
@pytest.mark.parametrize(
    ("start", "scale", "noise"), [(0, 1, 0), (7.31, 1.1, 0), (13.07, -0.9, 0.05), (21.5, 1, 0.1)]
)
def test_a_walk_sent_again_is_never_admitted(person, start, scale, noise):
    recogniser = watching(person)
    assert admitted(send(recogniser, walk(f"{person}-later", 0, 40)))
    again = turned(walk(f"{person}-later", start, start + 15), 0, scale, noise)
    evidence = send(recogniser, Samples(again.t + 5000, again.acc))
    assert evidence[-1].replayed and not admitted(evidence)


@pytest.mark.parametrize("person", "abc")
def test_new_walks_are_not_replays(person):
    recogniser = watching(person)
    for name in (f"{person}-first", f"{person}-later"):
        for start in range(0, 60, 10):
            evidence = send(recogniser, walk(name, start, start + 10))
            assert evidence[-1].walking and not any(e.replayed for e in evidence)


@pytest.mark.parametrize(("mismatches", "named"), [([0.08], False), ([0.08, 0.5, 0.08], True)])
def test_one_match_keeps_the_gate_shut_and_a_second_names_a_replay(monkeypatch, mismatches, named):
    found = iter(mismatches)
    monkeypatch.setattr(replays, "mismatch", lambda *_: next(found, 0.5))
    recogniser = watching()
    doubted, resting = walk("a-first", 10, 25), walk("a-sitting", 0, 10)
    whole = in_turn(doubted, resting, walk("a-first", 30, 45))
    evidence = send(recogniser, whole[: len(doubted) + len(resting)])
    assert not admitted(evidence) and any(e.replayed for e in evidence) is named
    assert evidence[-1].resting and recogniser.walk_template("phone") is None
    recogniser.feed("phone", whole[len(doubted) + len(resting) :])
    assert admitted(recogniser.step()) and recogniser.walk_template("phone")


def test_phones_that_start_together_are_checked_again_in_different_seconds(monkeypatch):
    monkeypatch.setattr(replays, "mismatch", lambda *_: 0.5)

    def checked_at(phone):
        watch = replays.ReplayWatch(phone)
        for second in range(40):
            if watch.is_due(True, 0, False):
                watch.check(bytearray(), None, False)
                yield second

    waits = Counter(later - first for first, later in map(checked_at, map(str, range(200))))
    assert max(waits) == 30 and max(waits.values()) < 40


def test_a_replay_is_caught_behind_somebody_elses_fresh_walk():
    recogniser = watching()
    send(recogniser, walk("a-later", 0, 40))
    evidence = send(recogniser, in_turn(walk("c-later", 5, 12), walk("a-later", 10, 30)))
    assert evidence[-1].replayed and not admitted(evidence)


def test_fingerprints_survive_a_restart_and_go_with_the_phone():
    before, after = watching(), watching()
    send(before, walk("a-later", 0, 20))
    after.set_seen_walks("phone", before.seen_walks("phone"))
    assert send(after, walk("a-later", 3, 15))[-1].replayed
    after.forget("phone")
    assert after.seen_walks("phone") == b""


@pytest.mark.parametrize("past", [b"", b"\1" * 23, bytes(MOST_BYTES), b"\xff" * 2 * MOST_BYTES])
def test_the_memory_is_bounded_and_keeps_the_newest_whatever_it_held(past):
    recogniser = watching()
    recogniser.set_seen_walks("phone", past)
    assert admitted(send(recogniser, walk("a-later", 0, 20)))
    assert len(recogniser.seen_walks("phone")) <= MOST_BYTES
    assert send(recogniser, walk("a-later", 5, 15))[-1].replayed


def test_the_check_can_be_switched_off():
    recogniser = watching(catch_replays=False)
    assert all(admitted(send(recogniser, walk("a-later", 0, 15))) for _ in range(2))
    assert recogniser.seen_walks("phone") == b""
