"""What the core is told. Recognition's Evidence is the one event defined elsewhere."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from gaitgate.recognition.evidence import Evidence


class Moment(NamedTuple):
    """Timers use `steady`, which never jumps. Only schedules and records use `wall`."""

    steady: float
    wall: float


class LockState(StrEnum):
    LOCKED = "locked"
    UNLOCKED = "unlocked"
    JAMMED = "jammed"
    UNKNOWN = "unknown"


class Way(StrEnum):
    WALK = "walk"
    SECOND_WAY = "second_way"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Sighting:
    receiver: str
    phone: str
    rssi: float


@dataclass(frozen=True, slots=True)
class ReceiverReport:
    """`listening` turns true again after every restart, however brief."""

    receiver: str
    listening: bool


@dataclass(frozen=True, slots=True)
class LockReport:
    gate: str
    state: LockState
    fresh: bool = True  # false for a retained or cached state, which confirms nothing


@dataclass(frozen=True, slots=True)
class LockLink:
    gate: str
    online: bool


@dataclass(frozen=True, slots=True)
class DoorReport:
    gate: str
    open: bool
    fresh: bool = True


@dataclass(frozen=True, slots=True)
class OpenRequest:
    """Someone who has already proved who they are: an admin, or a resident by the second way."""

    gate: str
    way: Way
    by: str


@dataclass(frozen=True, slots=True)
class UnlockWithheld:
    """A decided unlock that never left for the lock."""

    gate: str
    decision: str
    reason: str


@dataclass(frozen=True, slots=True)
class CameraReport:
    gate: str
    at: float  # of its newest picture
    walkers: dict[int, tuple[float, ...]] = field(default_factory=dict)  # each one's recent steps
    uncounted: int = 0  # others who move, but whose steps cannot be told
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class StepsFelt:
    """A phone's recent steps, while it nears a gate that has a camera."""

    gate: str
    phone: str
    steps: tuple[float, ...]


DoorEvent = LockReport | LockLink | DoorReport | UnlockWithheld
Event = Evidence | Sighting | ReceiverReport | OpenRequest | DoorEvent | CameraReport | StepsFelt
