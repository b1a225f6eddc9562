from gaitgate.core.actions import Relock, UnlockConfirmed
from gaitgate.core.door import Door
from gaitgate.core.events import DoorReport, LockReport, LockState, Moment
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


def test_no_bolt_is_thrown_while_the_door_stands_open():
    door = Door("front", DoorRules())
    door.pulse("first", Moment(0, 0))
    door.handle(LockReport("front", LockState.UNLOCKED), Moment(1, 1))
    door.handle(DoorReport("front", open=True), Moment(2, 2))
    assert door.tick(Moment(30, 30)) == []
    door.handle(DoorReport("front", open=False), Moment(31, 31))
    assert door.tick(Moment(33, 33)) == [Relock("front")]
