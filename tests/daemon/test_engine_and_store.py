"""The daemon's parts on a real store, where a process is not needed."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from gaitgate.core.actions import Relock
from gaitgate.core.events import LockLink, Moment, OpenRequest, ReceiverReport, Way
from gaitgate.daemon.chores import Chores
from gaitgate.daemon.dispatch import Dispatcher
from gaitgate.daemon.engine import Engine
from gaitgate.daemon.ledger import Ledger
from gaitgate.daemon.metrics import Metrics
from gaitgate.edges import clock
from gaitgate.edges.admin import log
from gaitgate.edges.locks.settings import MqttSettings, TasmotaSettings, Zigbee2MqttSettings
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.store.audit import Kind
from gaitgate.edges.store.store import DAY_S, Store
from gaitgate.errors import GaitgateError
from gaitgate.simulator.scenario import Scenario
from gaitgate.simulator.site import build_site


@pytest.fixture
def config(tmp_path):
    receivers = {name: {"type": "mqtt"} for name in ("front", "hall")}
    gates = {"front": {"outside": "front", "inside": "hall"}}
    return build_site(Scenario(receivers=receivers, gates=gates, expect=[]), tmp_path).config


def open_by_hand(engine):
    [decision] = engine.handle([OpenRequest("front", Way.ADMIN, "admin")], clock.now())
    return decision


def entries(config):
    with Store(config.store) as store:
        return list(log.everything(store, log.Query()))[::-1]


def test_an_inner_receiver_is_deaf_until_it_has_spoken(config):
    engine = Engine(config, "run")
    presence = engine.gatekeeper.gates["front"].presence
    engine.set_connected(True, clock.now())
    assert presence.deaf_receivers() == ["hall"]
    engine.handle([ReceiverReport("hall", True)], clock.now())
    for connected in (False, True):
        engine.set_connected(connected, clock.now())
        assert presence.listening == connected


def test_a_lock_that_replaces_a_dead_one_is_not_taken_for_dead(config):
    engine = Engine(config, "run")
    engine.handle([LockLink("front", online=False)], clock.now())
    engine.configure(config)
    assert open_by_hand(engine).outcome == "kept_shut"
    gate = config.gates["front"].model_copy(update={"lock": TasmotaSettings(topic="new")})
    engine.configure(config.model_copy(update={"gates": {"front": gate}}))
    assert open_by_hand(engine).outcome == "unlocked"


@pytest.mark.parametrize("change", [{"state_jammed": "STUCK"}, {"state_topic": "door/new"}])
def test_a_change_to_a_lock_that_is_open_does_not_lose_its_relock(config, change):
    def with_lock(**keys):
        lock = MqttSettings(**{"command_topic": "door/set", "state_topic": "door/state"} | keys)
        gate = config.gates["front"].model_copy(update={"lock": lock})
        return config.model_copy(update={"gates": {"front": gate}})

    engine = Engine(with_lock(), "run")
    at = open_by_hand(engine).at
    engine.receive(Message("door/state", b"UNLOCKED"), at)
    engine.configure(with_lock(**change))
    with pytest.raises(GaitgateError, match="yet to be shut"):
        engine.configure(with_lock(command_topic="another/set"))
    assert engine.tick(Moment(at.steady + 10, at.wall + 10)) == [Relock("front")]
    engine.configure(with_lock(command_topic="another/set"))


def test_after_a_reload_a_bridge_does_not_vouch_for_a_lock_that_is_offline(config):
    gate = config.gates["front"].model_copy(update={"lock": Zigbee2MqttSettings(name="door")})
    engine = Engine(config := config.model_copy(update={"gates": {"front": gate}}), "run")
    engine.receive(Message("zigbee2mqtt/door/availability", b'{"state":"offline"}'), clock.now())
    engine.configure(config)
    engine.receive(Message("zigbee2mqtt/bridge/state", b'{"state":"online"}'), clock.now())
    assert open_by_hand(engine).reason == "the lock is offline"


def test_after_an_admins_opening_no_walk_opens_behind_whoever_was_close(config):
    engine = Engine(config, "run")
    presence, now = engine.gatekeeper.gates["front"].presence, clock.now().steady
    close, far = presence.hear("front", "close", -50, now), presence.hear("front", "far", -95, now)
    open_by_hand(engine)
    assert close.opened_by_hand and not far.opened_by_hand


async def test_an_unlock_that_could_not_leave_is_corrected_in_the_log(config):
    engine, ledger = Engine(config, "run"), Ledger(config.store)
    lost_just_then = SimpleNamespace(connected=True, publish=lambda message: False)
    echo = SimpleNamespace(lag=lambda now: 0)
    decision = await Dispatcher(engine, lost_just_then, echo, ledger, Metrics()).admit(
        open_by_hand(engine)
    )
    await ledger.close()
    assert decision.outcome == "kept_shut"
    assert [entry.kind for entry in entries(config)] == ["unlocked", "kept_shut", "alert"]


async def test_a_clock_years_ahead_does_not_wipe_the_log(config, monkeypatch):
    now, ledger = time.time(), Ledger(config.store)
    with Store(config.store) as store:
        for days_ago in (30, 20, 10):
            store.audit.append(now - days_ago * DAY_S, Kind.ADMIN, str(days_ago))
    monkeypatch.setattr(time, "time", lambda: now + 1000 * DAY_S)
    await asyncio.wait_for(Chores(Engine(config, "run"), ledger).prune(), 20)
    await ledger.close()
    assert [entry.text for entry in entries(config)] == ["20", "10"]


def test_pruned_entries_leave_the_search_index_too(config):
    now = time.time()
    with Store(config.store) as store:
        store.audit.append(now - 100 * DAY_S, Kind.ADMIN, "zebra")
        store.audit.append(now, Kind.ADMIN, "recent")
        assert store.prune(now, within_s=60)
        index = b"".join(block for (block,) in store.db.rows("SELECT block FROM audit_words_data"))
        assert (b"zebra" in index, b"recent" in index) == (False, True)
