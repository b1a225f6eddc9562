"""Which walks a resident may own to, with real walks in virtual time."""

import asyncio
import time
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import premises
import pytest
from premises import OWNER, scenario

from gaitgate.core.actions import Alert, AlertKind, Outcome
from gaitgate.core.events import Moment, Sighting
from gaitgate.daemon.reception import Reception
from gaitgate.edges import clock
from gaitgate.edges.admin import log, templates
from gaitgate.edges.admin.confirmations import settle
from gaitgate.edges.admin.pairings import Holder
from gaitgate.edges.store.store import Store
from gaitgate.simulator.site import build_site
from gaitgate.simulator.virtual import VirtualRun
from gaitgate.simulator.world import World

HOLDER = Holder(OWNER, OWNER)
walk = partial(premises.walk, at=11)  # once the receivers have settled


@pytest.fixture
def confirm(tmp_path, monkeypatch):
    """Plays the walks, and confirms at the front. Gives whether it learnt, and the open alerts."""

    async def confirm(walks, my_walk=True, then=lambda run: None, **parts):
        gates = {"front": {"outside": "porch"}, "back": {"outside": "yard"}}
        story = scenario(walks=walks, gates=gates, **parts)
        site = build_site(story, tmp_path)
        dispatcher = SimpleNamespace(watchers=[], admit=lambda made: asyncio.sleep(0, made))
        with Store(site.config.store) as store:

            def watch(action):
                dispatcher.watchers[0](action)
                if isinstance(action, Alert):
                    store.record_alert(action)

            run = VirtualRun(site, time.time(), watch)
            monkeypatch.setattr(clock, "now", lambda: run._now)
            reception = Reception(run.engine, dispatcher)
            run.play(World(story, site))
            then(run)
            admitted = await reception.open_second_way(
                "front", HOLDER, my_walk=my_walk, unheard=True
            )
            assert admitted.decision.outcome is not Outcome.KEPT_SHUT
            learnt = settle(store, HOLDER, admitted.explains, admitted.walk)
            assert [t.source for t in templates.list_templates(store)].count("confirmed") == learnt
            return learnt, [info.alert.detail["alert"] for info in log.list_alerts(store)]

    return confirm


async def test_the_walk_that_has_just_been_refused_is_learnt(confirm):
    assert await confirm([walk("b-later", stay_s=30)]) == (True, [])


async def test_a_walk_that_still_waits_for_its_verdict_is_learnt(confirm):
    not_enrolled = {OWNER: {}}  # as after a change of model
    assert await confirm([walk("b-later")], residents=not_enrolled) == (True, [])


async def test_not_unless_the_resident_says_it_was_theirs(confirm):
    assert await confirm([walk("b-later")], my_walk=False) == (False, [AlertKind.INTRUDER])


async def test_not_once_the_phone_has_left_the_gate(confirm):
    assert await confirm([walk("b-later")], until=45) == (False, [AlertKind.INTRUDER])


def heard_after_a_silence(run):
    run._now = Moment(run._now.steady + 12, run._now.wall + 12)
    run.engine.handle([Sighting("porch", OWNER, -50)], run._now)


def carried_a_little_further(run):
    last = run.engine.gatekeeper.walks.last_walked(OWNER)
    run.engine.handle([replace(last, walk=last.walk + 1)], run._now)


@pytest.mark.parametrize("then", [heard_after_a_silence, carried_a_little_further])
async def test_not_once_the_owner_may_have_brought_the_phone_back(confirm, then):
    assert await confirm([walk("b-later", stay_s=30)], then=then) == (False, [AlertKind.INTRUDER])


@pytest.mark.parametrize("stay_s", [4, 30], ids=["waiting", "given up"])
async def test_not_a_thiefs_walk_from_before_this_approach(confirm, stay_s):
    wheeled_back = walk("a-sitting", at=100, stay_s=stay_s)
    assert await confirm([walk("b-later"), wheeled_back]) == (False, [AlertKind.INTRUDER])


async def test_not_a_walk_to_another_gate(confirm):
    assert await confirm([walk("b-later", toward="back")]) == (False, [AlertKind.INTRUDER])


async def test_not_a_replay(confirm):
    assert await confirm([walk("a-later"), walk("a-later", at=100)]) == (False, [AlertKind.REPLAY])


async def test_earlier_intruders_stay_open_while_the_suspension_is_resolved(confirm):
    walks = [walk("b-later", at=11 + 90 * n, skip_s=15 * n) for n in range(3)]
    assert await confirm(walks) == (True, [AlertKind.INTRUDER] * 2)
