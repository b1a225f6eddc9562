"""Where the decider's evidence comes from: Scoring in its own process, or a Crew of workers."""

from abc import ABC, abstractmethod

from gaitgate.core.directory import Resident
from gaitgate.daemon.tally import Tally
from gaitgate.edges.config import RecognitionSettings
from gaitgate.edges.mqtt.topics import Message
from gaitgate.recognition.evidence import Evidence, Template
from gaitgate.recognition.scorers import load_scorer


class EvidenceSource(ABC):
    """Does no I/O. Times are steady seconds."""

    def __init__(self, settings: RecognitionSettings) -> None:
        self.scorer = load_scorer(settings.scorer)
        self.heard: dict[str, float] = {}  # when each streaming phone last was
        self.tally = Tally()
        self.feels_steps = False  # true while a gate has a camera
        self.carrying_on = False  # the last step left some phones for the next
        self.wants_challenge = False  # the one that stands must be replaced

    @property
    @abstractmethod
    def is_idle(self) -> bool:
        """Steps may be few and far between."""

    @property
    @abstractmethod
    def shed(self) -> int:
        """The phones that are not listened to."""

    @abstractmethod
    def subscriptions(self) -> list[str]: ...

    @abstractmethod
    def keep_up(self, delay_s: float, now: float) -> bool:
        """Takes how long messages wait at the broker. Returns whether `subscriptions` changed."""

    @abstractmethod
    def take(self, message: Message, now: float) -> bool:
        """False for a message that is not for us. Raises BadMessage."""

    @abstractmethod
    def receive(self, name: str, payload: bytes, now: float) -> None:
        """One phone's motion, however it came. Raises BadMessage."""

    @abstractmethod
    def step(self, now: float, most_phones: int | None = None) -> list[Evidence]:
        """The newest evidence on each phone that has any, on our own clock."""

    def orders(self, now: float) -> list[Message]:
        """What must be published, for the workers."""
        return []

    def workers_online(self, now: float) -> dict[str, bool]:
        return {}

    @abstractmethod
    def set_thief_share(self, share: float) -> None: ...

    @abstractmethod
    def set_challenge(self, challenge: bytes) -> None: ...

    @abstractmethod
    def put(self, resident: Resident) -> None: ...

    @abstractmethod
    def forget(self, phone: str) -> None: ...

    @abstractmethod
    def note_near(self, phone: str, now: float) -> None:
        """The phone may soon need a verdict."""

    @abstractmethod
    def steps(self, phone: str) -> tuple[float, ...]: ...

    @abstractmethod
    def walk_template(self, phone: str) -> Template | None: ...

    @abstractmethod
    def seen_walks(self, phone: str) -> bytes: ...

    @abstractmethod
    def set_seen_walks(self, phone: str, data: bytes) -> None: ...
