"""What was seen to happen, held against what a scenario expects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from msgspec import json

from gaitgate.core.actions import Outcome

from .locks import SimulatedLock
from .scenario import Expectation, LockEnding, Scenario


@dataclass(frozen=True)
class Happening:
    at: float
    what: str  # an outcome, or a kind of alert
    gate: str | None
    phone: str | None
    verdict: str | None
    says: str

    @classmethod
    def heard(cls, payload: bytes, at: float) -> Happening:
        """From a verdict or alert message."""
        said = json.decode(payload)
        says = said.get("reason") or said["message"]
        return cls(at, said["event_type"], said["gate"], said["phone"], said.get("verdict"), says)

    def __str__(self) -> str:
        about = ", ".join(filter(None, (self.gate, self.phone, self.verdict)))
        return f"{self.at:6.1f} s  {self.what} ({about}): {self.says}"

    def meets(self, expected: Expectation) -> bool:
        start, end = expected.between or (self.at, self.at)
        return (
            self.what == expected.what
            and expected.gate in (None, self.gate)
            and expected.phone in (None, self.phone)
            and expected.verdict in (None, self.verdict)
            and (expected.says or "") in self.says
            and start <= self.at <= end
        )


def failures(
    scenario: Scenario, happenings: Sequence[Happening], locks: Mapping[str, SimulatedLock]
) -> list[str]:
    found = []
    for expected, seen in zip_longest(scenario.expect, happenings):
        if expected is None or seen is None or not seen.meets(expected):
            wanted = expected.model_dump_json(exclude_none=True) if expected else "nothing more"
            found.append(f"expected {wanted}, but saw {str(seen or 'nothing more').strip()}")
            break  # whatever follows is out of step
    for gate, lock in locks.items():
        ending = scenario.locks_end.get(gate, LockEnding())
        announced = sum(h.what == Outcome.UNLOCKED and h.gate == gate for h in happenings)
        unlocks = announced if ending.unlocks is None else ending.unlocks
        if lock.unlocks != unlocks:
            found.append(f"the lock of {gate} took {lock.unlocks} unlocks, not {unlocks}")
        if ending.locked not in (None, lock.locked):
            found.append(f"the lock of {gate} ended {'locked' if lock.locked else 'unlocked'}")
    return found
