"""The decisions. `_admit` is the only way to an unlock; `_judge` and `_on_request` call it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from itertools import count

from gaitgate.core.actions import Action, Alert, AlertKind, Decision, Outcome
from gaitgate.core.directory import Directory, Phone
from gaitgate.core.door import Door
from gaitgate.core.events import (
    CameraReport,
    Event,
    Moment,
    OpenRequest,
    ReceiverReport,
    Sighting,
    StepsFelt,
    Way,
)
from gaitgate.core.presence import Presence, Track
from gaitgate.core.settings import GateRules
from gaitgate.core.walks import Walks
from gaitgate.core.witness import Witness
from gaitgate.recognition.evidence import Evidence, Verdict
from gaitgate.recognition.scorers.calibration import SECONDS_TO_ADMIT

STOLEN_ALERT_EVERY_S = 60.0
SWEEP_EVERY_S = 10.0


@dataclass(slots=True)
class Attempt:
    """A phone at a gate, waiting for its verdict."""

    since: float
    evidence: Evidence | None = None  # the last that had a score, or else the last
    trace: tuple[tuple[float, float], ...] = ()
    doubt: str | None = None  # the camera's, about a walk that was otherwise good


@dataclass(slots=True)
class Gate:
    name: str
    presence: Presence
    door: Door
    witness: Witness | None = None
    attempts: dict[str, Attempt] = field(default_factory=dict)
    stolen_heard: dict[str, float] = field(default_factory=dict)


class Gatekeeper:
    def __init__(self, directory: Directory, run: str) -> None:
        """`run` begins every decision's id, and must differ from one start to the next."""
        self.directory = directory
        self.gates: dict[str, Gate] = {}
        self.walks = Walks()
        self._ids = (f"{run}-{number}" for number in count(1))
        self._listening: dict[str, bool] = {}
        self._swept = 0.0

    def configure(
        self, gates: Mapping[str, GateRules], failures_allowed: int, zone: tzinfo | None
    ) -> None:
        """Apply settings, at the start or later. Approaches and pulses in progress carry on."""
        self._failures_allowed, self._zone = failures_allowed, zone
        self._gates_of: dict[str, list[Gate]] = {}
        old, self.gates = self.gates, {}
        for name, rules in gates.items():
            gate = old.get(name) or Gate(name, Presence(rules), Door(name, rules.door))
            before = gate.presence.rules
            if (before.outside, before.inside) != (rules.outside, rules.inside):
                gate.presence = Presence(rules)
            gate.presence.rules, gate.door.rules = rules, rules.door
            if rules.camera != (gate.witness and gate.witness.rules):
                gate.witness = Witness(name, rules.camera) if rules.camera else None
            self.gates[name] = gate
            for receiver in filter(None, (rules.outside, rules.inside)):
                self._gates_of.setdefault(receiver, []).append(gate)

    def handle(self, event: Event, now: Moment) -> list[Action]:
        match event:
            case Evidence():
                return self.weigh([event], now)
            case Sighting():
                return list(self._on_sighting(event, now))
            case ReceiverReport():
                return list(self._on_receiver(event, now))
            case _ if event.gate not in self.gates:
                return []
            case OpenRequest():
                return [self._on_request(event, now)]
            case CameraReport():
                witness = self.gates[event.gate].witness
                return list(witness.see(event, now)) if witness else []
            case StepsFelt():
                if track := self.gates[event.gate].presence.tracks.get(event.phone):
                    track.steps = event.steps
                return []
            case _:
                gate = self.gates[event.gate]
                actions = gate.door.handle(event, now)
                if any(_is_opening_by_hand(action) for action in actions):
                    gate.presence.note_opening_by_hand()
                return actions

    def weigh(self, evidence: list[Evidence], now: Moment) -> list[Action]:
        """Takes the evidence on many phones at once, since few of them are waiting at a gate."""
        actions: list[Action] = []
        waiting = {phone for gate in self.gates.values() for phone in gate.attempts}
        for latest in evidence:
            self.walks.add(latest)
            for gate in self.gates.values() if latest.phone in waiting else ():
                if latest.phone in gate.attempts:
                    actions += self._review(gate, latest.phone, now)
        return actions

    def tick(self, now: Moment) -> list[Action]:
        actions: list[Action] = []
        sweep = now.steady - self._swept >= SWEEP_EVERY_S
        for gate in self.gates.values():
            actions += gate.door.tick(now)
            actions += gate.witness.tick(now) if gate.witness else []
            for phone in list(gate.attempts):
                actions += self._review(gate, phone, now)
            if sweep:
                gate.presence.forget_absent(now.steady)
                self._swept = now.steady
                # A gate added since the start has missed its receivers' reports.
                for receiver in gate.presence.deaf_receivers():
                    if self._listening.get(receiver):
                        gate.presence.set_listening(receiver, True, now.steady)
        return actions

    def is_arriving(self, sighting: Sighting) -> bool:
        """Whether the phone may soon need a verdict at one of this receiver's gates."""
        gates = self._gates_of.get(sighting.receiver, ())
        tracks = (gate.presence.tracks.get(sighting.phone) for gate in gates)
        return any(track and track.arriving for track in tracks)

    def _judge(self, gate: Gate, track: Track, phone: Phone, now: Moment) -> list[Action]:
        """The end of an attempt by a phone that is at the gate now; nothing while in doubt."""
        evidence = self.walks.fresh(phone.name, now.steady)
        if evidence is None or (evidence.verdict is Verdict.UNDECIDED and not evidence.replayed):
            return []
        decision = self._conclude(gate, phone, evidence, now)
        if evidence.replayed or evidence.verdict is not Verdict.LEGITIMATE:
            kind = AlertKind.REPLAY if evidence.replayed else AlertKind.INTRUDER
            message = f"Someone is at the gate with {phone.resident}'s phone: {evidence.reason}"
            return self._fail(decision, phone, _alert(decision, kind, message))
        if refusal := self._refusal(gate, track, phone, now):
            return [replace(decision, reason=refusal)]
        walker = None
        if gate.witness:
            seen = gate.witness.testify(phone.name, track.steps)
            if not seen.agrees:
                return self._withhold(
                    gate, phone, replace(decision, reason=seen.says), seen.relayed
                )
            decision, walker = (
                replace(decision, reason=f"{decision.reason}; {seen.says}"),
                seen.walker,
            )
        decision = self._admit(gate, decision, walker)
        if decision.outcome is not Outcome.KEPT_SHUT and phone.failures:
            phone.failures = 0
            decision = replace(decision, failures=0)
        return [decision]

    def _withhold(self, gate: Gate, phone: Phone, shut: Decision, relayed: bool) -> list[Action]:
        """The camera does not bear a good walk out. In doubt, the attempt goes on waiting."""
        if relayed:
            message = f"{phone.resident}'s phone may be relayed from elsewhere: {shut.reason}"
            return self._fail(shut, phone, _alert(shut, AlertKind.RELAY, message))
        gate.attempts[phone.name].doubt = shut.reason
        return [shut] if gate.witness and gate.witness.problem else []

    def _refusal(self, gate: Gate, track: Track, phone: Phone, now: Moment) -> str | None:
        """Why even the owner's walk does not open this gate now."""
        if why := self.directory.refusal(
            phone.resident, phone.name, gate.name, now.wall, self._zone
        ):
            return why
        if phone.failures >= self._failures_allowed:
            return f"hands-free entry is suspended after {phone.failures} failed approaches"
        if track.opened_by_hand:
            return "the gate was opened by hand meanwhile"
        if not gate.presence.listening:
            return "a receiver is deaf, so the direction is unknown"
        return None

    def _on_request(self, request: OpenRequest, now: Moment) -> Decision:
        gate = self.gates[request.gate]
        decision = Decision(next(self._ids), now, gate.name, request.way, Outcome.KEPT_SHUT, "")
        if request.way is Way.ADMIN:
            decision = replace(decision, admin=request.by, reason="opened by hand")
            decision = self._admit(gate, decision)
            if decision.outcome is not Outcome.KEPT_SHUT:
                gate.presence.note_opening_by_hand()
            return decision
        decision = replace(decision, resident=request.by, reason="confirmed the second way")
        if why := self.directory.refusal(request.by, None, gate.name, now.wall, self._zone):
            return replace(decision, reason=why)
        for phone in self.directory.residents[request.by].phones:
            if not phone.stolen and (track := gate.presence.tracks.get(phone.name)):
                track.arriving = False  # or their walk could open it again behind them
                gate.attempts.pop(phone.name, None)
        return self._admit(gate, decision)

    def _admit(self, gate: Gate, decision: Decision, walker: int | None = None) -> Decision:
        if gate.door.online is False:
            return replace(decision, reason="the lock is offline")
        if gate.witness:
            gate.witness.note_admission(decision, gate.door.rules.open_s, walker)
        if gate.door.still_open(decision.at):
            return replace(decision, outcome=Outcome.ALREADY_OPEN)
        gate.door.pulse(decision.id, decision.at)
        return replace(decision, outcome=Outcome.UNLOCKED)

    def _on_sighting(self, sighting: Sighting, now: Moment) -> Iterator[Action]:
        if (phone := self.directory.phones.get(sighting.phone)) is None:
            return
        self._listening[sighting.receiver] = True
        for gate in self._gates_of.get(sighting.receiver, ()):
            rssi = sighting.rssi + phone.rssi_offset
            track = gate.presence.hear(sighting.receiver, phone.name, rssi, now.steady)
            last_alert = gate.stolen_heard.get(phone.name, float("-inf"))
            if phone.stolen and now.steady - last_alert >= STOLEN_ALERT_EVERY_S:
                gate.stolen_heard[phone.name] = now.steady
                kind, message = AlertKind.STOLEN_PHONE, f"{phone.resident}'s stolen phone is near"
                yield Alert(now, kind, message, gate.name, phone.resident, phone.name)
            track.note_motion(self.walks.fresh(phone.name, now.steady))
            if gate.presence.at_gate(track, now.steady):
                gate.attempts.setdefault(phone.name, Attempt(now.steady))
            if phone.name in gate.attempts:
                yield from self._review(gate, phone.name, now)

    def _on_receiver(self, report: ReceiverReport, now: Moment) -> Iterator[Action]:
        newly_deaf = not report.listening and self._listening.get(report.receiver, True)
        self._listening[report.receiver] = report.listening
        for gate in self._gates_of.get(report.receiver, ()):
            gate.presence.set_listening(report.receiver, report.listening, now.steady)
            if newly_deaf:
                message = f"The receiver {report.receiver} cannot be heard from"
                yield Alert(now, AlertKind.RECEIVER_DEAF, message, gate.name)

    def _review(self, gate: Gate, name: str, now: Moment) -> list[Action]:
        """Judge a waiting attempt, give up on it, or leave it waiting."""
        phone, track = self.directory.phones.get(name), gate.presence.tracks.get(name)
        attempt = gate.attempts[name]
        if phone is None or track is None:
            del gate.attempts[name]
            return []
        if evidence := self.walks.fresh(name, now.steady):
            if evidence.walking and evidence.score is not None:
                attempt.evidence, attempt.trace = evidence, self.walks.trace(name)
            elif not attempt.trace:
                attempt.evidence = evidence
        waited = now.steady - attempt.since
        if track.on_foot is False and not gate.presence.rules.inside:
            reason = "the phone was not walking when it was first heard, so it may be indoors"
            shut = self._conclude(gate, phone, None, now)
            actions: list[Action] = [replace(shut, verdict=Verdict.UNDECIDED, reason=reason)]
        elif track.near_since is None or waited > gate.presence.rules.approach.patience_s:
            actions = self._give_up(gate, track, phone, now)
        elif gate.presence.at_gate(track, now.steady):
            actions = self._judge(gate, track, phone, now)
        else:
            return []
        if actions:
            # One attempt for each arrival: whoever was refused may be inside by now, with a key.
            track.arriving = False
            del gate.attempts[name]
        return actions

    def _give_up(self, gate: Gate, track: Track, phone: Phone, now: Moment) -> list[Action]:
        attempt = gate.attempts[phone.name]
        evidence = attempt.evidence
        if evidence is None:
            reason = "no fresh motion came from the phone"
        elif evidence.verdict is Verdict.UNDECIDED:
            reason = evidence.reason
        else:
            reason = "the phone had moved on before there was a verdict"
        refusal = self._refusal(gate, track, phone, now)
        decision = self._conclude(gate, phone, evidence, now)
        decision = replace(
            decision, verdict=Verdict.UNDECIDED, reason=refusal or attempt.doubt or reason
        )
        # Only a walk long enough to have passed is a try: a silent phone is nobody's fault.
        weighed = any(seconds >= SECONDS_TO_ADMIT for seconds, _ in attempt.trace)
        tried = evidence and weighed and evidence.verdict is not Verdict.LEGITIMATE
        return self._fail(decision, phone) if tried and not refusal else [decision]

    def _fail(self, decision: Decision, phone: Phone, *alerts: Alert) -> list[Action]:
        phone.failures += 1
        actions: list[Action] = [replace(decision, failures=phone.failures), *alerts]
        if phone.failures == self._failures_allowed:
            message = (
                f"Hands-free entry is suspended for {phone.resident}'s phone "
                f"after {phone.failures} failed approaches"
            )
            actions.append(_alert(decision, AlertKind.SUSPENDED, message))
        return actions

    def _conclude(
        self, gate: Gate, phone: Phone, evidence: Evidence | None, now: Moment
    ) -> Decision:
        """A decision to keep the gate shut, for the reason that the evidence gives."""
        return Decision(
            id=next(self._ids),
            at=now,
            gate=gate.name,
            way=Way.WALK,
            outcome=Outcome.KEPT_SHUT,
            reason=evidence.reason if evidence else "",
            resident=phone.resident,
            phone=phone.name,
            verdict=evidence.verdict if evidence else None,
            score=evidence.score if evidence else None,
            trace=gate.attempts[phone.name].trace,
        )


def _alert(decision: Decision, kind: AlertKind, message: str) -> Alert:
    return Alert(
        decision.at, kind, message, decision.gate, decision.resident, decision.phone, decision.id
    )


def _is_opening_by_hand(action: Action) -> bool:
    return isinstance(action, Alert) and action.kind is AlertKind.OPENED_WITHOUT_US
