"""The faults that scenarios ask for, as the drivers hear them."""

import pytest
from lock_support import LOCKS, at, grant, pair

from gaitgate.core.events import LockLink, LockReport, LockState

UNLOCKED = LockReport("front", LockState.UNLOCKED)
every_lock = pytest.mark.parametrize("kind", LOCKS)


def started(kind, folder):
    lock, device = pair(kind, folder)

    def hear(messages):
        # A broker clears the flag for those who are already subscribed.
        live = [message._replace(retain=False) for message in messages]
        return [report for message in live for report in lock.decode(message, at(0))]

    hear(device.boot(at(0)))
    return lock, device, hear


@every_lock
def test_a_lock_with_a_timer_closes_without_us(kind, tmp_path):
    lock, device, _ = started(kind, tmp_path)
    device.receive(lock.unlock(grant()), at(0))
    assert device.tick(at(4.9)) == []
    device.tick(at(30 if kind == "nuki" else 5))
    assert device.locked == (kind not in ("mqtt", "zigbee2mqtt"))


@every_lock
def test_a_key_is_heard(kind, tmp_path):
    _, device, hear = started(kind, tmp_path)
    assert UNLOCKED in hear(device.act("open_by_hand", at(0)))
    assert LockReport("front", LockState.LOCKED) in hear(device.act("lock_by_hand", at(0)))
    assert device.unlocks == 0


@every_lock
@pytest.mark.parametrize("fault", ["jam", "go_deaf", "go_offline"])
def test_a_lock_that_did_not_move_confirms_nothing(kind, fault, tmp_path):
    lock, device, hear = started(kind, tmp_path)
    reports = hear(device.act(fault, at(0)) + device.receive(lock.unlock(grant()), at(0)))
    assert device.locked
    assert UNLOCKED not in reports
    is_bolt = kind in ("generic", "mqtt", "esphome", "zigbee2mqtt", "nuki")
    assert (LockReport("front", LockState.JAMMED) in reports) == (fault == "jam" and is_bolt)


@every_lock
def test_a_silent_lock_answers_a_poll(kind, tmp_path):
    lock, device, hear = started(kind, tmp_path)
    device.act("go_silent", at(0))
    assert hear(device.receive(lock.unlock(grant()), at(0))) == []
    assert not device.locked
    if poll := lock.poll():
        assert UNLOCKED in hear(device.receive(poll, at(1)))


@every_lock
def test_a_lock_goes_away_and_comes_back(kind, tmp_path):
    _, device, hear = started(kind, tmp_path)
    assert hear(device.act("go_offline", at(0))) == [LockLink("front", False)]
    assert LockLink("front", True) in hear(device.act("come_online", at(1)))


@every_lock
def test_a_lock_can_fail_to_relock(kind, tmp_path):
    lock, device, _ = started(kind, tmp_path)
    device.act("never_relock", at(0))
    device.receive(lock.unlock(grant()), at(0))
    device.tick(at(60))
    device.receive(lock.relock(at(60)), at(60))
    assert not device.locked
