"""Messages and the time in, actions out: the edges' translators around the core, without I/O.

The running service and the simulator's virtual time drive this same object.
"""

from collections.abc import Iterable, Iterator

from gaitgate.core.actions import Action, Alert, Decision, Outcome, PollLock, Relock
from gaitgate.core.directory import Directory, Resident
from gaitgate.core.events import Event, Moment, ReceiverReport, Sighting, StepsFelt
from gaitgate.core.gatekeeper import Gatekeeper
from gaitgate.daemon.scoring import Scoring
from gaitgate.daemon.source import EvidenceSource
from gaitgate.daemon.workers.crew import Crew
from gaitgate.edges.config import Config
from gaitgate.edges.locks.driver import Lock, make_lock
from gaitgate.edges.mqtt import payloads
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.proximity.beacons import BeaconBook
from gaitgate.edges.proximity.reports import ReceiverReports
from gaitgate.edges.store.store import Changes
from gaitgate.errors import GaitgateError
from gaitgate.recognition.evidence import Evidence


class Engine:
    def __init__(self, config: Config, run: str) -> None:
        self.directory = Directory()
        self.gatekeeper = Gatekeeper(self.directory, run)
        self.scoring: EvidenceSource = (
            Crew(config.workers, config.recognition, run)
            if config.workers
            else Scoring(config.recognition)
        )
        self.beacons = BeaconBook()
        self.beacon_heard: dict[str, float] = {}
        self.receivers_heard: set[str] = set()  # since someone last emptied it
        self.note_advert = self.receivers_heard.add
        self._spoken: set[str] = set()  # receivers
        self._locks: dict[str, Lock] = {}
        self.config = config
        self.configure(config)

    def configure(self, config: Config) -> None:
        """Apply a configuration whole, or raise and change nothing."""
        locks = {name: make_lock(name, gate.lock, gate.door) for name, gate in config.gates.items()}
        for name, old in self._locks.items():
            replaced = name not in locks or locks[name].command_topic != old.command_topic
            if replaced and self.gatekeeper.gates[name].door.owes_relock:
                raise GaitgateError(f"the lock of {name} has yet to be shut again; try once it is")
        self._reports = ReceiverReports(config.receivers, self.beacons, self.note_advert)
        self._spoken -= {
            n for n, r in self.config.receivers.items() if r != config.receivers.get(n)
        }
        for name in self._locks.keys() & locks.keys():
            locks[name].take_over_from(self._locks[name])
            if {*self.lock_topics(name)} - {*locks[name].subscriptions()}:
                self.gatekeeper.gates[name].door.forget_lock()
        self.config, self._locks = config, locks
        self._locks_of: dict[str, list[Lock]] = {}
        for lock in locks.values():
            for topic in lock.subscriptions():
                self._locks_of.setdefault(topic, []).append(lock)
        recognition = config.recognition
        self.scoring.set_thief_share(recognition.thief_share)
        self.gatekeeper.configure(config.gates, recognition.failures_allowed, config.timezone)
        self._watched = [gate for gate in self.gatekeeper.gates.values() if gate.witness]
        self.scoring.feels_steps = bool(self._watched)

    def subscriptions(self) -> list[str]:
        return [*self._reports.subscriptions(), *self._locks_of, *self.scoring.subscriptions()]

    def lock_topics(self, gate: str) -> list[str]:
        return self._locks[gate].subscriptions()

    def apply(self, changes: Changes) -> None:
        self.directory.lockdown = changes.lockdown
        for name in changes.removed:
            self._drop_phones(name, keep=set())
            self.directory.remove(name)
        for resident in changes.residents:
            self._put(resident)

    def _put(self, resident: Resident) -> None:
        self._drop_phones(resident.name, keep={phone.name for phone in resident.phones})
        self.directory.put(resident)
        self.scoring.put(resident)
        for phone in resident.phones:
            self.beacons.put(phone.name, phone.beacons)

    def receive(self, message: Message, now: Moment) -> list[Action]:
        """Raises BadMessage for whatever is dropped."""
        if self.scoring.take(message, now.steady):
            return []
        if locks := self._locks_of.get(message.topic):
            return self.handle([e for lock in locks for e in lock.decode(message, now)], now)
        return self.handle(self._reports.decode(message, now.wall) or (), now)

    def handle(self, events: Iterable[Event | Alert], now: Moment) -> list[Action]:
        actions: list[Action] = []
        for event in events:
            actions += [event] if isinstance(event, Alert) else self.gatekeeper.handle(event, now)
            if isinstance(event, ReceiverReport):
                self._spoken.add(event.receiver)
            elif isinstance(event, Sighting):
                self._spoken.add(event.receiver)
                self.beacon_heard[event.phone] = now.steady
                if self.gatekeeper.is_arriving(event):
                    self.scoring.note_near(event.phone, now.steady)
        return actions

    def set_connected(self, connected: bool, now: Moment) -> list[Action]:
        """Receivers that report through the broker are deaf to us while it is away."""
        for gate in self.gatekeeper.gates.values() if connected else ():
            gate.door.note_reachable_again()
        return self.assume_listening(self.config.receivers, connected, now)

    def assume_listening(self, names: Iterable[str], connected: bool, now: Moment) -> list[Action]:
        """An inner receiver must have spoken first: its silence would count as "not indoors"."""
        unproven = {gate.inside for gate in self.config.gates.values()} - self._spoken
        remote = (name for name in names if self.config.receivers[name].type != "bluetooth")
        reports = [ReceiverReport(name, connected) for name in remote if name not in unproven]
        return [action for report in reports for action in self.gatekeeper.handle(report, now)]

    def tick(self, now: Moment, most_phones: int | None = None) -> list[Action]:
        evidence = self.scoring.step(now.steady, most_phones)
        actions = self.handle(self._steps(evidence), now) + self.gatekeeper.weigh(evidence, now)
        return actions + self.gatekeeper.tick(now)

    def _steps(self, evidence: list[Evidence]) -> Iterator[StepsFelt]:
        for gate in self._watched:
            for phone in (e.phone for e in evidence):
                if (track := gate.presence.tracks.get(phone)) and track.arriving:
                    yield StepsFelt(gate.name, phone, self.scoring.steps(phone))

    def command(self, action: Action, now: Moment) -> Message | None:
        """What the action asks of a lock, if anything."""
        lock = self._locks.get(action.gate or "")
        match action:
            case Decision(outcome=Outcome.UNLOCKED) if lock:
                return lock.unlock(action)
            case Relock() if lock:
                return lock.relock(now)
            case PollLock() if lock:
                return lock.poll()
        return None

    def announcement(self, action: Action) -> Message | None:
        """What the action tells those who watch, if anything."""
        match action:
            case Decision():
                return payloads.verdict_message(action)
            case Alert():
                return payloads.alert_message(action)
        return None

    def _drop_phones(self, name: str, keep: set[str]) -> None:
        resident = self.directory.residents.get(name)
        for phone in resident.phones if resident else ():
            if phone.name not in keep and self.directory.phones.get(phone.name) is phone:
                self.scoring.forget(phone.name)
                self.beacons.remove(phone.name)
                self.beacon_heard.pop(phone.name, None)
                self.gatekeeper.walks.forget(phone.name)
