"""Watches one lock and its door: did it open when told, only when told, and shut again?"""

from dataclasses import dataclass

from gaitgate.core.actions import Action, Alert, AlertKind, PollLock, Relock, UnlockConfirmed
from gaitgate.core.events import (
    DoorEvent,
    DoorReport,
    LockLink,
    LockReport,
    LockState,
    Moment,
    UnlockWithheld,
)
from gaitgate.core.settings import DoorRules

RELOCK_MARGIN_S = 1.0  # the controller's own timer goes first; ours is the backup
CROSSING_S = 2.0  # a report this soon after our command may have set out before it
LATE_CONFIRMATION_S = 30.0  # after we gave up; later still, an opening is someone else's


@dataclass(slots=True)
class Pulse:
    """Our latest unlock, until the lock is shut again."""

    decision: str
    sent: float
    opened: float | None = None
    found_open: bool = False
    polled: bool = False
    given_up: bool = False
    relocked: float | None = None
    relock_polled: bool = False
    earlier: Pulse | None = None  # which still needs its relock, should this one be withheld


class Door:
    def __init__(self, gate: str, rules: DoorRules) -> None:
        self.gate = gate
        self.rules = rules
        self.lock = LockState.UNKNOWN
        self.online: bool | None = None
        self.open: bool | None = None
        self._pulse: Pulse | None = None
        self._lock_changed = self._door_changed = float("-inf")
        self._reported: set[AlertKind] = set()  # once for each spell

    def still_open(self, now: Moment) -> bool:
        """Whether enough of our last pulse is left for one more person to pass."""
        return self._pulse is not None and now.steady - self._pulse.sent < self.rules.open_s / 2

    def pulse(self, decision: str, now: Moment) -> None:
        # A lock that is open already has no change to report.
        found_open = self.lock is LockState.UNLOCKED
        opened, earlier = now.steady if found_open else None, self._pulse
        self._pulse = Pulse(decision, now.steady, opened, found_open, earlier=earlier)
        if earlier:
            earlier.earlier = None

    @property
    def owes_relock(self) -> bool:
        return self._pulse is not None and self._pulse.relocked is None

    def forget_lock(self) -> None:
        """What was heard on other topics holds no longer. Any relock is still owed."""
        self.lock, self.online, self.open = LockState.UNKNOWN, None, None
        self._reported.clear()

    def note_reachable_again(self) -> None:
        if self._pulse:
            self._pulse.relocked = None  # the lock cannot have heard a relock meanwhile

    def handle(self, event: DoorEvent, now: Moment) -> list[Action]:
        match event:
            case LockReport():
                return self._on_lock(event, now)
            case DoorReport():
                return self._on_door(event, now)
            case LockLink():
                return self._on_link(event, now)
            case UnlockWithheld():
                if self._pulse and self._pulse.decision == event.decision:
                    self._pulse = self._pulse.earlier
                message = f"An unlock was decided but not sent: {event.reason}"
                kind = AlertKind.UNLOCK_WITHHELD
                return [Alert(now, kind, message, self.gate, decision=event.decision)]

    def tick(self, now: Moment) -> list[Action]:
        actions = self._follow_pulse(self._pulse, now) if self._pulse else []
        rules, pulse = self.rules, self._pulse
        if self.open:
            if now.steady - self._door_changed > rules.held_open_s:
                actions += self._once(AlertKind.HELD_OPEN, "The door is being held open", now)
        elif self.lock is LockState.UNLOCKED:
            if pulse is None:
                due = max(self._lock_changed, self._door_changed) + rules.held_open_s
            else:
                due = (pulse.relocked or now.steady) + 2 * rules.confirm_s
            if now.steady > due:
                actions += self._once(AlertKind.NOT_RELOCKED, "The lock has not shut again", now)
        return actions

    def _follow_pulse(self, pulse: Pulse, now: Moment) -> list[Action]:
        if pulse.opened is None:
            waited = now.steady - pulse.sent
            if waited > 2 * self.rules.confirm_s + self.rules.open_s + LATE_CONFIRMATION_S:
                self._pulse = None
                return []
            if not pulse.polled and waited > self.rules.confirm_s:
                pulse.polled = True
                return [PollLock(self.gate)]
            if not pulse.given_up and waited > 2 * self.rules.confirm_s:
                pulse.given_up = True
                kind, message = AlertKind.LOCK_UNCONFIRMED, "The lock never confirmed an unlock"
                return [Alert(now, kind, message, self.gate, decision=pulse.decision)]
            if not pulse.given_up:
                return []
        shut_at = max((pulse.opened or pulse.sent) + self.rules.open_s, self._door_changed)
        # A bolt thrown while the door stands open would keep it from closing.
        if pulse.relocked is None and not self.open and now.steady > shut_at + RELOCK_MARGIN_S:
            pulse.relocked, pulse.relock_polled = now.steady, False
            return [Relock(self.gate)]
        unanswered = pulse.relocked and now.steady - pulse.relocked > self.rules.confirm_s
        if unanswered and not pulse.relock_polled and self.lock is LockState.UNLOCKED:
            pulse.relock_polled = True
            return [PollLock(self.gate)]
        return []

    def _on_lock(self, report: LockReport, now: Moment) -> list[Action]:
        if report.state is self.lock:
            return []
        self.lock, self._lock_changed, pulse = report.state, now.steady, self._pulse
        if report.state is LockState.JAMMED:
            return [Alert(now, AlertKind.LOCK_JAMMED, "The lock is jammed", self.gate)]
        if report.state is LockState.LOCKED:
            self._reported.discard(AlertKind.NOT_RELOCKED)
            if pulse and pulse.earlier and pulse.earlier.opened is not None:
                pulse.earlier = None
            if pulse and pulse.found_open and now.steady - pulse.sent < CROSSING_S:
                # That was the end of the unlock before; ours is yet to come.
                pulse.opened, pulse.found_open = None, False
            elif pulse and pulse.opened is not None:
                self._pulse = None
        elif report.state is LockState.UNLOCKED and report.fresh:
            if pulse is None:
                return [self._without_us("The lock was opened, and not by gaitgate", now)]
            if pulse.opened is None:
                pulse.opened, pulse.relocked = now.steady, None
                return [UnlockConfirmed(now, self.gate, pulse.decision, now.steady - pulse.sent)]
        return []

    def _on_door(self, report: DoorReport, now: Moment) -> list[Action]:
        if report.open == self.open:
            return []
        self.open, self._door_changed = report.open, now.steady
        self._reported.discard(AlertKind.HELD_OPEN)
        if report.open and report.fresh and not self._pulse and self.lock is not LockState.UNLOCKED:
            return [self._without_us("The door was opened without an unlock", now)]
        return []

    def _on_link(self, link: LockLink, now: Moment) -> list[Action]:
        if link.online == self.online:
            return []
        self.online = link.online
        if not link.online:
            return [Alert(now, AlertKind.LOCK_OFFLINE, "The lock is offline", self.gate)]
        self.note_reachable_again()
        return []

    def _without_us(self, message: str, now: Moment) -> Alert:
        return Alert(now, AlertKind.OPENED_WITHOUT_US, message, self.gate)

    def _once(self, kind: AlertKind, message: str, now: Moment) -> list[Action]:
        if kind in self._reported:
            return []
        self._reported.add(kind)
        return [Alert(now, kind, message, self.gate)]
