"""Copy the database while it is in use, and put a copy back. The key is never part of a backup."""

import shutil
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitgate.edges.admin.common import audit
from gaitgate.edges.admin.phones import set_phone_revoked, set_stolen
from gaitgate.edges.admin.residents import set_lockdown, set_resident_revoked
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.disk import flush, folder_lock, hand_over, make_folder, new_file
from gaitgate.edges.store.settings import StoreSettings
from gaitgate.edges.store.store import Store
from gaitgate.errors import GaitgateError

_JOURNALS = ("-wal", "-shm")
# A name passes to the next tenant or handset. A date of adding and a salted password do not.
_RESIDENTS = "SELECT name, added, revoked FROM residents"
_PHONES = "SELECT name, resident, password_hash, revoked, stolen FROM phones"


@dataclass(frozen=True, slots=True)
class Restoration:
    kept: Path | None  # the database that was replaced
    unread: str | None  # why nothing could be carried over from that one
    # Those in the backup that it lacked, or had replaced under the same name. All are revoked.
    returned: list[str]
    returned_phones: list[str]


def back_up(store: Store, actor: str, target: Path) -> None:
    with new_file(target) as draft:
        # Unlike a copy of the pages, this takes along nothing that was deleted.
        store.db.run("VACUUM INTO ?", str(draft))
    audit(store, actor, "made a backup")


def restore(
    settings: StoreSettings, actor: str, backup: Path, *, despite_tampering: bool = False
) -> Restoration:
    """Refuses while anything has the store open. Bans made since the backup stay in force."""
    live = settings.path
    if live.exists() and live.samefile(backup):
        raise GaitgateError(f"{backup} is the database itself, not a backup")
    make_folder(live.parent)
    with (
        folder_lock(live, alone=True),
        TemporaryDirectory(prefix=".restore-", dir=live.parent) as folder,
    ):
        draft, old_copy = Path(folder, "backup"), Path(folder, "live")
        try:
            store = _open_copy(settings, backup, draft)
        except StoreError as error:
            raise _refused(backup, _cause(error, draft)) from None
        with store:
            _check(store, backup, despite_tampering)
            try:
                with _open_copy(settings, live, old_copy) as old, store.db.writing():
                    unread, returned = None, _carry_bans(old, store, actor)
            except (GaitgateError, FileNotFoundError, sqlite3.Error) as error:
                unread, returned = _cause(error, old_copy), ([], [])
            audit(store, actor, "restored a backup")
        flush(draft)
        kept = _set_aside(live)
        draft.replace(live)
        hand_over(live)
        flush(live.parent)
    return Restoration(kept, unread, *returned)


def _open_copy(settings: StoreSettings, source: Path, copy: Path) -> Store:
    """Opening may migrate a database, so the original is never opened."""
    copy.touch(0o600)
    shutil.copyfile(source, copy)
    if (journal := Path(f"{source}-wal")).exists():
        shutil.copyfile(journal, f"{copy}-wal")
    return Store(settings.model_copy(update={"path": copy}))


def _cause(error: Exception, copy: Path) -> str:
    """Without the name of the copy, or advice that is meant for a database in use."""
    return str(error).replace(f"{copy}: ", "").replace(str(copy), "it").split(";")[0]


def _check(store: Store, backup: Path, despite_tampering: bool) -> None:
    try:
        faults = [row[0] for row in store.db.rows("PRAGMA integrity_check(1)") if row != ("ok",)]
        if not faults and not despite_tampering:
            found = store.audit.verify().faults
            faults = [f"in its log, {fault} (see --despite-tampering)" for fault in found]
        damaged: list[str] = []
        store.load("true", damaged=damaged)
        store.seen_walks(damaged=damaged)
        if damaged and not despite_tampering:  # the daemon passes over such rows, and says so
            faults.append(
                f"a phone, template or fingerprint of {damaged[0]} does not decrypt "
                "(see --despite-tampering)"
            )
    except GaitgateError as error:
        faults = [_cause(error, store.settings.path)]
    if faults:
        raise _refused(backup, faults[0])


def _refused(backup: Path, why: str) -> GaitgateError:
    return GaitgateError(f"{backup} cannot be restored: {why}. Nothing was changed.")


def _carry_bans(old: Store, new: Store, actor: str) -> tuple[list[str], list[str]]:
    """Returns the residents and the phones that `old` lacks.

    It reads plain columns only, so that a secret that does not decrypt lifts no ban.
    """
    # A database that `gaitgate init` has only just made knows nothing of these people.
    if len({store.db.value("SELECT identity FROM building") for store in (old, new)}) > 1:
        raise GaitgateError("it is not the one that was backed up")
    returned, returned_phones = [], []
    residents = {(name, added): revoked for name, added, revoked in old.db.rows(_RESIDENTS)}
    for name, added, revoked in new.db.rows(_RESIDENTS):
        if (name, added) not in residents:
            returned.append(name)
        if residents.get((name, added), True) and not revoked:
            set_resident_revoked(new, actor, name, True)
    gone = set(returned)
    now = old.db.rows(_PHONES)
    revoked_now = {password: revoked for _, _, password, revoked, _ in now}
    stolen_now = {(name, owner) for name, owner, _, _, stolen in now if stolen}
    for name, owner, password, revoked, stolen in new.db.rows(_PHONES):
        if owner in gone:  # revoked with them, so that one command lets them in again
            continue
        if password not in revoked_now:
            returned_phones.append(name)
        if revoked_now.get(password, True) and not revoked:
            set_phone_revoked(new, actor, name, True)
        if (name, owner) in stolen_now and not stolen:
            set_stolen(new, actor, name, True)
    if old.db.value("SELECT lockdown FROM building"):
        set_lockdown(new, actor, True)
    _carry_sign_ins(old, new)
    return returned, returned_phones


def _carry_sign_ins(old: Store, new: Store) -> None:
    """A removed account, a used invitation or an earlier PIN must not come back."""
    owners = "SELECT p.name, r.name, added FROM phones p JOIN residents r ON r.name = resident"
    phones = {name for name, *_ in set(old.db.rows(owners)) & set(new.db.rows(owners))}
    for table in ("accounts", "invitations", "pairings", "passkeys"):  # sessions go with accounts
        new.db.run(f"DELETE FROM {table}")
        phone = "NULL" if table == "accounts" else "phone"
        for of, *row in old.db.rows(f"SELECT {phone}, * FROM {table}"):
            if of is None or of in phones:
                new.db.run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)


def _set_aside(live: Path) -> Path | None:
    """With its journal, which SQLite would otherwise play into the restored file."""
    kept = live.with_name(f"{live.name}.replaced-{time.time_ns()}")
    existed = live.exists()
    for suffix in ("", *_JOURNALS):
        if (part := Path(f"{live}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    return kept if existed else None
