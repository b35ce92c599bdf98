"""Keeps two runs on one file from asking the same trial.

Each run holds a lock on a small file beside the study. The system drops that lock when the process
dies, so a dead run's claims are free at once and no clock is involved.
"""

import glob
import uuid
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from askance.store.connection import Connection
from askance.store.errors import StoreError

Claim = Literal["granted", "answered", "taken"]
"""A trial in a batch job counts as answered: it is paid for."""


class Claims:
    """One run's claims."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._study = connection.path.resolve()
        self._run = uuid.uuid4().hex
        self._presence = FileLock(self._lock_path(self._run), thread_local=False)

    def __enter__(self) -> "Claims":
        # Under the write lock, no run can see another's file before it is locked.
        with self._connection.write(durable=False):
            self.any_run_is_alive()
            try:
                self._presence.acquire()
            except OSError as error:
                raise StoreError(f"Cannot write beside {self._study}: {error.strerror}.") from error
        return self

    def __exit__(self, *_: object) -> None:
        self._presence.release()
        self._lock_path(self._run).unlink(missing_ok=True)

    def any_run_is_alive(self) -> bool:
        """It also frees the claims of those that have died."""
        with self._connection.write(durable=False):
            paths = self._study.parent.glob(f"{glob.escape(self._study.name)}-run-*")
            dead = [self._clear_if_dead(path.name.rpartition("-")[2]) for path in paths]
        return not all(dead)

    def claim(self, trial: str) -> Claim:
        with self._connection.write(durable=False) as db:
            outcome = self._connection.value("SELECT outcome FROM answers WHERE trial = ?", [trial])
            in_job = self._connection.value("SELECT 1 FROM submitted WHERE trial = ?", [trial])
            if outcome not in (None, "failed") or in_job:
                return "answered"
            holder = self._connection.value("SELECT run FROM claims WHERE trial = ?", [trial])
            if holder and not self._clear_if_dead(holder):
                return "taken"
            db.execute("INSERT INTO claims VALUES (?, ?)", (trial, self._run))
            return "granted"

    def release(self, trial: str) -> None:
        with self._connection.write(durable=False) as db:
            db.execute("DELETE FROM claims WHERE trial = ? AND run = ?", (trial, self._run))

    def _clear_if_dead(self, run: str) -> bool:
        # The name comes from a file that may be someone else's, so it must not steer a path.
        if run.isalnum():
            path = self._lock_path(run)
            try:
                with FileLock(path, blocking=False):
                    pass
            except Timeout:
                return False
            path.unlink(missing_ok=True)
        with self._connection.write() as db:
            db.execute("DELETE FROM claims WHERE run = ?", (run,))
        return True

    def _lock_path(self, run: str) -> Path:
        return self._study.with_name(f"{self._study.name}-run-{run}")
