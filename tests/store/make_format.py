"""Writes formats/N.db for the newest format N. Run it once for each new migration."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from building import ADMIN, decision, intruder, move_in, write_config

from gaitgate.edges.admin import accounts, backup, invitations, log, logins, permissions, privacy
from gaitgate.edges.store.database import newest_format
from gaitgate.edges.store.store import Store, create_store

FORMATS = Path(__file__).parent / "formats"
PUBLIC_TEST_KEY = "01" * 32


def make(folder):
    """Returns a database that has something in every table."""
    config = write_config(folder)
    config.store.key_file.write_text(PUBLIC_TEST_KEY)
    create_store(config.store)
    with Store(config.store) as store:
        move_in(store, config, "owner", "The Owner")
        move_in(store, config, "visitor")
        permissions.permit(store, ADMIN, config, "owner", "back", "mon 08:00-18:00", "2020-01-01")
        logins.issue_login(store, ADMIN, "lock.front")
        accounts.add_account(store, ADMIN, "porter", "viewer", "a public test password")
        accounts.sign_in(store, "porter", "a public test password")
        invitations.accept(store, invitations.invite(store, ADMIN, "owner").token, "402817", True)
        invitations.invite(store, ADMIN, "owner")
        store.db.run("INSERT INTO passkeys VALUES (x'01', 'owner-phone', x'02', 0, 0)")
        store.record_decision(decision("owner"), None)
        store.save_seen_walks("owner-phone", b"fingerprints")
        log.acknowledge(store, ADMIN, store.record_alert(intruder("owner")), "a false alarm")
        privacy.erase_resident(store, ADMIN, "visitor")
        backup.back_up(store, ADMIN, folder / "made.db")
    return folder / "made.db"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(shutil.copyfile(make(Path(scratch)), FORMATS / f"{newest_format()}.db"))
