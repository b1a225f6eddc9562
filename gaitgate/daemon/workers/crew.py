"""The decider's stand-in for Scoring when workers do that job. No I/O."""

from dataclasses import dataclass, field
from hashlib import blake2s
from itertools import islice
from math import inf

from gaitgate.core.directory import Phone, Resident
from gaitgate.daemon.source import EvidenceSource
from gaitgate.daemon.workers.letters import (
    PHONES_A_LETTER,
    SAY_SOMETHING_EVERY_S,
    SILENT_AFTER_S,
    Envelopes,
    Finding,
    Orders,
    Report,
)
from gaitgate.edges.config import RecognitionSettings, WorkersSettings
from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import BadMessage
from gaitgate.recognition.evidence import Evidence, Template

ORDERS_A_TICK = 40
MOST_MOTION_BYTES = 200_000  # waiting to be passed on to one worker
FINDING_KEPT_S = 300.0


@dataclass
class _Worker:
    name: str
    phones: dict[str, Resident] = field(default_factory=dict)
    session: str | None = None
    past_sessions: set[str] = field(default_factory=set)
    orders: int = 0
    reports: int = 0
    ordered: float = -inf
    heard: float = -inf
    shed: int = 0
    challenge: bytes | None = None
    # What its next orders must tell it.
    changed: dict[str, bool] = field(default_factory=dict)  # true: with the phone's past walks
    gone: list[str] = field(default_factory=list)
    near: set[str] = field(default_factory=set)
    motion: list[tuple[str, bytes]] = field(default_factory=list)

    def is_due(self, now: float) -> bool:
        news = self.changed or self.gone or self.near or self.motion
        return bool(news) or now - self.ordered >= SAY_SOMETHING_EVERY_S

    def drop_news(self) -> None:
        self.gone, self.near, self.motion = [], set(), []


class Crew(EvidenceSource):
    def __init__(self, workers: WorkersSettings, settings: RecognitionSettings, run: str) -> None:
        super().__init__(settings)
        self._recognition = self.scorer.model, settings.catch_replays
        self._thief_share = settings.thief_share
        self._run = run
        self._envelopes = Envelopes(workers.key_file)
        self._workers = [_Worker(name) for name in workers.names]
        self._by_topic = {topics.reports(worker.name): worker for worker in self._workers}
        self._seen: dict[str, bytes] = {}
        self._findings: dict[str, Finding] = {}
        self._evidence: list[Evidence] = []

    @property
    def is_idle(self) -> bool:
        return False

    @property
    def shed(self) -> int:
        return sum(worker.shed for worker in self._workers)

    def subscriptions(self) -> list[str]:
        return list(self._by_topic)

    def keep_up(self, delay_s: float, now: float) -> bool:
        return False  # each worker sheds for itself

    def workers_online(self, now: float) -> dict[str, bool]:
        return {worker.name: now - worker.heard < SILENT_AFTER_S for worker in self._workers}

    def set_thief_share(self, share: float) -> None:
        self._thief_share = share

    def set_challenge(self, challenge: bytes) -> None:
        self.wants_challenge = False
        for worker in self._workers:
            worker.challenge, worker.ordered = challenge, -inf

    def put(self, resident: Resident) -> None:
        for phone in resident.phones:
            worker, name = self._worker_of(phone.name), phone.name
            # A worker is told no more than it needs: no names of residents, and no beacons.
            bare = Phone(name, name, key=phone.key, revoked=phone.revoked or resident.revoked)
            entry = Resident(name, (bare,), templates=resident.templates)
            if worker.phones.get(name) != entry:
                worker.changed.setdefault(name, name not in worker.phones)
                worker.phones[name] = entry

    def forget(self, phone: str) -> None:
        worker = self._worker_of(phone)
        worker.gone.append(phone)
        for known in (worker.phones, worker.changed, self.heard, self._seen, self._findings):
            known.pop(phone, None)

    def note_near(self, phone: str, now: float) -> None:
        self._worker_of(phone).near.add(phone)

    def walk_template(self, phone: str) -> Template | None:
        finding = self._findings.get(phone)
        return finding.walk if finding else None

    def steps(self, phone: str) -> tuple[float, ...]:
        finding = self._findings.get(phone)
        return finding.steps if finding else ()

    def seen_walks(self, phone: str) -> bytes:
        return self._seen.get(phone, b"")

    def set_seen_walks(self, phone: str, data: bytes) -> None:
        self._seen[phone] = data

    def receive(self, name: str, payload: bytes, now: float) -> None:
        waiting = self._worker_of(name).motion
        if len(payload) + sum(len(earlier) for _, earlier in waiting) > MOST_MOTION_BYTES:
            raise BadMessage("too much motion to pass on to a worker; use MQTT", "too_fast")
        waiting.append((name, payload))

    def take(self, message: Message, now: float) -> bool:
        if worker := self._by_topic.get(message.topic):
            self._read(worker, self._envelopes.open(message, Report), now)
        return worker is not None

    def step(self, now: float, most_phones: int | None = None) -> list[Evidence]:
        evidence, self._evidence = self._evidence, []
        for phone, finding in list(self._findings.items()):
            if now - finding.evidence.at < FINDING_KEPT_S:
                break
            del self._findings[phone]
        return evidence

    def orders(self, now: float) -> list[Message]:
        messages = []
        for worker in self._workers:
            if not worker.session:
                worker.drop_news()  # its first orders will tell it everyone afresh
                continue
            for _ in range(ORDERS_A_TICK):
                if not worker.is_due(now):
                    break
                orders = self._write(worker, worker.session, now)
                messages.append(self._envelopes.seal(topics.orders(worker.name), orders))
        return messages

    def _write(self, worker: _Worker, session: str, now: float) -> Orders:
        some = dict(islice(worker.changed.items(), PHONES_A_LETTER))
        for phone in some:
            del worker.changed[phone]
        worker.orders, worker.ordered = worker.orders + 1, now
        orders = Orders(
            session=session,
            number=worker.orders,
            run=self._run,
            clock=now,
            thief_share=self._thief_share,
            challenge=worker.challenge,
            residents=[worker.phones[phone] for phone in some],
            seen_walks={phone: self.seen_walks(phone) for phone, new in some.items() if new},
            gone=worker.gone,
            near=list(worker.near),
            motion=worker.motion,
            feels_steps=self.feels_steps,
        )
        worker.drop_news()
        return orders

    def _read(self, worker: _Worker, report: Report, now: float) -> None:
        if report.recognition != self._recognition:
            raise BadMessage(f"the worker {worker.name} has other `recognition` settings", "stale")
        if report.session != worker.session and report.session not in worker.past_sessions:
            worker.past_sessions.add(report.session)
            worker.session, worker.orders, worker.reports = report.session, 0, 0
            worker.changed = dict.fromkeys(worker.phones, True)
            # It does not know which counters were used under the challenge that stands.
            worker.challenge, self.wants_challenge = None, True
        if report.session != worker.session or report.number <= worker.reports:
            raise BadMessage(f"an old report of the worker {worker.name}", "replayed")
        worker.reports = report.number
        if report.run != self._run:
            return
        worker.heard, worker.shed = now, report.shed
        self.tally.counts.update(report.tally)
        self.heard.update((phone, now) for phone in report.heard if phone in worker.phones)
        for finding in report.findings:
            phone = finding.evidence.phone
            # Until it has been told of a change, it may be judging by a template that is gone.
            if phone in worker.phones and phone not in worker.changed:
                self._findings.pop(phone, None)  # so that they stay in order of age
                self._findings[phone], self._seen[phone] = finding, finding.seen_walks
                self._evidence.append(finding.evidence)

    def _worker_of(self, phone: str) -> _Worker:
        return self._workers[int.from_bytes(blake2s(phone.encode()).digest()) % len(self._workers)]
