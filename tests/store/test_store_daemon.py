import subprocess
import sys
from dataclasses import replace

import pytest
from building import ADMIN, decision, intruder, irk_of, move_in, on_disk, walk_of

from gaitgate.core.actions import Outcome
from gaitgate.core.events import Way
from gaitgate.edges.admin import log, permissions, phones, privacy, residents
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.store import Store, create_store
from gaitgate.errors import GaitgateError


def test_a_follower_hears_only_of_what_changed(store, config, owner):
    move_in(store, config, "visitor")
    with Store(config.store) as daemon:
        seen = daemon.changes(0)
        assert {r.name for r in seen.residents} == {"owner", "visitor"}
        store.note_heard({"owner-phone": (1.0, None)})
        store.save_seen_walks("owner-phone", b"walks")
        assert daemon.changes(seen.revision) == replace(seen, residents=[])

        phones.set_stolen(store, ADMIN, "owner-phone", True)
        privacy.erase_resident(store, ADMIN, "visitor")
        residents.set_lockdown(store, ADMIN, True)
        seen = daemon.changes(seen.revision)
        [changed] = seen.residents
        assert changed.phones[0].stolen and changed.phones[0].key == owner.key
        assert changed.templates == (walk_of("owner"),)
        assert (seen.removed, seen.lockdown) == (["visitor"], True)

        privacy.erase_resident(store, ADMIN, "owner")
        residents.add_resident(store, ADMIN, "owner")
        seen = daemon.changes(seen.revision)
        assert (seen.residents[0].phones, seen.removed) == ((), [])


@pytest.mark.parametrize("way", [Way.WALK, Way.SECOND_WAY])
@pytest.mark.parametrize(
    ("operation", "arguments", "reason"),
    [
        (residents.set_resident_revoked, ("owner", True), "access was revoked"),
        (phones.set_phone_revoked, ("owner-phone", True), "phone was revoked"),
        (phones.remove_phone, ("owner-phone",), "phone was revoked"),
        (phones.set_stolen, ("owner-phone", True), "stolen"),
        (permissions.withdraw, ("owner", "front"), "no permission"),
        (residents.set_lockdown, (True,), "locked down"),
        (privacy.erase_resident, ("owner",), "access was revoked"),
    ],
)
def test_lost_access_stops_an_unlock_already_decided(
    store, config, owner, operation, arguments, reason, way
):
    with Store(config.store) as daemon:
        assert daemon.record_decision(decision("owner", way=way), None).outcome is Outcome.UNLOCKED
        operation(store, ADMIN, *arguments)
        recorded = daemon.record_decision(decision("owner", way=way), None)
    assert recorded.outcome is Outcome.KEPT_SHUT and reason in recorded.reason
    [entry] = log.search(store, log.Query(), limit=1)
    assert (entry.kind, entry.text) == ("kept_shut", recorded.reason)


def test_an_admin_can_open_during_a_lockdown(store):
    residents.set_lockdown(store, ADMIN, True)
    by_hand = decision(None, phone=None, way=Way.ADMIN, admin=ADMIN)
    assert store.record_decision(by_hand, None) == by_hand


def test_failures_are_kept_until_cleared(store, owner):
    store.record_decision(decision("owner", outcome=Outcome.KEPT_SHUT, failures=3), None)
    store.record_decision(decision("owner", gate="back", failures=0), None)  # not permitted there
    assert store.changes(0).residents[0].phones[0].failures == 3
    phones.clear_failures(store, ADMIN, "owner-phone")
    assert store.changes(0).residents[0].phones[0].failures == 0


def test_a_long_trace_is_thinned_and_keeps_its_end(store, owner):
    store.record_decision(decision("owner", trace=tuple((t, t) for t in range(500))), None)
    trace = log.search(store, log.Query())[0].detail["trace"]
    assert 10 < len(trace) <= 30 and trace[-1] == [499, 499]


def test_secrets_are_encrypted_and_files_private(store, config, owner):
    store.save_seen_walks("owner-phone", b"replay fingerprints")
    raw = on_disk(config)
    assert b"owner-phone" in raw
    for secret in (owner.key, owner.password.encode(), irk_of("owner").encode(), b"<the walk"):
        assert secret not in raw
    assert b"replay fingerprints" not in raw
    for path in (config.store.key_file, *config.store.path.parent.iterdir()):
        assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("table", ["templates", "phones"])
def test_a_secret_moved_to_another_resident_does_not_decrypt(store, config, owner, keyless, table):
    move_in(store, config, "thief")
    keyless.execute(
        f"UPDATE {table} SET secret = (SELECT secret FROM {table} WHERE resident = 'thief')"
    )
    with pytest.raises(StoreError, match=r"of owner .*altered"):
        store.load("true")
    assert store.changes(0).damaged == ["owner"]


def test_only_a_current_password_of_a_phone_in_good_standing_passes(store, owner):
    assert store.check_phone_password("owner-phone", owner.password)
    assert not store.check_phone_password("owner-phone", "\ud800")
    assert not store.check_phone_password("\ud800", owner.password)
    renewed = phones.renew_credentials(store, ADMIN, "owner-phone")
    assert store.changes(0).residents[0].phones[0].key == renewed.key != owner.key
    assert not store.check_phone_password("owner-phone", owner.password)
    assert store.check_phone_password("owner-phone", renewed.password)
    residents.set_resident_revoked(store, ADMIN, "owner", True)
    assert not store.check_phone_password("owner-phone", renewed.password)


def test_creating_never_overwrites(store, config, owner):
    with pytest.raises(GaitgateError, match="exists already"):
        create_store(config.store)
    with Store(config.store) as again:
        assert len(again.changes(0).residents) == 1


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("path", None, "no database here"),
        ("path", b"", "not a gaitgate database"),
        ("path", b"junk" * 2000, "damaged"),
        ("key_file", None, "cannot read this secret"),
        ("key_file", b"short", "not a store key"),
        ("key_file", b"cd" * 32, "is not the key of"),
    ],
)
def test_a_store_that_cannot_open_says_why(config, file, content, cause):
    path = getattr(config.store, file)
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(GaitgateError, match=cause):
        Store(config.store)


def test_a_locked_database_says_so_and_recovers(config, owner, keyless):
    with Store(config.store, busy_s=0.01) as daemon:
        keyless.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked"):
            daemon.record_decision(decision("owner"), None)
        assert daemon.changes(0).residents
        keyless.execute("ROLLBACK")
        assert daemon.record_decision(decision("owner"), None).outcome is Outcome.UNLOCKED


def test_a_full_disk_says_so_and_loses_nothing(store, owner):
    store.db.run("PRAGMA max_page_count = 1")  # no more than it has now
    numbers = []
    with pytest.raises(StoreError, match="disk is full"):
        for _ in range(1000):
            numbers.append(store.record_alert(intruder("owner")))
    store.db.run("PRAGMA max_page_count = 100000")
    numbers.append(store.record_alert(intruder("owner")))
    assert [item.alert.id for item in log.list_alerts(store, limit=2000)] == numbers[::-1]
    assert store.audit.verify().faults == []


WRITER = """
import sys, time, pathlib
from gaitgate.edges.store.store import Store, StoreSettings
store = Store(StoreSettings(path=sys.argv[1], key_file=sys.argv[2]))
while True:
    print(store.audit.append(time.time(), "admin", "an entry"), flush=True)
"""


def test_a_killed_writer_loses_nothing_it_acknowledged(config):
    command = [sys.executable, "-c", WRITER, config.store.path, config.store.key_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        said = [writer.stdout.readline() for _ in range(50)]
        writer.kill()
        said += writer.stdout.readlines()
    with Store(config.store) as store:
        found = store.audit.verify()
    assert found.faults == [] and found.entries >= int(said[-1])
