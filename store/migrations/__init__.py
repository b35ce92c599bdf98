"""The study file's schema. Version N is the first N steps; a released step never changes."""

from sqlite_utils import Database

from askance.store.migrations import format_1, format_2

APPLICATION_ID = int.from_bytes(b"askc", "big")
STEPS = [format_1.SCRIPT, format_2.SCRIPT]


def format_version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def upgrade(db: Database) -> None:
    """Apply the missing steps. The caller holds the write transaction."""
    for script in STEPS[format_version(db) :]:
        # One at a time, because executescript would commit half way through the upgrade.
        for statement in script.split(";"):
            db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {len(STEPS)}")
