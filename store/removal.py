"""Takes answers out of the figures, brings them back, or erases them."""

import json
from collections.abc import Sequence

from askance.store.connection import Connection
from askance.store.runs import IS_EMPTY, SET_STATUS, Runs
from askance.store.search import Where

_LISTED = "IN (SELECT value FROM json_each(?1))"
_OF_RUNS = "run_id IN (SELECT value FROM json_each(?2))"


class Removal:
    """Where runs are given, an answer leaves only those, and stays in any other run that has it."""

    def __init__(self, connection: Connection, runs: Runs) -> None:
        self._connection = connection
        self._runs = runs

    def matching(self, where: Where, runs: Sequence[int], *, removed: bool) -> list[int]:
        """The matching answers that have been removed, or those that have not."""
        marked = f"""(answers.removed OR EXISTS (
            SELECT 1 FROM run_answers WHERE answer_id = answers.id AND removed
                AND (run_id IN ({", ".join(map(str, runs))}) OR {not runs})))"""
        unmarked = f"NOT {marked}" if runs else "status != 'removed'"
        state = marked if removed else unmarked
        sql = f"SELECT id FROM answers WHERE {where.sql} AND {state} ORDER BY id"
        return [row[0] for row in self._connection.scan(sql, where.values)]

    def in_other_runs(self, ids: Sequence[int], runs: Sequence[int], *, forever: bool) -> set[int]:
        """A removed run can be restored, so it too keeps its answers from being erased."""
        sql = f"""SELECT answer_id FROM run_answers
            WHERE answer_id {_LISTED} AND (NOT removed OR {forever}) AND NOT {_OF_RUNS}"""
        rows = self._connection.rows(sql, [json.dumps(ids), json.dumps(runs)]) if runs else []
        return {answer_id for (answer_id,) in rows}

    def grades_on(self, ids: Sequence[int]) -> int:
        """How many grades by people and judges serve these answers."""
        cases = f"SELECT case_key FROM answers WHERE id {_LISTED}"
        sql = f"SELECT count(*) FROM opinions WHERE case_key IN ({cases})"
        return int(self._connection.value(sql, [json.dumps(ids)]))

    def models_of(self, ids: Sequence[int]) -> dict[str, int]:
        sql = f"""SELECT model, count(*) FROM answers JOIN setups ON setups.id = setup_id
            WHERE answers.id {_LISTED} GROUP BY model"""
        return dict(self._connection.rows(sql, [json.dumps(ids)]))

    def remove(self, ids: Sequence[int], runs: Sequence[int]) -> None:
        listed = json.dumps(ids)
        with self._connection.write() as db:
            if runs:
                db.execute(
                    f"UPDATE run_answers SET removed = 1 WHERE answer_id {_LISTED} AND {_OF_RUNS}",
                    [listed, json.dumps(runs)],
                )
            else:
                db.execute(f"UPDATE answers SET removed = 1 WHERE id {_LISTED}", [listed])
            db.execute(f"{SET_STATUS} WHERE id {_LISTED}", [listed])
            if runs:
                self._runs.settle_items()

    def restore(self, ids: Sequence[int], runs: Sequence[int]) -> int:
        """Returns how many had been out of the figures, and not kept in by another run."""
        listed = json.dumps(ids)
        with self._connection.write() as db:
            sql = f"SELECT count(*) FROM answers WHERE id {_LISTED} AND status = 'removed'"
            restored = int(self._connection.value(sql, [listed]))
            db.execute(
                f"""UPDATE run_answers SET removed = 0
                WHERE answer_id {_LISTED} AND ({_OF_RUNS} OR {not runs})""",
                [listed, json.dumps(runs)],
            )
            db.execute(f"UPDATE answers SET removed = 0 WHERE id {_LISTED}", [listed])
            db.execute(f"{SET_STATUS} WHERE id {_LISTED}", [listed])
            self._runs.settle_items()
            return restored

    def erase(self, ids: Sequence[int], runs: Sequence[int]) -> None:
        """Delete the answers, and whatever only they needed."""
        with self._connection.write() as db:
            kept = self.in_other_runs(ids, runs, forever=True)
            db.execute(
                f"DELETE FROM run_answers WHERE answer_id {_LISTED} AND {_OF_RUNS}",
                [json.dumps(list(kept)), json.dumps(runs)],
            )
            db.execute(f"{SET_STATUS} WHERE id {_LISTED}", [json.dumps(list(kept))])
            listed = json.dumps([each for each in ids if each not in kept])
            for statement in _ERASE_ANSWERS:
                db.execute(statement, [listed])
            for statement in _ERASE_UNUSED:
                db.execute(statement)
            self._runs.settle_items()
        self._connection.compact()


_ERASE_ANSWERS = (
    # A grade serves its whole case, so it passes to an answer that stays.
    f"""UPDATE grades SET answer_id = coalesce(
        (SELECT min(id) FROM answers WHERE case_key = grades.case_key AND id NOT {_LISTED}),
        answer_id
    ) WHERE answer_id {_LISTED}""",
    f"DELETE FROM grades WHERE answer_id {_LISTED}",
    f"DELETE FROM remarks WHERE answer_id {_LISTED}",
    f"DELETE FROM run_answers WHERE answer_id {_LISTED}",
    f"DELETE FROM transcripts WHERE trial IN (SELECT trial FROM answers WHERE id {_LISTED})",
    f"DELETE FROM maps WHERE key IN (SELECT map_key FROM answers WHERE id {_LISTED}) "
    f"AND key NOT IN (SELECT map_key FROM answers WHERE map_key NOT NULL AND id NOT {_LISTED})",
    f"DELETE FROM answers WHERE id {_LISTED}",
)
_ERASE_UNUSED = (
    "DELETE FROM items WHERE id NOT IN (SELECT item_id FROM answers UNION "
    "SELECT item_id FROM submitted)",
    "DELETE FROM setups WHERE id NOT IN (SELECT setup_id FROM answers UNION "
    "SELECT setup_id FROM submitted)",
    "DELETE FROM images WHERE source NOT IN (SELECT source FROM items)",
    "DELETE FROM renditions WHERE source NOT IN (SELECT source FROM items)",
    "DELETE FROM datasets WHERE name NOT IN (SELECT dataset FROM items)",
    "DELETE FROM display_names WHERE name NOT IN (SELECT dataset FROM items UNION "
    "SELECT model FROM setups)",
    "DELETE FROM spot_checks WHERE case_key NOT IN (SELECT case_key FROM grades)",
    "UPDATE jobs SET run_id = NULL WHERE ending NOT NULL",
    f"DELETE FROM runs WHERE {IS_EMPTY}",
)
