"""The core under arbitrary events, clock jumps and restarts, watched by an independent judge."""

import random
from collections import Counter
from datetime import UTC, datetime

from gaitgate.core.actions import Decision, Outcome
from gaitgate.core.events import (
    DoorReport,
    LockLink,
    LockReport,
    LockState,
    Moment,
    ReceiverReport,
    Sighting,
)
from gaitgate.daemon.engine import Engine
from gaitgate.edges.admin import log, permissions, phones, residents
from gaitgate.edges.store.store import Store
from gaitgate.recognition.evidence import Evidence, Verdict
from gaitgate.simulator.scenario import Scenario
from gaitgate.simulator.site import build_site

ABSENT_S, ENTER, LEAVE = 20, -64, -74
PHONES, GATES = ("always", "daytime", "nowhere"), ("front", "back")
BUILDING = Scenario.model_validate(
    {
        "receivers": {name: {"type": "mqtt"} for name in (*GATES, "hall")},
        "gates": {
            "front": {"outside": "front", "inside": "hall", "approach": {"absent_s": ABSENT_S}},
            "back": {"outside": "back", "approach": {"absent_s": ABSENT_S}},
        },
        "residents": {
            "always": {},
            "daytime": {"hours": dict.fromkeys(GATES, "mon-sun 08:00-18:00")},
            "nowhere": {"gates": []},
        },
        "expect": [],
    }
)


class Judge:
    """Remembers what really happened, in the plainest way, and checks each admission."""

    def __init__(self):
        self.barred = set()
        self.restart()

    def restart(self):
        self.evidence, self.visits = {}, {}

    def note(self, event, now):
        if isinstance(event, Evidence):
            self.evidence[event.phone] = event
        elif isinstance(event, Sighting):
            gate = event.receiver.replace("hall", "front")
            visit = self.visits.get((gate, event.phone))
            if visit is None or now.steady - visit["last"] >= ABSENT_S:
                visit = self.visits[gate, event.phone] = {"outside": [], "admitted": False}
            visit["last"] = now.steady
            if event.receiver == gate:
                visit["outside"].append((now.steady, event.rssi))

    def check(self, decision, now):
        evidence = self.evidence[decision.phone]
        assert evidence.verdict is Verdict.LEGITIMATE
        assert not evidence.replayed
        assert abs(now.steady - evidence.at) <= 3
        visit = self.visits[decision.gate, decision.phone]
        at, rssi = visit["outside"][-1]
        assert rssi >= ENTER
        assert now.steady - at <= 2.5
        assert any(rssi < LEAVE for _, rssi in visit["outside"])
        assert not visit["admitted"]
        visit["admitted"] = True
        assert not self.barred & {"lockdown", ("revoked", decision.phone)}
        assert ("stolen", decision.phone) not in self.barred
        daytime = 8 <= datetime.fromtimestamp(now.wall, UTC).hour < 18
        assert decision.phone == "always" or (decision.phone == "daytime" and daytime)


def something_happens(dice, now, levels):
    phone, gate = dice.choice(PHONES), dice.choice(GATES)
    kind = dice.choices(["sighting", "evidence", "receiver", "lock"], [70, 28, 0.3, 1])[0]
    if kind == "sighting":
        receiver = dice.choices([*GATES, "hall"], [10, 10, 1])[0]
        # Levels persist for a while, or no phone would ever linger.
        if dice.random() < 0.07:
            levels[phone, receiver] = dice.choice([-90, -70, -50, -50])
        return Sighting(receiver, phone, levels.get((phone, receiver), -90) + dice.gauss(0, 3))
    if kind == "evidence":
        verdict = dice.choices(list(Verdict), [20, 1, 5])[0]
        at = now.steady - dice.choice([0, 0, 0, 1, 5, 60, -60])
        return Evidence(phone, at, 0, True, verdict, "", 1.0, 10, dice.random() < 0.03)
    if kind == "receiver":
        return ReceiverReport(dice.choice([*GATES, "hall"]), dice.random() < 0.7)
    return dice.choice(
        [
            LockReport(gate, dice.choice(list(LockState)), dice.random() < 0.5),
            LockLink(gate, dice.random() < 0.8),
            DoorReport(gate, dice.random() < 0.3),
        ]
    )


def admin_acts(dice, store, config, judge):
    phone, on = dice.choice(PHONES), dice.random() < 0.25
    what = dice.choice(["lockdown", ("revoked", phone), ("stolen", phone), "clear", "clear"])
    match what:
        case "lockdown":
            residents.set_lockdown(store, "test", on)
        case ("revoked", _):
            residents.set_resident_revoked(store, "test", phone, on)
        case ("stolen", _):
            phones.set_stolen(store, "test", phone, on)
        case _:
            phones.clear_failures(store, "test", phone)
            permissions.permit(store, "test", config, "always", "front", "")
    (judge.barred.add if on else judge.barred.discard)(what)


def test_no_unlock_without_verdict_approach_and_permission_and_each_is_audited(tmp_path):
    config = build_site(BUILDING, tmp_path).config
    dice, judge, levels, unlocks, seen = random.Random(5), Judge(), {}, [], Counter()
    now, engine, revision = Moment(1000.0, 1.8e9), None, 0
    with Store(config.store) as store, store.db.writing():
        for step in range(120_000):
            luck = dice.random()
            if engine is None or luck < 0.0002:
                engine, revision = Engine(config, run=str(step)), 0
                engine.set_connected(True, now)
                judge.restart()
            elif luck < 0.002:
                now = now._replace(wall=dice.choice([0, 1.8e9, 1.9e9]) + dice.uniform(0, 1e6))
            elif luck < 0.008:
                admin_acts(dice, store, config, judge)
            # Late at times, as in the daemon, where the store has the last word.
            if revision == 0 or dice.random() < 0.02:
                changes = store.changes(revision)
                engine.apply(changes)
                revision = changes.revision
            passed = dice.uniform(10, 50) if dice.random() < 0.004 else dice.expovariate(12)
            now = Moment(now.steady + passed, now.wall + passed)
            event = something_happens(dice, now, levels)
            judge.note(event, now)
            for action in engine.handle([event], now) + engine.gatekeeper.tick(now):
                if isinstance(action, Decision):
                    decision = store.record_decision(action, UTC)
                    seen[decision.outcome] += 1
                    if decision.outcome is not Outcome.KEPT_SHUT:
                        judge.check(decision, now)
                    if engine.command(decision, now):
                        unlocks.append(decision.id)
        audited = log.everything(store, log.Query(kind="unlocked"))
        assert sorted(entry.detail["decision"] for entry in audited) == sorted(unlocks)
    assert len(set(unlocks)) == len(unlocks) == seen[Outcome.UNLOCKED] > 25
    assert seen[Outcome.KEPT_SHUT] > 25
