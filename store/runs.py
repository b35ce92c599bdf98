"""A study's runs, and which answers the figures rest on."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal

from askance.store.connection import Connection
from askance.store.records import Condition

RunKind = Literal["run", "import", "upgrade"]
"""`upgrade` holds all that a file had before it kept runs."""

# Kept in a column, so that the queue's indexes and a report's scan need no join.
SET_STATUS = """UPDATE answers SET status = CASE
    WHEN removed OR (SELECT min(removed) FROM run_answers WHERE answer_id = answers.id)
        THEN 'removed'
    WHEN (SELECT superseded FROM items WHERE id = item_id) THEN 'superseded'
    WHEN EXISTS (SELECT 1 FROM run_answers WHERE answer_id = answers.id) THEN 'counted'
    ELSE 'explored' END"""
IS_EMPTY = """NOT EXISTS (SELECT 1 FROM run_answers WHERE run_id = runs.id)
    AND NOT EXISTS (SELECT 1 FROM jobs WHERE run_id = runs.id)"""
_IS_LIVE = """(EXISTS (SELECT 1 FROM run_answers WHERE run_id = runs.id AND removed = 0)
    OR NOT EXISTS (SELECT 1 FROM run_answers WHERE run_id = runs.id))"""


@dataclass(frozen=True, slots=True)
class RecordedRun:
    id: int
    kind: RunKind
    design: dict[str, Any]
    created: str
    last_started: str


@dataclass(frozen=True, slots=True)
class RunTotals:
    answers: int = 0
    failed: int = 0
    removed: int = 0
    superseded: int = 0


class Runs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def start(self, key: str, kind: RunKind, design: dict[str, Any]) -> int:
        """Record a run, or resume the one with this key. Returns its number."""
        with self._connection.write() as db:
            # Not an upsert, which would use up a number at each resumption.
            resumed = db.execute(
                """UPDATE runs SET design = ?2, last_started = strftime('%Y-%m-%dT%H:%M:%fZ')
                WHERE key = ?1 RETURNING id""",
                (key, json.dumps(design)),
            ).fetchall()
            insert = "INSERT INTO runs (key, kind, design) VALUES (?, ?, ?) RETURNING id"
            rows = resumed or db.execute(insert, (key, kind, json.dumps(design))).fetchall()
            return int(rows[0][0])

    def add_answer(self, answer_id: int, run_id: int | None) -> None:
        with self._connection.write() as db:
            if run_id:
                db.execute(
                    # Even if the run has been erased meanwhile, the answer must be kept.
                    f"""INSERT OR IGNORE INTO run_answers
                    SELECT ?, id, NOT {_IS_LIVE} FROM runs WHERE id = ?""",
                    (answer_id, run_id),
                )
            db.execute(f"{SET_STATUS} WHERE id = ?", [answer_id])

    def adopt(
        self,
        run_id: int,
        item_ids: Sequence[str],
        setup_ids: Sequence[str],
        conditions: Iterable[Condition],
    ) -> None:
        """Add to the run the stored answers to any of its trials."""
        lists = item_ids, setup_ids, [astuple(each) for each in conditions]
        with self._connection.write() as db:
            added = db.execute(
                """INSERT OR IGNORE INTO run_answers (answer_id, run_id)
                SELECT id, ? FROM answers
                WHERE item_id IN (SELECT value FROM json_each(?))
                    AND setup_id IN (SELECT value FROM json_each(?))
                    AND json_array(corruption, severity, seed) IN (SELECT value FROM json_each(?))
                ORDER BY id""",
                (run_id, *map(json.dumps, lists)),
            ).rowcount
            if added:
                db.execute(f"{SET_STATUS} WHERE status != 'counted'")

    def note_items(self, run_id: int, item_ids: Sequence[str], *, superseded: bool) -> None:
        """Record that the run's data set lacked these items, or had them. Then `settle_items`."""
        with self._connection.write() as db:
            db.execute(
                "INSERT OR REPLACE INTO item_changes SELECT value, ?, ? FROM json_each(?)",
                (run_id, superseded, json.dumps(item_ids)),
            )

    def drop_if_empty(self, run_id: int) -> None:
        """A run that got no answer, as with a wrong key, leaves nothing to record."""
        with self._connection.write() as db:
            if db.execute(f"DELETE FROM runs WHERE id = ? AND {IS_EMPTY}", [run_id]).rowcount:
                self.settle_items()

    def settle_items(self) -> None:
        """The latest run that has not been removed says whether an item is in its data set."""
        latest = f"""coalesce((
            SELECT superseded FROM item_changes JOIN runs ON runs.id = run_id
            WHERE item_id = items.id AND {_IS_LIVE} ORDER BY last_started DESC, key LIMIT 1
        ), 0)"""
        with self._connection.write() as db:
            changed = db.execute(
                f"""UPDATE items SET superseded = NOT superseded
                WHERE (superseded OR id IN (SELECT item_id FROM item_changes))
                    AND superseded != {latest} RETURNING id"""
            ).fetchall()
            db.execute(
                f"{SET_STATUS} WHERE item_id IN (SELECT value FROM json_each(?))",
                [json.dumps([item_id for (item_id,) in changed])],
            )

    def any(self) -> bool:
        return bool(self._connection.value("SELECT 1 FROM runs LIMIT 1"))

    def all(self) -> list[RecordedRun]:
        rows = self._connection.rows(
            "SELECT id, kind, design, created, last_started FROM runs ORDER BY id"
        )
        return [RecordedRun(**{**row, "design": json.loads(row["design"])}) for row in rows]

    def totals(self, run_id: int | None = None) -> dict[int, RunTotals]:
        rows = self._connection.scan(
            """SELECT run_id, count(*), sum(outcome = 'failed'),
                sum(run_answers.removed OR answers.removed), sum(status = 'superseded')
            FROM run_answers JOIN answers ON answers.id = answer_id
            WHERE run_id = coalesce(?, run_id) GROUP BY run_id""",
            [run_id],
        )
        return {number: RunTotals(*counts) for number, *counts in rows}

    def with_live_answers(self) -> set[int]:
        """The runs that have not been removed as a whole."""
        rows = self._connection.rows(
            """SELECT id FROM runs WHERE EXISTS (
                SELECT 1 FROM run_answers JOIN answers ON answers.id = answer_id
                WHERE run_id = runs.id AND NOT run_answers.removed AND status = 'counted'
            ) OR NOT EXISTS (SELECT 1 FROM run_answers WHERE run_id = runs.id)"""
        )
        return {number for (number,) in rows}
