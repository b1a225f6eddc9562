"""Payloads spelled as each maker's documentation gives them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lock_support import LOCKS, at, grant, pair

from gaitgate.core.events import DoorReport, LockLink, LockReport, LockState
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import BadMessage

LOCKED, UNLOCKED, JAMMED, UNKNOWN = ([LockReport("front", state)] for state in LockState)
ONLINE, OFFLINE = [LockLink("front", True)], [LockLink("front", False)]
OPEN, CLOSED = [DoorReport("front", True)], [DoorReport("front", False)]
NOTIFY = '{"src":"plus1","dst":"plus1/events","method":"NotifyStatus","params":{"ts":1.5,%s}}'
Z2M = "zigbee2mqtt/Front door"


@pytest.mark.parametrize(
    ("kind", "topic", "payload", "meaning"),
    [
        ("generic", "gaitgate/lock/front/state", "unlocked\n", UNLOCKED),
        ("generic", "gaitgate/lock/front/door", "open", OPEN),
        ("mqtt", "door", "JAMMED", JAMMED),
        ("mqtt", "door", "UNLOCKING", []),
        ("mqtt", "door", "", []),
        ("esphome", "porch/lock/bolt/state", "LOCKED", LOCKED),
        ("esphome", "porch/lock/bolt/state", "LOCKING", []),
        ("esphome", "porch/lock/bolt/state", "UNKNOWN", UNKNOWN),
        ("esphome", "porch/status", "offline", OFFLINE),
        ("esphome-switch", "porch/switch/strike/state", "ON", UNLOCKED),
        ("zigbee2mqtt", Z2M, '{"state":"UNLOCK","lock_state":"not_fully_locked"}', JAMMED),
        ("zigbee2mqtt", Z2M, '{"battery":80,"state":"UNLOCK","lock_state":null}', []),
        ("zigbee2mqtt", "zigbee2mqtt/bridge/state", '{"state":"online"}', ONLINE),
        ("zigbee2mqtt", f"{Z2M}/availability", "offline", OFFLINE),
        ("nuki", "nuki/2BB28570/state", "1", LOCKED),
        ("nuki", "nuki/2BB28570/state", "2", []),
        ("nuki", "nuki/2BB28570/state", "5", UNLOCKED),
        ("nuki", "nuki/2BB28570/state", "254", JAMMED),
        ("nuki", "nuki/2BB28570/doorsensorState", "2", CLOSED),
        ("nuki", "nuki/2BB28570/doorsensorState", "3", OPEN),
        ("nuki", "nuki/2BB28570/doorsensorState", "1", []),
        ("nuki", "nuki/2BB28570/connected", "false", OFFLINE),
        ("shelly-gen1", "shellies/shelly1-A1/relay/0", "on", UNLOCKED),
        ("shelly-gen1", "shellies/shelly1-A1/online", "true", ONLINE),
        ("shelly-gen2", "plus1/status/switch:0", '{"id":0,"output":false}', LOCKED),
        ("shelly-gen2", "plus1/events/rpc", NOTIFY % '"switch:0":{"output":true}', UNLOCKED),
        ("shelly-gen2", "plus1/events/rpc", NOTIFY % '"switch:0":{"apower":0}', []),
        ("shelly-gen2", "plus1/events/rpc", NOTIFY % '"switch:1":{"output":true}', []),
        ("shelly-gen2", "gaitgate/lock/front/rpc", '{"id":1,"result":{"was_on":true}}', []),
        ("shelly-gen2", "gaitgate/lock/front/rpc", '{"id":1,"error":{"code":-105}}', []),
        ("tasmota", "stat/porch/POWER", "ON", UNLOCKED),
        ("tasmota", "stat/porch/RESULT", '{"POWER1":"OFF"}', LOCKED),
        ("tasmota", "stat/porch/RESULT", '{"POWER2":"ON"}', []),
        ("tasmota", "stat/porch/RESULT", '{"PulseTime1":{"Set":50,"Remaining":0}}', []),
        ("tasmota", "tele/porch/LWT", "Offline", OFFLINE),
    ],
)
def test_reports_are_understood(kind, topic, payload, meaning, tmp_path):
    lock, _ = pair(kind, tmp_path)
    lock.poll()
    assert topic in lock.subscriptions()
    assert lock.decode(Message(topic, payload.encode()), at(0)) == meaning


@pytest.mark.parametrize(
    ("kind", "topic", "unlock", "relock"),
    [
        ("mqtt", "door/set", b"UNLOCK", b"LOCK"),
        ("esphome", "porch/lock/bolt/command", b"UNLOCK", b"LOCK"),
        ("esphome-switch", "porch/switch/strike/command", b"ON", b"OFF"),
        ("zigbee2mqtt", f"{Z2M}/set", b'{"state":"UNLOCK"}', b'{"state":"LOCK"}'),
        ("nuki", "nuki/2BB28570/lockAction", b"1", b"2"),
        ("shelly-gen1", "shellies/shelly1-A1/relay/0/command", b"on", b"off"),
        ("tasmota", "cmnd/porch/POWER", b"ON", b"OFF"),
    ],
)
def test_commands_are_the_makers_own(kind, topic, unlock, relock, tmp_path):
    lock, _ = pair(kind, tmp_path)
    assert lock.unlock(grant()) == Message(topic, unlock)
    assert lock.relock(at(0)) == Message(topic, relock)


def test_a_shelly_gets_a_timer_with_the_unlock_but_never_with_the_relock(tmp_path):
    lock, _ = pair("shelly-gen2", tmp_path)
    unlock, relock = (json.loads(m.payload) for m in (lock.unlock(grant()), lock.relock(at(0))))
    assert unlock["params"] == {"id": 0, "on": True, "toggle_after": 5}
    assert relock["params"] == {"id": 0, "on": False}


@pytest.mark.parametrize("kind", LOCKS)
def test_no_command_is_retained_or_queued(kind, tmp_path):
    lock, _ = pair(kind, tmp_path)
    commands = filter(None, (lock.unlock(grant()), lock.relock(at(0)), lock.poll()))
    assert {(command.retain, command.qos) for command in commands} == {(False, 0)}


@pytest.mark.parametrize("kind", LOCKS)
def test_a_retained_state_confirms_nothing(kind, tmp_path):
    lock, device = pair(kind, tmp_path)
    said = device.receive(lock.unlock(grant()), at(0))
    reports = [r for message in said for r in lock.decode(message._replace(retain=True), at(0))]
    assert set(reports) == {LockReport("front", LockState.UNLOCKED, fresh=False)}


@pytest.mark.parametrize(("choice", "swings_open"), [({}, False), ({"unlatch": True}, True)])
def test_a_nuki_pulls_its_latch_only_by_explicit_choice(choice, swings_open, tmp_path):
    lock, device = pair("nuki", tmp_path, **choice)
    device.receive(lock.unlock(grant()), at(0))
    assert (device.locked, device.door_open) == (False, swings_open)


def is_fresh(lock, state, seconds):
    (report,) = lock.decode(Message(Z2M, b'{"lock_state":"%s"}' % state), at(seconds))
    return report.fresh


def test_zigbee2mqtt_s_cache_is_not_news(tmp_path):
    lock, _ = pair("zigbee2mqtt", tmp_path)
    assert not is_fresh(lock, b"unlocked", 0)  # sent along with a battery report
    lock.unlock(grant(1))
    assert not is_fresh(lock, b"unlocked", 2)
    assert is_fresh(lock, b"locked", 3)
    lock.decode(Message("zigbee2mqtt/bridge/state", b'{"state":"online"}'), at(4))
    lock.poll()
    assert not is_fresh(lock, b"unlocked", 5)  # as the bridge last saved it
    assert is_fresh(lock, b"unlocked", 6)  # the answer to the poll


def test_zigbee2mqtt_confirms_the_first_unlock_after_we_start(tmp_path):
    lock, _ = pair("zigbee2mqtt", tmp_path)
    lock.decode(Message("zigbee2mqtt/bridge/state", b'{"state":"online"}', retain=True), at(0))
    lock.unlock(grant(1))
    assert is_fresh(lock, b"unlocked", 2)


def test_a_live_bridge_does_not_hide_a_dead_lock(tmp_path):
    lock, _ = pair("zigbee2mqtt", tmp_path)
    lock.decode(Message(f"{Z2M}/availability", b'{"state":"offline"}'), at(0))
    assert lock.decode(Message("zigbee2mqtt/bridge/state", b"online"), at(1)) == OFFLINE


def test_a_door_sensor_may_share_the_locks_topic(tmp_path):
    sensor = {"topic": "stat/porch/RESULT", "field": "Switch1.Action"}
    lock, _ = pair("tasmota", tmp_path, door_sensor=sensor)
    both = Message("stat/porch/RESULT", b'{"POWER":"ON","Switch1":{"Action":"ON"}}')
    assert lock.decode(both, at(0)) == UNLOCKED + OPEN
    assert lock.decode(both, at(1)) == [*UNLOCKED, DoorReport("front", True, fresh=False)]


@pytest.mark.parametrize(
    ("payload", "fault"),
    [
        (b"\xff\xfe", "malformed"),
        (b'{"lock_state":"ajar"}', "malformed"),
        (b'{"lock_state":["unlocked"]}', "malformed"),
        (b'{"lock_state":NaN}', "malformed"),
        (b'{"lock_state":1e999}', "malformed"),
        (b'{"lock_state":' + b"9" * 9000 + b"}", "malformed"),
        (b"[" * 16_000, "malformed"),
        (b" " * 16_385, "too_large"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_nonsense_is_refused(payload, fault, tmp_path):
    lock, _ = pair("zigbee2mqtt", tmp_path)
    with pytest.raises(BadMessage, match=Z2M) as refusal:
        lock.decode(Message(Z2M, payload), at(0))
    assert refusal.value.fault == fault


KEYS = st.sampled_from(["lock_state", "state", "params", "switch:0", "output", "result", "POWER"])
DOCUMENTS = st.recursive(
    st.none() | st.integers(min_value=256) | st.floats() | st.text("xyz\ud800{", max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


def test_fuzzed_payloads_are_refused_or_ignored(tmp_path):
    locks = [pair(kind, tmp_path)[0] for kind in LOCKS]

    @settings(max_examples=300)
    @given(DOCUMENTS.map(lambda value: json.dumps(value).encode()) | st.binary(min_size=16))
    def check(payload):
        for lock in locks:
            for topic in lock.subscriptions():
                try:
                    assert lock.decode(Message(topic, payload), at(0)) == []
                except BadMessage as refusal:
                    assert topic in str(refusal)

    check()
