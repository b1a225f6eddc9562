import sqlite3
from contextlib import closing

import pytest
from building import ADMIN, move_in, walk_of

from gaitgate.edges.admin import invitations, phones, privacy, residents
from gaitgate.edges.admin.backup import back_up, restore
from gaitgate.edges.store.store import Store, create_store
from gaitgate.errors import GaitgateError


@pytest.fixture
def backup(tmp_path, store, config):
    for name in ("owner", "evicted", "robbed", "leaver"):
        move_in(store, config, name)
    back_up(store, ADMIN, tmp_path / "backup.db")
    return tmp_path / "backup.db"


def test_a_backup_is_private_and_never_overwritten(store, backup):
    assert backup.stat().st_mode & 0o777 == 0o600
    with pytest.raises(GaitgateError, match="exists already"):
        back_up(store, ADMIN, backup)


def test_a_restore_waits_for_the_daemon_and_lifts_no_ban(store, config, backup):
    residents.set_resident_revoked(store, ADMIN, "evicted", True)
    phones.set_stolen(store, ADMIN, "robbed-phone", True)
    privacy.erase_resident(store, ADMIN, "leaver")
    residents.add_resident(store, ADMIN, "newcomer")
    with pytest.raises(GaitgateError, match="stop the daemon"):
        restore(config.store, ADMIN, backup)
    store.close()

    done = restore(config.store, ADMIN, backup)
    assert not done.unread and done.returned == ["leaver"]
    with Store(config.store) as restored:
        people = restored.changes(0).residents
        assert restored.audit.verify().faults == []
    assert {r.name: (r.revoked, r.phones[0].stolen) for r in people} == {
        "owner": (False, False),
        "evicted": (True, False),
        "robbed": (False, True),
        "leaver": (True, False),
    }
    with Store(config.store.model_copy(update={"path": done.kept})) as kept:
        assert residents.show_resident(kept, "newcomer")


def test_a_name_that_has_passed_on_lifts_no_ban(store, config, backup):
    privacy.erase_resident(store, ADMIN, "leaver")
    residents.add_resident(store, ADMIN, "leaver")
    invitations.accept(store, invitations.invite(store, ADMIN, "leaver").token, "739184", True)
    phones.remove_phone(store, ADMIN, "robbed-phone")
    phones.add_phone(store, ADMIN, "robbed", "robbed-phone")
    store.close()
    done = restore(config.store, ADMIN, backup)
    assert (done.returned, done.returned_phones) == (["leaver"], ["robbed-phone"])
    with Store(config.store) as restored:
        assert sorted(restored.logins()[1]) == ["evicted-phone", "owner-phone"]
        assert not restored.db.rows("SELECT * FROM pairings")  # the new tenant's


def test_a_damaged_phone_is_shown_and_a_restore_mends_it_without_lifting_a_ban(
    store, config, backup
):
    phones.set_stolen(store, ADMIN, "robbed-phone", True)
    phones.renew_credentials(store, ADMIN, "robbed-phone")
    residents.set_lockdown(store, ADMIN, True)
    store.db.run("UPDATE phones SET secret = zeroblob(60) WHERE name = 'owner-phone'")
    listed = residents.list_residents(store)
    assert [person.name for person in listed if person.phones[0].damaged] == ["owner"]
    assert privacy.export_resident(store, ADMIN, "owner")["templates"]
    store.close()
    assert not restore(config.store, ADMIN, backup).unread
    with Store(config.store) as restored:
        assert residents.locked_down(restored)
        assert phones.load_phone(restored, "robbed-phone").stolen
        assert not phones.load_phone(restored, "owner-phone").revoked


def test_a_backup_with_one_damaged_row_can_still_be_had(store, config, backup):
    store.close()
    with closing(sqlite3.connect(backup)) as connection:
        connection.executescript("UPDATE phones SET secret = x'00' WHERE name = 'robbed-phone'")
    restore(config.store, ADMIN, backup, despite_tampering=True)
    with Store(config.store) as restored:
        assert restored.changes(0).damaged == ["robbed"]


@pytest.mark.parametrize("fate", ["corrupt", "missing", "made afresh"])
def test_a_restore_replaces_a_lost_database(store, config, backup, fate):
    store.close()
    config.store.path.unlink()
    if fate == "corrupt":
        config.store.path.write_bytes(b"junk" * 2000)
    elif fate == "made afresh":
        create_store(config.store)
    cause = {"corrupt": "damaged", "missing": "No such file", "made afresh": "not the one"}[fate]
    assert cause in restore(config.store, ADMIN, backup).unread
    with Store(config.store) as restored:
        [owner] = restored.load("name = 'owner'")
    assert owner.templates == (walk_of("owner"),) and not owner.revoked


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (None, "damaged"),
        ("UPDATE building SET key_check = x'00'", "is not the key"),
        ("PRAGMA user_version = 99", "newer gaitgate"),
        ("DELETE FROM audit WHERE id = 2", "missing"),
        ("UPDATE templates SET secret = x'00'", "template"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_changes(store, config, backup, damage, cause):
    store.close()
    before = config.store.path.read_bytes()
    if damage:
        with closing(sqlite3.connect(backup)) as connection:
            connection.executescript(damage)
    else:
        backup.write_bytes(backup.read_bytes()[:50_000])
    with pytest.raises(GaitgateError, match=f"cannot be restored.*{cause}"):
        restore(config.store, ADMIN, backup)
    assert [path.read_bytes() for path in config.store.path.parent.iterdir()] == [before]
