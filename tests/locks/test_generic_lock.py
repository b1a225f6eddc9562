import json

import pytest
from lock_support import at, grant, pair, settings_of

from gaitgate.core.settings import DoorRules
from gaitgate.edges.locks.driver import make_lock
from gaitgate.errors import GaitgateError


@pytest.fixture
def generic(tmp_path):
    return pair("generic", tmp_path)


def test_the_command_is_the_one_in_the_manual(generic):
    assert json.loads(generic[0].unlock(grant()).payload) == {
        "action": "unlock",
        "id": "d1",
        "deadline_ms": 1_800_000_002_000,
        "open_ms": 5000,
        # From `openssl dgst -sha256 -hmac`.
        "signature": "db59de5e97f89d1c0422e0b0ad0494acc458ab13ef5a12e3747b5b300fc9bf13",
    }


def test_a_command_works_once(generic):
    lock, device = generic
    command = lock.unlock(grant())
    for seconds in (0, 1, 2, 3, 600):
        device.receive(command, at(seconds))
    assert device.unlocks == 1


@pytest.mark.parametrize(("seconds", "unlocks"), [(1.9, 1), (2.1, 0), (-7, 1), (-1_800_000_000, 0)])
def test_a_command_is_obeyed_only_near_its_time(generic, seconds, unlocks):
    lock, device = generic
    device.receive(lock.unlock(grant()), at(seconds))
    assert device.unlocks == unlocks


def test_a_retained_command_is_refused(generic):
    lock, device = generic
    device.receive(lock.unlock(grant())._replace(retain=True), at(0))
    assert device.locked


@pytest.mark.parametrize(
    "change",
    [
        {"id": "d2"},
        {"deadline_ms": 1_800_000_003_000},
        {"open_ms": 9_000_000},
        {"signature": ""},
        {"signature": "é"},
        {"signature": None},
    ],
)
def test_an_altered_command_is_refused(generic, change):
    lock, device = generic
    command = lock.unlock(grant())
    altered = json.dumps(json.loads(command.payload) | change).encode()
    device.receive(command._replace(payload=altered), at(0))
    assert device.locked


def test_a_relock_cannot_be_made_into_an_unlock(generic):
    lock, device = generic
    relock = lock.relock(at(0))
    device.receive(relock._replace(payload=relock.payload.replace(b'"lock"', b'"unlock"')), at(0))
    assert device.locked


def test_another_gates_command_is_refused_even_with_the_same_key(generic, tmp_path):
    lock, device = generic
    theirs = make_lock("back", settings_of("generic", tmp_path), DoorRules()).unlock(grant())
    device.receive(lock.unlock(grant())._replace(payload=theirs.payload), at(0))
    assert device.locked


def test_a_guessable_key_is_refused_without_being_shown(tmp_path):
    settings = settings_of("generic", tmp_path)
    settings.key_file.write_text("hunter2")
    with pytest.raises(GaitgateError, match="at least 16 characters") as refusal:
        make_lock("front", settings, DoorRules())
    assert "hunter2" not in str(refusal.value)
