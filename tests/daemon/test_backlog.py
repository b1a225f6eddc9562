"""Scoring that has more messages than it has had time for."""

import pytest
from support import WALKS

from gaitgate.core.directory import Phone, Resident
from gaitgate.daemon import scoring as module
from gaitgate.daemon.scoring import Scoring
from gaitgate.edges.config import RecognitionSettings
from gaitgate.edges.motion.frames import encode_binary
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.recordings import read_walk

PHONES = [f"phone-{number}" for number in range(200)]
WALK = read_walk(WALKS / "a-later.csv")


@pytest.fixture
def scoring():
    scoring = Scoring(RecognitionSettings())
    for phone in PHONES:
        scoring.put(Resident(phone, (Phone(phone, phone),)))
    for second in range(6):
        send(scoring, second)
        scoring.step(second)
    return scoring


def send(scoring, second):
    frame = encode_binary(WALK[50 * second : 50 * second + 50])
    for phone in PHONES:
        scoring.take(Message(topics.motion(phone), frame), second)


def test_a_phone_that_nears_a_gate_overtakes_the_backlog_with_its_walk_unbroken(scoring):
    send(scoring, 6)
    send(scoring, 7)
    scoring.note_near(PHONES[-1], 7.5)
    send(scoring, 8)
    near, *others = scoring.step(8, most_phones=10)
    assert (near.phone, near.walking, near.walk) == (PHONES[-1], True, 0)
    assert near.at == pytest.approx(8, abs=0.2)
    assert len(others) == 10 and scoring.carrying_on
    assert all(other.at == pytest.approx(6, abs=0.2) for other in others)  # late, and dated so


def test_a_backlog_sheds_load_even_when_the_broker_is_prompt(scoring):
    scoring.subscriptions()
    scoring.note_near(PHONES[0], 6)
    send(scoring, 6)
    assert not scoring.keep_up(0, 6.5)
    assert scoring.keep_up(0, 8)
    assert [evidence.phone for evidence in scoring.step(8)] == [PHONES[0]]
    assert scoring.tally.counts["shed"] == len(PHONES) - 1
    assert 70 < len(scoring.subscriptions()) < 130


def test_a_full_inbox_is_opened_early_and_loses_nothing(scoring, monkeypatch):
    monkeypatch.setattr(module, "INBOX_BYTES", 10_000)
    send(scoring, 6)
    assert scoring.heard[PHONES[100]] == 6
    assert {e.phone for e in scoring.step(6) if e.walking} == set(PHONES)
