import pytest

from gaitgate.core.actions import Decision, Outcome, Relock
from gaitgate.core.directory import Directory, Permission, Phone, Resident
from gaitgate.core.events import LockReport, LockState, Moment, ReceiverReport, Sighting
from gaitgate.core.gatekeeper import Gatekeeper
from gaitgate.core.settings import GateRules
from gaitgate.recognition.evidence import Evidence, Verdict


@pytest.mark.parametrize("jump_s", [0, 1.8e9, -86_400])
def test_a_jump_of_the_wall_clock_moves_no_timer(jump_s):
    directory = Directory()
    directory.put(Resident("owner", (Phone("phone", "owner"),), (Permission("front"),)))
    keeper = Gatekeeper(directory, "run")
    keeper.configure({"front": GateRules(outside="porch")}, 3, None)
    keeper.handle(ReceiverReport("porch", True), Moment(0, 100_000))
    happened = []
    for second in range(20, 45):
        now = Moment(second, 100_000 + second + jump_s * ((second >= 26) + (second >= 30)))
        events = [
            Evidence("phone", second, 0, True, Verdict.LEGITIMATE, ""),
            Sighting("porch", "phone", -85 if second < 24 else -50),
        ]
        if second == 28:
            events.append(LockReport("front", LockState.UNLOCKED))
        for action in [a for e in events for a in keeper.handle(e, now)] + keeper.tick(now):
            if isinstance(action, Decision | Relock):
                happened.append((second, getattr(action, "outcome", "relock")))
    assert happened == [(27, Outcome.UNLOCKED), (35, "relock")]


def test_an_unset_clock_lets_no_expired_guest_in():
    directory = Directory()
    directory.put(Resident("guest", permissions=(Permission("front", expires=1.8e9),)))
    directory.put(Resident("owner", permissions=(Permission("front"),)))
    assert directory.refusal("guest", None, "front", 1.79e9, None) is None
    assert "clock" in directory.refusal("guest", None, "front", 3600, None)
    assert directory.refusal("owner", None, "front", 3600, None) is None
