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


@dataclass(frozen=True, slots=True)
class Restoration:
    kept: Path | None  # the database that was replaced
    compared: (
        bool  # false if that one was unreadable or unrelated, so that nothing was carried over
    )
    returned: list[str]  # in the backup and erased since; they come back revoked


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
        draft = Path(folder, "backup")
        with _open_copy(settings, backup, draft) as store:
            _check(store, backup, despite_tampering)
            try:
                with _open_copy(settings, live, Path(folder, "live")) as old, store.db.writing():
                    returned, compared = _carry_bans(old, store, actor), True
            except GaitgateError, FileNotFoundError, sqlite3.Error:
                returned, compared = [], False
            audit(store, actor, "restored a backup")
        flush(draft)
        kept = _set_aside(live)
        draft.replace(live)
        hand_over(live)
        flush(live.parent)
    return Restoration(kept, compared, returned)


def _open_copy(settings: StoreSettings, source: Path, copy: Path) -> Store:
    """Opening may migrate a database, so the original is never opened."""
    copy.touch(0o600)
    shutil.copyfile(source, copy)
    if (journal := Path(f"{source}-wal")).exists():
        shutil.copyfile(journal, f"{copy}-wal")
    try:
        return Store(settings.model_copy(update={"path": copy}))
    except StoreError as error:
        raise _refused(
            source, str(error).replace(f"{copy}: ", "").replace(str(copy), "it")
        ) from None


def _check(store: Store, backup: Path, despite_tampering: bool) -> None:
    try:
        faults = [row[0] for row in store.db.rows("PRAGMA integrity_check(1)") if row != ("ok",)]
        if not faults and not despite_tampering:
            found = store.audit.verify().faults
            faults = [f"in its log, {fault} (see --despite-tampering)" for fault in found]
        store.load("true")
        store.seen_walks()
    except GaitgateError as error:
        faults = [str(error).replace(f"{store.settings.path}: ", "")]
    if faults:
        raise _refused(backup, faults[0])


def _refused(backup: Path, why: str) -> GaitgateError:
    return GaitgateError(f"{backup} cannot be restored: {why.split(';')[0]}. Nothing was changed.")


def _carry_bans(old: Store, new: Store, actor: str) -> list[str]:
    now = old.load("true", templates=False)
    residents = {resident.name: resident for resident in now}
    phones = {phone.name: phone for resident in now for phone in resident.phones}
    returned = []
    # A database that `gaitgate init` has only just made knows nothing of these people.
    if len({store.db.value("SELECT identity FROM building") for store in (old, new)}) > 1:
        raise GaitgateError("the database in place is not the one that was backed up")
    for resident in new.load("true", templates=False):
        current = residents.get(resident.name)
        if current is None:
            returned.append(resident.name)
        if (current is None or current.revoked) and not resident.revoked:
            set_resident_revoked(new, actor, resident.name, True)
        for phone in resident.phones if current else ():
            same = phones.get(phone.name)
            if (same is None or same.revoked) and not phone.revoked:
                set_phone_revoked(new, actor, phone.name, True)
            if same and same.stolen and not phone.stolen:
                set_stolen(new, actor, phone.name, True)
    if old.db.value("SELECT lockdown FROM building"):
        set_lockdown(new, actor, True)
    _carry_sign_ins(old, new)
    return returned


def _carry_sign_ins(old: Store, new: Store) -> None:
    """A removed account, a used invitation or an earlier PIN must not come back."""
    owners = "SELECT name, resident FROM phones"
    phones = {name for name, _ in set(old.db.rows(owners)) & set(new.db.rows(owners))}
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
