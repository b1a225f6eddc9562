"""The scenario file: who walks what, with whose phone, when, and what must happen."""

from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field, model_validator

from gaitgate.core.actions import AlertKind, Outcome
from gaitgate.core.settings import Dbm, GateRules, Name, Seconds, Settings
from gaitgate.edges.config import RecognitionSettings
from gaitgate.edges.files import FilePath, load_yaml
from gaitgate.edges.locks.settings import LockSettings
from gaitgate.edges.proximity.settings import MqttReceiver, ReceiverSettings
from gaitgate.recognition.evidence import Verdict

from .locks import LockAct

LONGEST_S = 31 * 86_400
At = Annotated[float, Field(ge=0, le=LONGEST_S)]  # seconds from the start
PhoneFormat = Literal["binary", "json", "sensor-logger-android", "sensor-logger-ios"]


class SimulatedGate(GateRules):
    lock: LockSettings | None = None  # by default, a generic lock


class SimulatedResident(Settings):
    """Each has one phone, of the same name."""

    enrol: list[FilePath] = []
    templates: list[FilePath] = []  # as `gaitgate record` saves them
    gates: list[Name] | None = None  # by default, all
    hours: dict[Name, str] = {}  # by gate
    sends: PhoneFormat = "binary"
    rssi_offset: float = 0
    stolen: bool = False
    failures: Annotated[int, Field(ge=0, le=10_000)] = 0  # failed approaches so far


class Walk(Settings):
    at: At
    phone: Name
    recording: FilePath
    skip_s: At = 0
    seconds: Seconds | None = None
    toward: Name | None = None  # the gate that is reached as the recording ends
    stay_s: At = 4  # standing there afterwards
    held_until: At = 0  # motion is held back until then, as by a poor network
    clock_error_s: float = 0
    batches: list[tuple[At, Annotated[int, Field(ge=1)]]] | None = None  # (sent at, samples)


class Figure(Settings):
    """Someone whom a gate's camera sees, taking the steps of a recording."""

    at: At
    recording: FilePath
    skip_s: At = 0
    seconds: Annotated[float, Field(gt=0, le=120)]
    toward: Name
    short_m: Annotated[float, Field(ge=0, le=100)] = 0  # how far from the gate they stop


class Signal(Settings):
    """A beacon's strength at a receiver, in straight lines between (time, dBm) points."""

    phone: Name
    receiver: Name
    points: Annotated[list[tuple[At, Dbm]], Field(min_length=1)]
    rate_hz: Annotated[float, Field(gt=0, le=20)] | None = 3  # null: the points are the sightings
    noise_db: Annotated[float, Field(ge=0, le=20)] = 2


class LockEvent(Settings):
    at: At
    gate: Name
    does: LockAct


class ReceiverEvent(Settings):
    at: At
    receiver: Name
    online: bool


class Expectation(Settings):
    what: Outcome | AlertKind
    gate: Name | None = None
    phone: Name | None = None
    verdict: Verdict | None = None
    says: str | None = None  # part of the reason
    between: tuple[At, At] | None = None


class LockEnding(Settings):
    unlocks: int | None = None  # by default, one for each `unlocked`
    locked: bool | None = None


class Scenario(Settings):
    about: str = ""
    starts: AwareDatetime | None = None  # in virtual time only; by default, now
    timezone: ZoneInfo = ZoneInfo("UTC")
    until: At = 0  # by default, a little after the last thing that happens
    recognition: RecognitionSettings = RecognitionSettings()
    receivers: dict[Name, ReceiverSettings] = {"front": MqttReceiver()}
    gates: dict[Name, SimulatedGate] = {"front": SimulatedGate(outside="front")}
    residents: dict[Name, SimulatedResident] = {}
    walks: list[Walk] = []
    signals: list[Signal] = []
    lock_events: list[LockEvent] = []
    receiver_events: list[ReceiverEvent] = []
    in_view: list[Figure] = []
    cameras_lost: dict[Name, At] = {}  # by gate
    expect: list[Expectation]  # every verdict and alert, in order
    locks_end: dict[Name, LockEnding] = {}

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        phones = [walk.phone for walk in self.walks] + [signal.phone for signal in self.signals]
        gates = [walk.toward for walk in self.walks] + [event.gate for event in self.lock_events]
        gates += [*self.cameras_lost, *(figure.toward for figure in self.in_view)]
        gates += [*self.locks_end, *(g for r in self.residents.values() for g in r.gates or ())]
        gates += [gate for resident in self.residents.values() for gate in resident.hours]
        receivers = [side for gate in self.gates.values() for side in (gate.outside, gate.inside)]
        receivers += [s.receiver for s in self.signals] + [e.receiver for e in self.receiver_events]
        for section, used in (("residents", phones), ("gates", gates), ("receivers", receivers)):
            for name in used:
                if name is not None and name not in getattr(self, section):
                    raise ValueError(f"'{name}' is used but not listed; add it under `{section}`")
        return self


def load_scenario(path: Path) -> Scenario:
    return load_yaml(path, Scenario)
