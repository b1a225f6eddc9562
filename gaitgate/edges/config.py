"""The configuration file. config/gaitgate.yaml explains every key."""

from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from gaitgate.core.settings import GateRules, Name, Settings
from gaitgate.edges.alerts.settings import AlertSettings
from gaitgate.edges.cameras import CameraSettings
from gaitgate.edges.files import FilePath, beside_the_file, load_yaml
from gaitgate.edges.locks.settings import LockSettings
from gaitgate.edges.mqtt.link import BrokerSettings, Login
from gaitgate.edges.proximity.settings import ReceiverSettings
from gaitgate.edges.store.settings import StoreSettings
from gaitgate.edges.web.settings import WebSettings
from gaitgate.recognition.evidence import THIEF_SHARE

FOR_A_GATE = ("embedding", "views", "moments", "harmonics", "peak-pdf")


def _fit_for_a_gate(scorer: str, info: ValidationInfo) -> str:
    if scorer.endswith(".onnx"):
        return str(beside_the_file(Path(scorer), info))
    if scorer not in FOR_A_GATE:
        raise ValueError(f"use {', '.join(FOR_A_GATE)}, or an .onnx file from `gaitgate train`")
    return scorer


def _each_once(names: list[str]) -> list[str]:
    return sorted(set(names))


class RecognitionSettings(Settings):
    scorer: Annotated[str, AfterValidator(_fit_for_a_gate)] = "embedding"
    thief_share: Annotated[float, Field(ge=0.001, le=0.1)] = THIEF_SHARE
    failures_allowed: Annotated[int, Field(ge=1, le=100)] = 3
    catch_replays: bool = True


class WorkersSettings(Settings):
    names: Annotated[list[Name], Field(min_length=1, max_length=100), AfterValidator(_each_once)]
    key_file: FilePath


class WorkerConfig(Settings):
    """A worker's own file. It needs neither the store nor its key."""

    name: Name
    key_file: FilePath
    broker: BrokerSettings = BrokerSettings()
    login: Login | None = None
    recognition: RecognitionSettings = RecognitionSettings()


class GateSettings(GateRules):
    lock: LockSettings
    camera: CameraSettings | None = None


class Config(Settings):
    broker: BrokerSettings = BrokerSettings()
    mosquitto_folder: FilePath | None = None  # where logins and ACLs are kept up to date
    store: StoreSettings
    recognition: RecognitionSettings = RecognitionSettings()
    workers: WorkersSettings | None = None  # by default, the daemon does its own scoring
    timezone: ZoneInfo | None = None  # for schedules; by default, the machine's
    receivers: dict[Name, ReceiverSettings]
    gates: Annotated[dict[Name, GateSettings], Field(min_length=1)]
    alerts: AlertSettings = AlertSettings()
    web: WebSettings = WebSettings()

    @model_validator(mode="after")
    def _receivers_exist(self) -> Self:
        first_at: dict[str, str] = {}
        for name, gate in self.gates.items():
            if (other := first_at.setdefault(gate.outside, name)) != name:
                raise ValueError(
                    f"gates.{name}.outside: {other} has the same receiver, so one approach would "
                    "open both; give each gate its own"
                )
            for side, receiver in (("outside", gate.outside), ("inside", gate.inside)):
                if receiver is not None and receiver not in self.receivers:
                    raise ValueError(
                        f"gates.{name}.{side}: no receiver is called '{receiver}'; "
                        "add it under `receivers`"
                    )
            if gate.inside == gate.outside:
                raise ValueError(f"gates.{name}.inside: name a second receiver, or remove the key")
        return self


def load_config(path: Path) -> Config:
    return load_yaml(path, Config)
