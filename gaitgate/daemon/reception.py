"""The running daemon as the pages see it: who is at which gate, and the two ways to ask for one."""

from asyncio import shield
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gaitgate.core.actions import Action, Alert, AlertKind, Decision, Outcome
from gaitgate.core.events import OpenRequest, Way
from gaitgate.core.gatekeeper import Gate
from gaitgate.core.presence import HEARD_WITHIN_S, Track
from gaitgate.daemon.dispatch import Dispatcher
from gaitgate.daemon.engine import Engine
from gaitgate.edges import clock
from gaitgate.edges.admin.common import NotFound
from gaitgate.edges.admin.pairings import Holder
from gaitgate.edges.config import Config
from gaitgate.edges.mqtt.payloads import health_fields
from gaitgate.edges.web.context import Refusal
from gaitgate.edges.web.daemon import Admission, Standing
from gaitgate.edges.web.expiring import Expiring
from gaitgate.recognition.evidence import Template, Verdict
from gaitgate.recognition.scorers import Scorer

WALKED_UNTIL_S = 3.0  # before the phone was near: an older walk did not bring it here
OWN_UP_WITHIN_S = 120.0
APPROACHES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Arrival:
    """An unrecognised walk that brought a phone to a gate, as it was at that moment."""

    stay: object  # which changes once someone else may have brought the phone here
    walk: Template | None
    decisions: list[str]


class Reception:
    def __init__(self, engine: Engine, dispatcher: Dispatcher) -> None:
        self._engine = engine
        self._dispatcher = dispatcher
        self._refused = Expiring[Arrival](OWN_UP_WITHIN_S)
        dispatcher.watchers.append(self._watch)

    @property
    def config(self) -> Config:
        return self._engine.config

    @property
    def scorer(self) -> Scorer:
        return self._engine.scoring.scorer

    def on_action(self, call: Callable[[], None]) -> None:
        self._dispatcher.watchers.append(lambda action: call())

    def gates(self) -> list[dict[str, Any]]:
        return [
            {"name": name, **health_fields(gate), "approaching": self._approaching(gate)}
            for name, gate in self._engine.gatekeeper.gates.items()
        ]

    def _approaching(self, gate: Gate) -> list[dict[str, Any]]:
        now, walks, phones = (
            clock.now().steady,
            self._engine.gatekeeper.walks,
            self._engine.directory.phones,
        )
        coming = [
            (name, track)
            for name, track in gate.presence.tracks.items()
            if track.arriving and now - track.outside.at <= HEARD_WITHIN_S / 2 and name in phones
        ]
        coming.sort(key=lambda pair: -pair[1].outside.dbm)
        shown = []
        for name, track in sorted(coming[:APPROACHES_SHOWN], key=lambda pair: pair[0]):
            evidence = walks.fresh(name, now)
            shown.append(
                {
                    "resident": phones[name].resident,
                    "phone": name,
                    "at_gate": track.near_since is not None,
                    "verdict": evidence.verdict if evidence else Verdict.UNDECIDED,
                    "reason": evidence.reason if evidence else "no motion from the phone",
                    "trace": walks.trace(name) if evidence and evidence.walking else (),
                }
            )
        return shown

    def last_heard(self, phone: str) -> dict[str, float | None]:
        """In seconds ago."""
        now = clock.now().steady
        heard = {"beacon": self._engine.beacon_heard, "motion": self._engine.scoring.heard}
        return {what: now - at[phone] if phone in at else None for what, at in heard.items()}

    def standings(self, holder: Holder) -> list[Standing]:
        """At each gate for which the resident has a permission."""
        directory, wall = self._engine.directory, clock.now().wall
        resident = directory.residents.get(holder.resident)
        permitted = {permission.gate for permission in resident.permissions} if resident else set()
        standings = []
        for name, gate in self._engine.gatekeeper.gates.items():
            if name in permitted:
                heard = _close_by(gate, holder.phone) is not None
                why = directory.refusal(
                    holder.resident, holder.phone, name, wall, self.config.timezone
                )
                if not (why or heard or self._opens_unheard(gate)):
                    why = "the gate does not hear this phone"
                standings.append(Standing(name, why, heard, bool(self._arrival(gate, holder))))
        return standings

    async def open_by_hand(self, gate: str, actor: str) -> Decision:
        return await self._carry_out(self._request(self._gate(gate), Way.ADMIN, actor))

    async def open_second_way(
        self, gate: str, holder: Holder, *, my_walk: bool, unheard: bool
    ) -> Admission:
        """For a holder who has just proved who they are."""
        here = self._gate(gate)
        heard = _close_by(here, holder.phone) is not None
        if not (heard or (unheard and self._opens_unheard(here))):
            raise Refusal(409, f"the gate {gate} does not hear this phone")
        arrival = self._arrival(here, holder) if my_walk else None
        decision = self._request(here, Way.SECOND_WAY, holder.resident)
        # With the phone named, the store checks once more that it is not stolen or revoked.
        decision = replace(decision, phone=holder.phone)
        if decision.outcome is not Outcome.KEPT_SHUT:
            remark = "" if heard else ", with the phone not heard at the gate"
            decision = replace(decision, reason=decision.reason + remark, failures=0)
        decision = await self._carry_out(decision)
        if decision.outcome is not Outcome.KEPT_SHUT:
            self._refused.pop(holder)
        if arrival is None:
            return Admission(decision, [], None)
        return Admission(decision, arrival.decisions, arrival.walk)

    def report_guessing(self, holder: Holder) -> None:
        message = f"The PIN of {holder.resident}'s phone is locked after too many wrong tries"
        kind = AlertKind.SUSPENDED
        alert = Alert(clock.now(), kind, message, None, holder.resident, holder.phone)
        self._dispatcher.carry_out([alert])

    def _opens_unheard(self, gate: Gate) -> bool:
        return self.config.web.open_unheard or not gate.presence.listening

    def _gate(self, name: str) -> Gate:
        if name not in self._engine.gatekeeper.gates:
            raise NotFound(f"no gate is called {name[:60]!r}")
        return self._engine.gatekeeper.gates[name]

    def _request(self, gate: Gate, way: Way, by: str) -> Decision:
        [decision] = self._engine.handle([OpenRequest(gate.name, way, by)], clock.now())
        assert isinstance(decision, Decision)
        return decision

    async def _carry_out(self, decision: Decision) -> Decision:
        if decision.outcome is not Outcome.KEPT_SHUT:
            return await shield(self._dispatcher.admit(decision))
        self._dispatcher.carry_out([decision])
        return decision

    def _watch(self, action: Action) -> None:
        if not (isinstance(action, Decision) and action.way is Way.WALK):
            return
        holder = Holder(action.resident or "", action.phone or "")
        self._refused.pop(holder)
        gate = self._engine.gatekeeper.gates.get(action.gate)
        unrecognised = action.verdict is not Verdict.LEGITIMATE
        if gate and unrecognised and (arrival := self._walk_to(gate, holder.phone)):
            self._refused.put(holder, replace(arrival, decisions=[action.id]))

    def _arrival(self, gate: Gate, holder: Holder) -> Arrival | None:
        """The walk that a resident may own to: the phone has not left this gate since."""
        if holder.phone in gate.attempts:  # still waiting for its verdict
            return self._walk_to(gate, holder.phone)
        refused = self._refused.get(holder)
        return refused if refused and refused.stay == self._stay(gate, holder.phone) else None

    def _walk_to(self, gate: Gate, phone: str) -> Arrival | None:
        if (stay := self._stay(gate, phone)) is None:
            return None
        return Arrival(stay, self._engine.scoring.walk_template(phone), [])

    def _stay(self, gate: Gate, phone: str) -> object | None:
        """None unless a walk brought the phone to this gate. After a further walk or a silence,
        an owner's truthful "I did" would be taken for the thief's walk before it."""
        track, walked = _close_by(gate, phone), self._engine.gatekeeper.walks.last_walked(phone)
        if track is None or track.near_since is None or walked is None or walked.replayed:
            return None
        if walked.at < track.near_since - WALKED_UNTIL_S:
            return None
        return gate.name, track.near_since, track.silences, walked.walk


def _close_by(gate: Gate, phone: str) -> Track | None:
    track, now = gate.presence.tracks.get(phone), clock.now().steady
    if track is None or now - track.outside.at > HEARD_WITHIN_S:
        return None
    inside = now - track.inside.at <= HEARD_WITHIN_S and track.inside.dbm > track.outside.dbm
    near = track.outside.dbm >= gate.presence.rules.approach.leave_dbm
    return track if near and not inside else None
