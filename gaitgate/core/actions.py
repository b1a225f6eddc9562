"""What the core asks for."""

from dataclasses import dataclass
from enum import StrEnum

from gaitgate.core.events import Moment, Way
from gaitgate.recognition.evidence import Verdict

# An unlock goes out within this time of its decision, or never.
UNLOCK_DEADLINE_S = 2.0


class Outcome(StrEnum):
    UNLOCKED = "unlocked"
    ALREADY_OPEN = "already_open"  # admitted on someone else's pulse
    KEPT_SHUT = "kept_shut"


@dataclass(frozen=True, slots=True)
class Decision:
    """How one attempt ended. The command, verdict, log line and audit entry all come from it."""

    id: str
    at: Moment
    gate: str
    way: Way
    outcome: Outcome
    reason: str
    resident: str | None = None
    phone: str | None = None
    admin: str | None = None
    verdict: Verdict | None = None  # only for Way.WALK
    score: float | None = None
    trace: tuple[tuple[float, float], ...] = ()  # (seconds of walking, score)
    failures: int | None = None  # the phone's failed approaches in a row, if this changed them


class AlertKind(StrEnum):
    INTRUDER = "intruder"
    REPLAY = "replay"
    RELAY = "relay"
    TAILGATING = "tailgating"
    CAMERA_FAILED = "camera_failed"
    STOLEN_PHONE = "stolen_phone"
    SUSPENDED = "suspended"
    ENROL_AGAIN = "enrol_again"
    DAMAGED_DATA = "damaged_data"
    RECEIVER_DEAF = "receiver_deaf"
    UNLOCK_WITHHELD = "unlock_withheld"
    LOCK_UNCONFIRMED = "lock_unconfirmed"
    LOCK_JAMMED = "lock_jammed"
    LOCK_OFFLINE = "lock_offline"
    NOT_RELOCKED = "not_relocked"
    HELD_OPEN = "held_open"
    OPENED_WITHOUT_US = "opened_without_us"
    RETAINED_COMMAND = "retained_command"


@dataclass(frozen=True, slots=True)
class Alert:
    at: Moment
    kind: AlertKind
    message: str
    gate: str | None = None
    resident: str | None = None
    phone: str | None = None
    decision: str | None = None  # id of the decision that raised it


@dataclass(frozen=True, slots=True)
class Relock:
    gate: str


@dataclass(frozen=True, slots=True)
class PollLock:
    gate: str


@dataclass(frozen=True, slots=True)
class UnlockConfirmed:
    at: Moment
    gate: str
    decision: str
    after_s: float


Action = Decision | Alert | Relock | PollLock | UnlockConfirmed
