"""From phones' payloads to evidence on our own clock. No I/O."""

from dataclasses import replace

from gaitgate.core.directory import Phone, Resident
from gaitgate.edges.config import RecognitionSettings
from gaitgate.edges.motion.intake import Batch, Intake
from gaitgate.recognition.evidence import Evidence
from gaitgate.recognition.recogniser import Recogniser
from gaitgate.recognition.scorers import load_scorer

# After this long, a silent phone's last walk is dropped, and can no longer be confirmed.
SILENT_PHONE_S = 300.0
SWEEP_EVERY_S = 30.0


class Scoring:
    def __init__(self, settings: RecognitionSettings) -> None:
        self.intake = Intake()
        self.recogniser = Recogniser(
            load_scorer(settings.scorer), settings.thief_share, settings.catch_replays
        )
        self.heard: dict[str, float] = {}
        self._offsets: dict[str, float] = {}
        self._swept = 0.0

    def put(self, resident: Resident) -> None:
        for phone in resident.phones:
            self.recogniser.set_templates(phone.name, resident.templates)

    def forget(self, phone: str) -> None:
        self._end_stream(phone)
        self.intake.forget(phone)
        self.recogniser.forget(phone)

    def receive(self, phone: Phone, payload: bytes, now: float) -> None:
        batch = self.intake.receive(phone, payload, now)
        self.heard[phone.name] = now
        if batch:
            self._feed(batch)

    def step(self, now: float) -> list[Evidence]:
        for batch in self.intake.flush(now):
            self._feed(batch)
        # Of several seconds that arrive together, only the newest may decide anything.
        newest = {evidence.phone: evidence for evidence in self.recogniser.step()}
        timed = [replace(e, at=e.at + self._offsets[phone]) for phone, e in newest.items()]
        if now - self._swept >= SWEEP_EVERY_S:
            self._swept = now
            for phone in [p for p, at in self.heard.items() if now - at > SILENT_PHONE_S]:
                self._end_stream(phone)
        return timed

    def _feed(self, batch: Batch) -> None:
        if batch.restarted:
            self.recogniser.interrupt(batch.phone)
        self._offsets[batch.phone] = batch.offset
        self.recogniser.feed(batch.phone, batch.samples)

    def _end_stream(self, phone: str) -> None:
        self.recogniser.interrupt(phone)
        self.heard.pop(phone, None)
        self._offsets.pop(phone, None)
