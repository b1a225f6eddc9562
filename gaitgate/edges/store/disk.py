"""Files that are private, durable, and the service user's even when root makes them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitgate.errors import GaitgateError


def hand_over(path: Path) -> None:
    """What root makes in a folder goes to the folder's owner."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def make_folder(folder: Path, mode: int = 0o700) -> None:
    if not folder.exists():
        make_folder(folder.parent, 0o755)
        folder.mkdir(mode)
        hand_over(folder)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a private draft, which appears as `path` whole or not at all. Never overwrites."""
    if path.exists():
        raise GaitgateError(f"{path} exists already; it was left as it is")
    if not path.parent.is_dir():
        raise GaitgateError(f"{path.parent}: no such folder")
    with TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        yield draft
        flush(draft)
        # Some backup drives have no hard links, so reserve the name and then move in.
        path.touch(0o600, exist_ok=False)
        draft.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def folder_lock(database: Path, *, alone: bool) -> Iterator[None]:
    """Every user of a database shares this lock, and a restore needs it alone."""
    # On the folder: closing a second descriptor of the file would drop SQLite's own locks.
    descriptor = os.open(database.parent, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            why = "is in use; stop the daemon first" if alone else "is being restored; try again"
            raise GaitgateError(f"{database} {why}") from None
        yield
    finally:
        os.close(descriptor)
