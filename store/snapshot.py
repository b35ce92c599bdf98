"""Reads a study file without changing it, and without leaving a file beside it."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from askance.store.errors import StoreError

SIDE_FILES = ("-wal", "-shm", "-journal")
_HEADER_BYTES = 100
_COPY_ATTEMPTS = 3


def is_read_only(path: Path) -> bool:
    """A study's log lies beside it, so its folder must be writable too."""
    if not path.is_file():
        return False
    # The mode is looked at as well, because the system lets root write to any file.
    is_protected = not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    return is_protected or not all(os.access(p, os.W_OK) for p in (path, path.resolve().parent))


def is_database(path: Path) -> bool:
    """SQLite is asked, because closing the file here would drop this process's locks on it."""
    if not path.is_file() or path.stat().st_size < _HEADER_BYTES:
        return False
    try:
        with closing(_connect(path, "immutable=1")) as db:
            db.execute("PRAGMA schema_version")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname != "SQLITE_NOTADB"
    return True


def copy_study(path: Path, copy: Path) -> None:
    """Copy the study as it stands at one moment, with whatever waits in its log."""
    log, index = (Path(f"{path.resolve()}{ending}") for ending in ("-wal", "-shm"))
    for _ in range(_COPY_ATTEMPTS):
        before, is_shared = path.stat().st_mtime_ns, log.exists() and index.exists()
        if log.exists() and not is_shared:
            # Nobody has it open, and SQLite would create the missing index beside it.
            shutil.copyfile(path, copy)
            shutil.copyfile(log, f"{copy}-wal")
        else:
            with closing(_reader(path)) as source, closing(sqlite3.connect(copy)) as target:
                target.execute("PRAGMA synchronous = OFF")
                source.backup(target)
        # Without the index there are no locks, so a writer that has just begun can be missed.
        if is_shared or path.stat().st_mtime_ns == before:
            return
    raise StoreError(f"{path} keeps changing while it is read. Try again later.")


def has_image(study: Path, source: str) -> bool:
    """Whether the study has an item about the image with this hash."""
    return bool(_rows(study, "SELECT 1 FROM items WHERE source = ? LIMIT 1", source))


def dataset_locations(study: Path) -> list[str]:
    """As seen from the study file. Format 1 kept none."""
    sql = "SELECT location FROM datasets WHERE location NOT NULL"
    return [location for (location,) in _rows(study, sql)]


def run_designs(study: Path) -> list[dict[str, Any]]:
    sql = "SELECT design FROM runs WHERE kind = 'run'"
    return [json.loads(design) for (design,) in _rows(study, sql)]


def _rows(path: Path, sql: str, *values: object) -> list[Any]:
    """No rows if the file is not a study, or lacks the table."""
    with suppress(sqlite3.DatabaseError), closing(_reader(path)) as db:
        return db.execute(sql, values).fetchall()
    return []


def _reader(path: Path) -> sqlite3.Connection:
    """An ordinary reader creates a log and its index if there are none, and leaves them behind."""
    is_shared = all(Path(f"{path.resolve()}{ending}").exists() for ending in ("-wal", "-shm"))
    return _connect(path, "mode=ro" if is_shared else "immutable=1")


def _connect(path: Path, option: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?{option}", uri=True)
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection
