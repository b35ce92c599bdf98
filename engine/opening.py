"""Opens a study file, with its replies read as this version reads them."""

import logging
from pathlib import Path

from askance.engine.text import counted, one_line
from askance.store.file import Store

READER_VERSION = 2
"""Raise it when a change to the reader or the rules should reach stored answers."""


def open_store(path: Path, *, create: bool, read_only: bool = False) -> Store:
    """A read-only study is left as it is, and only a temporary copy of it is upgraded."""
    store = Store(path, create=create, read_only=read_only)
    try:
        if store.answers.reader_version() < READER_VERSION:
            _read_again(store)
    except BaseException:
        store.close()
        raise
    store.finish_opening()
    return store


def _read_again(store: Store) -> None:
    """All of it or nothing, so an upgrade that is interrupted starts over."""
    with store.transaction():
        # Another process may have done it while this one waited for the lock.
        if store.answers.any() and store.answers.reader_version() < READER_VERSION:
            from askance.engine.grading.rereading import reread_study

            log, name = logging.getLogger("askance"), one_line(store.path.name)
            if store.read_only:
                name = f"a temporary copy of {name}"
            log.warning(f"Upgrading {name}: reading {store.answers.count():,} replies again.")
            log.warning(f"{counted(reread_study(store), 'answer')} now read differently.")
        store.answers.set_reader_version(READER_VERSION)
