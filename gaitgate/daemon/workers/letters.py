"""What the decider and its workers say to each other, encrypted: it holds keys and verdicts."""

from pathlib import Path

from msgspec import Struct, msgpack

from gaitgate.core.directory import Resident
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.store.vault import Vault
from gaitgate.errors import BadMessage, GaitgateError
from gaitgate.recognition.evidence import Evidence, Template

SAY_SOMETHING_EVERY_S = 0.5
SILENT_AFTER_S = 3.0
PHONES_A_LETTER = 16  # keeps it well under the broker's packet limit


class Orders(Struct):
    """Numbered within a session. A worker that misses one starts a new session."""

    session: str
    number: int
    run: str  # the decider's
    clock: float  # the decider's steady time
    thief_share: float
    challenge: bytes | None
    residents: list[Resident]  # each with one phone
    seen_walks: dict[str, bytes]
    gone: list[str]
    near: list[str]
    motion: list[tuple[str, bytes]]  # that was posted to the decider over HTTP
    feels_steps: bool = False


class Finding(Struct):
    """About a phone that is near a gate."""

    evidence: Evidence  # on the decider's clock
    walk: Template | None
    seen_walks: bytes
    steps: tuple[float, ...] = ()  # for a camera, on the same clock


class Report(Struct):
    session: str
    number: int
    run: str  # whose orders it follows
    recognition: tuple[str, bool]  # its model, and whether it catches replays
    findings: list[Finding]
    heard: list[str]
    tally: dict[str, int]
    shed: int


class Envelopes:
    def __init__(self, key_file: Path) -> None:
        self._vault = Vault(key_file)

    def seal(self, topic: str, letter: Orders | Report) -> Message:
        return Message(topic, self._vault.encrypt(msgpack.encode(letter), topic))

    def open[Letter: (Orders, Report)](self, message: Message, kind: type[Letter]) -> Letter:
        try:
            plain = self._vault.decrypt(message.payload, message.topic)
        except GaitgateError:
            raise BadMessage(f"{message.topic}: not under the workers' key", "forged") from None
        try:
            return msgpack.decode(plain, type=kind)
        except ValueError:
            raise BadMessage(f"{message.topic}: from another version of gaitgate") from None
