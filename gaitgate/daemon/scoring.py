"""From phones' payloads to evidence on our own clock, in this process. No I/O."""

from collections import deque

from gaitgate.core.directory import Phone, Resident
from gaitgate.daemon.source import EvidenceSource
from gaitgate.daemon.triage import Triage
from gaitgate.edges.config import RecognitionSettings
from gaitgate.edges.motion.footfalls import Footfalls
from gaitgate.edges.motion.intake import Batch, Intake
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import BadMessage
from gaitgate.recognition.evidence import Evidence, Template
from gaitgate.recognition.recogniser import Recogniser

# After this long, a silent phone's last walk is dropped, and can no longer be confirmed.
SILENT_PHONE_S = 300.0
SWEEP_EVERY_S = 30.0
INBOX_BYTES = 16_000_000  # of messages that wait, unopened, for their turn to be scored
MESSAGE_BYTES = 200  # that each takes beyond its payload


class Scoring(EvidenceSource):
    def __init__(self, settings: RecognitionSettings) -> None:
        super().__init__(settings)
        self.triage = Triage()
        self._footfalls = Footfalls()
        self._intake = Intake()
        self._recogniser = Recogniser(self.scorer, settings.thief_share, settings.catch_replays)
        self._phones: dict[str, Phone] = {}
        self._inbox: deque[tuple[str, bytes, float]] = deque()
        self._inbox_bytes = 0
        self._offsets: dict[str, float] = {}
        self._swept = 0.0

    @property
    def is_idle(self) -> bool:
        return not self.heard

    @property
    def shed(self) -> int:
        return self.triage.shed

    def subscriptions(self) -> list[str]:
        return self.triage.subscriptions()

    def keep_up(self, delay_s: float, now: float) -> bool:
        waited_s = now - self._inbox[0][2] if self._inbox else 0.0
        self.triage.note_delay(delay_s, len(self.heard), now, waited_s)
        return self.triage.changed

    def set_challenge(self, challenge: bytes) -> None:
        self._intake.set_challenge(challenge)

    def set_thief_share(self, share: float) -> None:
        self._recogniser.thief_share = share

    def put(self, resident: Resident) -> None:
        for phone in resident.phones:
            self._recogniser.set_templates(phone.name, resident.templates)
            if phone.revoked or resident.revoked:
                self._stop_listening(phone.name)
            else:
                self._phones[phone.name] = phone
                self.triage.add(phone.name)

    def forget(self, phone: str) -> None:
        self._stop_listening(phone)
        self._intake.forget(phone)
        self._recogniser.forget(phone)

    def note_near(self, phone: str, now: float) -> None:
        known = phone in self.triage.near
        self.triage.note_near(phone, now)
        # Its waiting messages go first, or its next ones would overtake them.
        if not known and (own := [message for message in self._inbox if message[0] == phone]):
            self._inbox = deque(own + [other for other in self._inbox if other[0] != phone])
            self._open_inbox(len(own))

    def steps(self, phone: str) -> tuple[float, ...]:
        return self._footfalls.steps(phone)

    def walk_template(self, phone: str) -> Template | None:
        return self._recogniser.walk_template(phone)

    def seen_walks(self, phone: str) -> bytes:
        return self._recogniser.seen_walks(phone)

    def set_seen_walks(self, phone: str, data: bytes) -> None:
        self._recogniser.set_seen_walks(phone, data)

    def take(self, message: Message, now: float) -> bool:
        topic, payload, retain, _ = message
        if not (phone := topics.phone_of(topic)):
            return False
        if retain:
            raise BadMessage("retained motion is ignored", "stale")
        if phone in self.triage.near or self.triage.behind:
            self.receive(phone, payload, now)
        else:
            self._inbox.append((phone, payload, now))
            self._inbox_bytes += len(payload) + MESSAGE_BYTES
            while self._inbox_bytes > INBOX_BYTES:
                self._open_inbox(1)
        return True

    def _open_inbox(self, most: int) -> None:
        for _ in range(min(most, len(self._inbox))):
            phone, payload, arrived = self._inbox.popleft()
            self._inbox_bytes -= len(payload) + MESSAGE_BYTES
            try:
                self.receive(phone, payload, arrived)
            except BadMessage as error:
                self.tally.drop(error)

    def receive(self, name: str, payload: bytes, now: float) -> None:
        phone = self._phones.get(name)
        if phone is None:
            raise BadMessage("motion from a phone that is unknown or revoked", "unknown")
        if self.triage.behind and name not in self.triage.near:
            self.tally.counts["shed"] += 1
            return
        try:
            batch = self._intake.receive(phone, payload, now)
        except BadMessage:
            self.triage.note_drop(name, len(payload), now)
            raise
        self.heard[phone.name] = now
        if batch:
            self._feed(batch)

    def step(self, now: float, most_phones: int | None = None) -> list[Evidence]:
        """Opens no more than it scores, so that any backlog is in the inbox, where it shows."""
        released = self._intake.flush(now, most_phones or None)
        for batch in released:
            self._feed(batch)
        self._open_inbox(most_phones - len(released) if most_phones else len(self._inbox))
        seconds = self._recogniser.step(most_phones, first=self.triage.near)
        self.carrying_on = self._recogniser.has_work or bool(self._inbox)
        if seconds:
            walking = sum([evidence.walking for evidence in seconds])
            self.tally.counts["walking"] += walking
            self.tally.counts["other"] += len(seconds) - walking
        # Of several seconds that arrive together, only the newest may decide anything.
        newest = {evidence.phone: evidence for evidence in seconds}
        for phone, evidence in newest.items():
            evidence.at += self._offsets[phone]
        self.triage.sweep(now)
        if now - self._swept >= SWEEP_EVERY_S:
            self._swept = now
            for phone in [p for p, at in self.heard.items() if now - at > SILENT_PHONE_S]:
                self._end_stream(phone)
        return list(newest.values())

    def _feed(self, batch: Batch) -> None:
        if batch.restarted:
            self._recogniser.interrupt(batch.phone)
        self._offsets[batch.phone] = batch.offset
        if self.feels_steps:
            self._footfalls.add(batch)
        self._recogniser.feed(batch.phone, batch.samples)

    def _stop_listening(self, phone: str) -> None:
        self._phones.pop(phone, None)
        self.triage.remove(phone)
        self._end_stream(phone)

    def _end_stream(self, phone: str) -> None:
        self._recogniser.interrupt(phone)
        self._footfalls.forget(phone)
        self.heard.pop(phone, None)
        self._offsets.pop(phone, None)
