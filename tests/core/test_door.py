import pytest

from gaitgate.core.actions import Relock, UnlockConfirmed
from gaitgate.core.door import Door
from gaitgate.core.events import DoorReport, LockReport, LockState, Moment, UnlockWithheld
from gaitgate.core.settings import DoorRules


def test_an_unlock_that_crosses_the_last_ones_relock_is_still_ours():
    door = Door("front", DoorRules())

    def report(state, at):
        return [type(action) for action in door.handle(LockReport("front", state), Moment(at, at))]

    door.pulse("first", Moment(0, 0))
    assert report(LockState.UNLOCKED, 0.1) == [UnlockConfirmed]
    door.pulse("second", Moment(5, 5))
    assert report(LockState.LOCKED, 5.1) == []
    assert report(LockState.UNLOCKED, 5.2) == [UnlockConfirmed]
    assert door.tick(Moment(12, 12)) == [Relock("front")]


@pytest.mark.parametrize("shut_meanwhile", [False, True])
def test_a_withheld_unlock_leaves_the_one_before_its_relock(shut_meanwhile):
    door = Door("front", DoorRules())
    door.pulse("first", Moment(0, 0))
    door.handle(LockReport("front", LockState.UNLOCKED), Moment(0.1, 0.1))
    door.pulse("second", Moment(3, 3))
    if shut_meanwhile:
        door.handle(LockReport("front", LockState.LOCKED), Moment(3.2, 3.2))
    door.handle(UnlockWithheld("front", "second", "the log is locked"), Moment(3.5, 3.5))
    assert door.tick(Moment(7, 7)) == ([] if shut_meanwhile else [Relock("front")])


def test_no_bolt_is_thrown_while_the_door_stands_open():
    door = Door("front", DoorRules())
    door.pulse("first", Moment(0, 0))
    door.handle(LockReport("front", LockState.UNLOCKED), Moment(1, 1))
    door.handle(DoorReport("front", open=True), Moment(2, 2))
    assert door.tick(Moment(30, 30)) == []
    door.handle(DoorReport("front", open=False), Moment(31, 31))
    assert door.tick(Moment(33, 33)) == [Relock("front")]
