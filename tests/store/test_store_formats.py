import shutil

import pytest
from building import ADMIN, decision, irk_of, walk_of, write_config
from make_format import FORMATS, PUBLIC_TEST_KEY, make

from gaitgate.core.actions import Outcome
from gaitgate.edges.admin import log, privacy
from gaitgate.edges.store import database
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

SCHEMA = "SELECT name, sql FROM sqlite_schema ORDER BY name"


@pytest.mark.parametrize("version", range(1, database.newest_format() + 1))
def test_a_database_of_each_format_opens_whole(tmp_path, store, version):
    folder = tmp_path / "old"
    (folder / "data").mkdir(parents=True)
    config = write_config(folder)
    config.store.key_file.write_text(PUBLIC_TEST_KEY)
    shutil.copyfile(FORMATS / f"{version}.db", config.store.path)
    with Store(config.store) as old:
        assert old.db.rows(SCHEMA) == store.db.rows(SCHEMA), "change the schema by a new migration"
        [owner] = old.changes(0).residents
        assert owner.templates == (walk_of("owner"),)
        assert owner.phones[0].beacons == (f"irk:{irk_of('owner')}",)
        assert [p.hours for p in owner.permissions] == [None, ((480, 1080),)]
        assert old.seen_walks() == {"owner-phone": b"fingerprints"}
        assert [list(logins) for logins in old.logins()] == [["lock.front"], ["owner-phone"]]
        assert log.list_alerts(old, only_open=False)[0].acknowledgement.text == "a false alarm"
        assert len(log.search(old, log.Query(text="false alarm"))) == 1
        assert old.record_decision(decision("owner"), None).outcome is Outcome.UNLOCKED
        privacy.erase_resident(old, ADMIN, "owner")
        assert old.audit.verify().faults == []


def test_the_maker_of_these_databases_still_works(tmp_path):
    assert make(tmp_path).read_bytes().startswith(b"SQLite")


def test_a_migration_is_applied_whole_or_not_at_all(tmp_path, config, keyless, monkeypatch):
    before = database.newest_format()
    monkeypatch.setattr(database, "MIGRATIONS", tmp_path)
    script = tmp_path / f"{before + 1}.sql"
    script.write_text("CREATE TABLE pets (name);\nDROP TABLE missing;\n")
    with pytest.raises(GaitgateError, match="missing"):
        Store(config.store)
    assert keyless.execute("PRAGMA user_version").fetchone() == (before,)

    script.write_text("CREATE TABLE pets (name);\n")
    Store(config.store).close()
    assert keyless.execute("PRAGMA user_version").fetchone() == (before + 1,)

    monkeypatch.undo()
    with pytest.raises(GaitgateError, match="a newer gaitgate"):
        Store(config.store)
