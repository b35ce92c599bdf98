"""Opens a study file safely, and shares it between threads and processes."""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlite_utils import Database

from askance.store import migrations
from askance.store.errors import StoreError
from askance.store.snapshot import copy_study, is_read_only

BUSY_SECONDS = 60
_CACHE_MEGABYTES = 200

_CURES = {
    "SQLITE_CONSTRAINT_FOREIGNKEY": "Another program may have erased the answer.",
    "SQLITE_FULL": "Free some disk space and repeat the command: saved answers are kept.",
    "SQLITE_IOERR": "Check the disk's free space and repeat the command: saved answers are kept.",
    "SQLITE_BUSY": "Close the program that is writing to it, and try again.",
    "SQLITE_READONLY": "Copy it to a folder that you can write to.",
    "SQLITE_CANTOPEN": "Check that its folder exists and that you can write to it.",
    "SQLITE_NOTADB": "It is not an askance study and was left as it is; choose another with --db.",
    "SQLITE_CORRUPT": "Restore it from a copy, or try sqlite3's .recover.",
}


class Connection:
    def __init__(self, path: Path, *, create: bool, read_only: bool = False) -> None:
        """A study that must not or cannot be written is read from a temporary copy.

        The copy can be upgraded, and takes writes until `finish_opening`.
        """
        self.path = self.file = path
        if not create and not path.exists():
            raise StoreError(f"{path} does not exist. Start with `askance run`, or pass --db.")
        self._lock = threading.RLock()
        self.read_only = read_only or is_read_only(path)
        self._refuses_writes = False
        with self._explained(), ExitStack() as opened:
            if self.read_only:
                scratch = opened.enter_context(TemporaryDirectory(prefix="askance-"))
                self.file = Path(scratch, "copy.db")
                copy_study(path, self.file)
            else:
                self._unprotect_log()
            self._refuse_unless_ours()
            self._db = opened.enter_context(closing(self._connect("rwc")))
            # Keys are hashes, so writes land all over their indexes. The default cache is 2 MB.
            self._db.execute(f"PRAGMA cache_size = -{_CACHE_MEGABYTES * 1000}")
            self._bring_up_to_date()
            self._opened = opened.pop_all()

    def finish_opening(self) -> None:
        """From here on a copy refuses writes, which would be lost with it."""
        self._refuses_writes = self.read_only

    def check_writable(self) -> None:
        if self._refuses_writes:
            raise StoreError(
                f"{self.path} is read-only, or its folder is. "
                "Make both writable, or work on a copy."
            )

    def close(self) -> None:
        with self._lock:
            self._opened.close()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Database]:
        """One transaction. A durable one survives a power cut; any survives a killed process."""
        self.check_writable()
        with self._lock, self._explained():
            if self._db.conn.in_transaction:
                yield self._db
                return
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            # IMMEDIATE waits for other writers; a deferred transaction would fail instead.
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield self._db
                self._db.commit()
            except BaseException:
                self._db.rollback()
                raise

    @contextmanager
    def attached(self, path: Path) -> Iterator[None]:
        """With another study file readable as `other`."""
        with self._lock, self._explained():
            self._db.execute("ATTACH ? AS other", [f"{path.resolve().as_uri()}?mode=ro"])
            try:
                yield
            finally:
                self._db.execute("DETACH other")

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._db.execute(sql, values).fetchall()

    def value(self, sql: str, values: Sequence[object] = ()) -> Any:
        """The first cell of the result, or None."""
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def scan(self, sql: str, values: Sequence[object] = ()) -> Iterator[Any]:
        """Stream a long result on a connection of its own, so that writes need not wait."""
        with self._explained(), closing(self._connect("ro")) as db:
            yield from db.execute(sql, values)

    def compact(self) -> None:
        """Rewrite the file, so that deleted rows leave nothing behind in it or in its log."""
        self.check_writable()
        with self._lock, self._explained():
            self._db.execute("VACUUM")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def revision(self) -> tuple[int, int]:
        """Changes whenever this or another process commits."""
        with self._lock:
            return self.value("PRAGMA data_version"), self._db.conn.total_changes

    def _connect(self, mode: str) -> Database:
        connection = sqlite3.connect(
            f"{self.file.resolve().as_uri()}?mode={mode}",
            uri=True,
            timeout=BUSY_SECONDS,
            check_same_thread=False,
        )
        connection.row_factory = sqlite3.Row
        # Study files are passed around, so their views and triggers get no special rights.
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA foreign_keys = ON")
        return Database(connection, execute_plugins=False)

    def _unprotect_log(self) -> None:
        """A program that read the study while it was read-only leaves a read-only log behind."""
        for ending in ("-wal", "-shm"):
            log = Path(f"{self.path.resolve()}{ending}")
            if log.exists() and not os.access(log, os.W_OK):
                with suppress(OSError):  # Another user's, which SQLite then reports.
                    shutil.copymode(self.path, log)

    def _refuse_unless_ours(self) -> None:
        if not self.file.exists():
            return
        # A writer would fold a waiting log into the file; a reader would leave an empty log behind.
        has_log = Path(f"{self.file.resolve()}-wal").exists()
        with closing(self._connect("ro" if has_log else "rw")) as db:
            owner, version, tables = db.execute(
                """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
                FROM pragma_application_id, pragma_user_version"""
            ).fetchone()
        if owner != migrations.APPLICATION_ID and (owner or version or tables):
            raise StoreError(f"{self.path} belongs to another program. {_CURES['SQLITE_NOTADB']}")
        if version > len(migrations.STEPS):
            raise StoreError(
                f"{self.path} was written by a newer askance (format {version}; this one reads "
                f"up to {len(migrations.STEPS)}) and was left as it is. Upgrade askance."
            )

    def _bring_up_to_date(self) -> None:
        if migrations.format_version(self._db) < len(migrations.STEPS):
            with self.write() as db:
                migrations.upgrade(db)
        if self._db.journal_mode != "wal":
            self._enable_log()

    def _enable_log(self) -> None:
        """With a write-ahead log, readers and a writer do not wait for each other."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._db.enable_wal()
                return
            except sqlite3.OperationalError as error:
                # SQLite does not wait for this lock itself.
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "")
            for prefix, cure in _CURES.items():
                if code.startswith(prefix):
                    raise StoreError(f"Cannot use {self.path}: {error}. {cure}") from error
            raise
