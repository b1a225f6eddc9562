"""What the pages need of the running daemon, which lies further out and cannot be imported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from prometheus_client import CollectorRegistry

from gaitgate.core.actions import Decision
from gaitgate.edges.admin.pairings import Holder
from gaitgate.edges.config import Config
from gaitgate.recognition.evidence import Template
from gaitgate.recognition.scorers import Scorer


@dataclass(frozen=True, slots=True)
class Standing:
    """How one phone stands at one gate."""

    gate: str
    refusal: str | None  # why the second way would not open it now
    heard: bool  # close by, on the outside
    walked_up: bool  # a walk came here with the phone and was not recognised


@dataclass(frozen=True, slots=True)
class Admission:
    decision: Decision
    explains: list[str]  # ids of the decisions whose walk the resident has owned to
    walk: Template | None  # that walk, if it may be learnt


class Reception(Protocol):
    @property
    def config(self) -> Config: ...

    @property
    def scorer(self) -> Scorer: ...

    def on_action(self, call: Callable[[], None]) -> None: ...

    def gates(self) -> list[dict[str, Any]]: ...

    def standings(self, holder: Holder) -> list[Standing]: ...

    def last_heard(self, phone: str) -> dict[str, float | None]: ...

    def report_guessing(self, holder: Holder) -> None: ...

    async def open_by_hand(self, gate: str, actor: str) -> Decision: ...

    async def open_second_way(
        self, gate: str, holder: Holder, *, my_walk: bool, unheard: bool
    ) -> Admission: ...


class Daemon(Protocol):
    @property
    def registry(self) -> CollectorRegistry: ...

    @property
    def reception(self) -> Reception: ...

    def problems(self) -> list[str]: ...

    def receive_motion(self, phone: str, payload: bytes) -> None: ...
