"""A gate's camera as a second witness. It can object to an unlock, and never cause one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaitgate.core.actions import Alert, AlertKind, Decision
from gaitgate.core.events import CameraReport, Moment, Way
from gaitgate.core.settings import WitnessRules

STARTING = "it has only just started"
SILENT_AFTER_S = 3.0
START_WITHIN_S = 20.0
LEAST_STEPS = 4
TOGETHER_S = 3.0  # a camera may lose sight of the last steps, and a phone sends them late
MOST_SLIP = 0.25  # of a step, between those seen and those felt
CROWD_FROM_S = 4.0  # before an unlock
ABREAST_S = 0.5  # two tracks that overlap for less may be one person, lost and found again
REMEMBER_S = 60.0


@dataclass(frozen=True, slots=True)
class Testimony:
    says: str
    agrees: bool = False
    relayed: bool = False  # if neither, it is in doubt
    walker: int | None = None


class Witness:
    def __init__(self, gate: str, rules: WitnessRules) -> None:
        self.gate, self.rules = gate, rules
        self.problem: str | None = STARTING
        self._silent_at: float | None = None
        self._unsure_at = -np.inf  # when it last may have missed someone's steps
        self._steps: dict[int, tuple[float, ...]] = {}  # by walker
        self._first_step: dict[int, float] = {}
        self._vouched_for: dict[int, str | None] = {}
        self._admissions: list[float] = []
        self._count_due: tuple[float, Decision] | None = None

    @property
    def state(self) -> str:
        return {None: "watching", STARTING: "starting"}.get(self.problem, "failed")

    @property
    def trouble(self) -> str | None:
        """What is wrong, and what the gate does about it."""
        if self.rules.on_failure == "ignore":
            return self.problem and f"{self.problem}; walks open the gate unseen"
        return self.problem and f"{self.problem}; only the second way opens the gate"

    def see(self, report: CameraReport, now: Moment) -> list[Alert]:
        if report.problem:
            return self._fail(report.problem, now)
        if now.steady - report.at >= SILENT_AFTER_S:
            return self._fail("its pictures come too late", now)
        if report.uncounted or self.problem:
            self._unsure_at = report.at
        self.problem, self._silent_at = None, report.at + SILENT_AFTER_S
        for walker, steps in report.walkers.items():
            self._steps[walker] = steps
            if len(steps) >= LEAST_STEPS:  # with fewer, it may be a shadow
                self._first_step.setdefault(walker, steps[0])
        for walker in [w for w, steps in self._steps.items() if report.at - steps[-1] > REMEMBER_S]:
            for known in (self._steps, self._first_step, self._vouched_for):
                known.pop(walker, None)
        return []

    def testify(self, phone: str, felt: Sequence[float]) -> Testimony:
        """Whether someone in view takes the steps that this phone feels."""
        if self.problem:
            ignored = self.rules.on_failure == "ignore"
            return Testimony(f"the camera is not watching: {self.problem}", agrees=ignored)
        if len(felt) < LEAST_STEPS:
            return Testimony("the phone's steps are too faint to compare with the camera's")
        present = {w: s for w, s in self._steps.items() if abs(s[-1] - felt[-1]) <= TOGETHER_S}
        free = {w: s for w, s in present.items() if self._vouched_for.get(w, phone) == phone}
        opinions = [self._compare(walker, steps, felt) for walker, steps in free.items()]
        if opinions:
            best = max(opinions, key=lambda opinion: (opinion.agrees, not opinion.relayed))
            if not best.relayed:
                return best
        # Remembered, since whoever it was may be standing still at the gate by now.
        if self._unsure_at >= felt[-1] - TOGETHER_S:
            return Testimony("the camera could not count everyone's steps")
        gone = {w: s for w, s in self._steps.items() if felt[0] < s[-1] < felt[-1] - TOGETHER_S}
        if any(not self._compare(walker, steps, felt).relayed for walker, steps in gone.items()):
            return Testimony("the camera lost sight of a walker too long before the gate")
        if len(free) < len(present):  # a companion may be hidden behind them
            return Testimony("the camera sees the steps only of someone already let in")
        return (
            opinions[0] if opinions else Testimony("the camera sees nobody walking", relayed=True)
        )

    def note_admission(self, decision: Decision, open_s: float, walker: int | None = None) -> None:
        self._admissions.append(decision.at.steady)
        if walker is not None:
            self._vouched_for[walker] = decision.phone
        # Whoever opens the gate by hand may be letting guests in.
        if decision.way is Way.WALK and not self._count_due:
            self._count_due = decision.at.steady + min(open_s, REMEMBER_S / 2), decision

    def tick(self, now: Moment) -> list[Alert]:
        if self._silent_at is None:
            self._silent_at = now.steady + START_WITHIN_S
        alerts = []
        if now.steady >= self._silent_at and self.state != "failed":
            alerts = self._fail("no pictures are coming", now)
        if self._count_due and now.steady >= self._count_due[0]:
            alerts += self._count_heads(self._count_due[1], now)
            self._count_due = None
        self._admissions = [at for at in self._admissions if now.steady - at < REMEMBER_S]
        return alerts

    def _compare(self, walker: int, steps: Sequence[float], felt: Sequence[float]) -> Testimony:
        seen = np.array(steps) - (self.rules.delay_s or 0)
        seen = seen[(seen >= felt[0]) & (seen <= felt[-1])]
        if len(seen) < LEAST_STEPS:
            return Testimony("the camera saw too few steps")
        # Where in the phone's own count of steps each seen step falls. In step, the lead is fixed.
        count = np.arange(len(seen))
        lead = np.interp(seen, felt, np.arange(len(felt))) - count
        gain = float(np.polyfit(count, lead, 1)[0])
        step_s = float(np.ptp(seen)) / count[-1]
        if abs(gain) * count[-1] > MOST_SLIP:
            rate = 60 / step_s
            says = f"the camera sees {rate:.0f} steps a minute, the phone {rate * (1 + gain):.0f}"
            return Testimony(says, relayed=True)
        late = (float(lead.mean()) + 0.5) % 1 - 0.5
        delay_s = late * step_s + (self.rules.delay_s or 0)
        if self.rules.delay_s is not None and abs(late) > MOST_SLIP:
            return Testimony("the steps seen fall between those the phone feels", relayed=True)
        return Testimony(
            f"the camera saw the same steps, delay {delay_s:.2f} s", True, False, walker
        )

    def _count_heads(self, decision: Decision, now: Moment) -> list[Alert]:
        since = decision.at.steady - CROWD_FROM_S
        spans = [
            (max(first, since), self._steps[walker][-1] - ABREAST_S)
            for walker, first in self._first_step.items()
        ]
        crowd = max((sum(a <= start <= b for a, b in spans) for start, _ in spans), default=0)
        admitted = sum(at >= since - TOGETHER_S for at in self._admissions)
        if crowd <= admitted:
            return []
        message = f"{crowd} people walked up to the gate, which opened for {admitted}"
        about = decision.resident, decision.phone, decision.id
        return [Alert(now, AlertKind.TAILGATING, message, self.gate, *about)]

    def _fail(self, problem: str, now: Moment) -> list[Alert]:
        known = self.state == "failed"
        self.problem = problem
        # Walkers are numbered afresh when the camera returns.
        self._steps, self._first_step, self._vouched_for = {}, {}, {}
        message = f"The camera has failed: {self.trouble}"
        return [] if known else [Alert(now, AlertKind.CAMERA_FAILED, message, self.gate)]
