"""The SQLite connection: transactions, migrations, and failures in plain words."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gaitgate.errors import GaitgateError

APPLICATION_ID = int.from_bytes(b"gait")
MIGRATIONS = Path(__file__).parent / "migrations"  # N.sql takes format N-1 to format N

_DAMAGED = "the database is damaged; put a backup in its place with `gaitgate restore`"
_NO_ACCESS = "cannot write to the database or its folder; run this as the user who owns them"
_FAILURES = {
    sqlite3.SQLITE_BUSY: "the database is locked by another program; try again",
    sqlite3.SQLITE_FULL: "the disk is full; free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk failed to read or write; it may be full",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CANTOPEN: _NO_ACCESS,
    sqlite3.SQLITE_READONLY: _NO_ACCESS,
}


class StoreError(GaitgateError):
    """The database cannot be used now, whatever is asked of it."""


def newest_format() -> int:
    return max(int(path.stem) for path in MIGRATIONS.glob("*.sql"))


class Database:
    def __init__(self, path: Path, busy_s: float) -> None:
        self.path = path
        self._turn = threading.RLock()
        with self.explained():
            self.connection = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode=rw",
                uri=True,
                timeout=busy_s,
                isolation_level=None,
                check_same_thread=False,
            )
        self.close = self.connection.close

    def prepare(self, *, new: bool = False) -> None:
        """Check that the file is ours, and bring it to the newest format."""
        if not new and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise StoreError(f"{self.path}: empty, or not a gaitgate database")
        found, newest = self.value("PRAGMA user_version"), newest_format()
        if found > newest:
            raise StoreError(
                f"{self.path}: a newer gaitgate wrote this (format {found}; this one reads up to "
                f"{newest}); upgrade gaitgate"
            )
        for pragma in (
            "journal_mode = WAL",
            "synchronous = FULL",
            "secure_delete = ON",
            "foreign_keys = ON",
            "journal_size_limit = 8000000",
        ):
            self.run(f"PRAGMA {pragma}")
        if found < newest:
            self._migrate(newest)

    def _migrate(self, newest: int) -> None:
        with self.writing():
            for version in range(self.value("PRAGMA user_version") + 1, newest + 1):
                # Not executescript(), which would commit half way.
                statement = ""
                for line in (MIGRATIONS / f"{version}.sql").read_text().splitlines(keepends=True):
                    statement += line
                    if sqlite3.complete_statement(statement):
                        self.run(statement)
                        statement = ""
            self.run(f"PRAGMA user_version = {newest}")
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.explained():
            return self.connection.execute(sql, values).fetchall()

    def each(self, sql: str, *values: object) -> Iterator[Any]:
        """Row by row: everyone's secrets at once would leave holes in memory for good."""
        with self.explained():
            yield from self.connection.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def run(self, sql: str, *values: object) -> int:
        """Returns how many rows changed."""
        with self.explained():
            return self.connection.execute(sql, values).rowcount

    @contextmanager
    def writing(self, begin: str = "BEGIN IMMEDIATE") -> Iterator[None]:
        """All or nothing, and on disk at the end. Inside another, it joins that one."""
        with self.explained():
            if self.connection.in_transaction:
                yield
                return
            self.connection.execute(begin)
            with self.connection:
                yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One unchanging view, which holds up no writer."""
        with self.writing("BEGIN"):
            yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except UnicodeEncodeError:
                raise GaitgateError("text must be valid Unicode") from None
            except sqlite3.DatabaseError as error:
                if failure := _FAILURES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                    raise StoreError(f"{self.path}: {failure}") from error
                if isinstance(error, sqlite3.OperationalError):  # a lost table, undecodable text
                    raise StoreError(f"{self.path}: {error}") from error
                raise
