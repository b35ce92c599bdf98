"""Writes and finds answers."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from askance.store.catalog import Catalog
from askance.store.connection import Connection
from askance.store.errors import StoreError
from askance.store.grades import Grades
from askance.store.records import Answer, Case, Condition, NewAnswer, Reading
from askance.store.runs import Runs
from askance.store.search import Where

MAX_ANSWERS = 10_000_000
MAX_ID = 2**63 - 1
_REUSED = (
    *("setup_id", "corruption", "severity", "seed", "text", "follow_up", "outcome", "answer"),
    *("confidence", "token_confidence", "agreement", "low", "high", "measures"),
    *("map_key", "masked_fraction", "uncertainty", "mask_seconds"),
    *("error", "model_version", "seconds", "created"),
)


class Answers:
    def __init__(
        self, connection: Connection, catalog: Catalog, grades: Grades, runs: Runs
    ) -> None:
        self._connection = connection
        self._catalog = catalog
        self._grades = grades
        self._runs = runs

    def add(self, answer: NewAnswer, case: Case | None, run_id: int | None) -> int | None:
        """Commit an answer, its rule grade and its run. Only a failed answer is ever replaced."""
        row = _row(answer)
        with self._connection.write() as db:
            written = db.execute(_insertion(*row), list(row.values())).fetchall()
            db.execute("DELETE FROM claims WHERE trial = ?", (answer.trial,))
            if not written:
                return None
            answer_id = int(written[0][0])
            if answer.exchanges:
                self.keep_transcript(answer.trial, answer.exchanges)
            self._grades.file_under(answer_id, case)
            self._runs.add_answer(answer_id, run_id)
            return answer_id

    def copy(self, original: str, trial: str, item_id: str) -> Answer | None:
        """Give another data set's item the answer to trial `original`, with its notes."""
        with self._connection.write() as db:
            written = db.execute(
                f"""INSERT INTO answers (trial, item_id, cost, {", ".join(_REUSED)})
                SELECT ?2, ?3, 0, {", ".join(_REUSED)} FROM answers WHERE trial = ?1
                {_replacing_failure("cost", *_REUSED)}""",
                (original, trial, item_id),
            ).fetchall()
            if not written:
                return None
            answer_id = int(written[0][0])
            self.keep_transcript(trial, self.transcript(original))
            db.execute(
                """INSERT INTO remarks (answer_id, kind, text, grader, created)
                SELECT ?, kind, text, grader, created FROM remarks
                WHERE answer_id = (SELECT id FROM answers WHERE trial = ?) ORDER BY id""",
                (answer_id, original),
            )
            self._runs.add_answer(answer_id, None)
            return self.get(answer_id)

    def set_reading(self, answer: Answer) -> None:
        """Replace all that is derived from the reply, apart from its grade."""
        reading = answer.reading
        with self._connection.write() as db:
            db.execute(
                """UPDATE answers SET outcome = ?, answer = ?, confidence = ?, low = ?, high = ?,
                    token_confidence = ?, agreement = ? WHERE id = ?""",
                (
                    *(reading.outcome, reading.answer, reading.confidence),
                    *(reading.interval or (None, None)),
                    *(answer.token_confidence, answer.agreement, answer.id),
                ),
            )

    def reader_version(self) -> int:
        """That of the code which read the stored replies. Format 1 had the first."""
        sql = "SELECT version FROM versions WHERE part = 'reader'"
        return int(self._connection.value(sql) or 1)

    def set_reader_version(self, version: int) -> None:
        with self._connection.write() as db:
            db.execute("INSERT OR REPLACE INTO versions VALUES ('reader', ?)", [version])

    def keep_transcript(self, trial: str, exchanges: list[dict[str, Any]]) -> None:
        with self._connection.write() as db:
            db.execute(
                "INSERT OR REPLACE INTO transcripts VALUES (?, ?)", (trial, json.dumps(exchanges))
            )

    def transcript(self, trial: str) -> list[dict[str, Any]]:
        """The exchanges of a trial, finished or not."""
        saved = self._connection.value("SELECT exchanges FROM transcripts WHERE trial = ?", [trial])
        return list(json.loads(saved or "[]"))

    def any_counted(self, item_id: str) -> bool:
        sql = "SELECT 1 FROM answers WHERE item_id = ? AND status = 'counted' LIMIT 1"
        return bool(self._connection.value(sql, [item_id]))

    def answered_trials(self, item_id: str) -> set[str]:
        sql = "SELECT trial FROM answers WHERE item_id = ? AND outcome != 'failed'"
        return {trial for (trial,) in self._connection.rows(sql, [item_id])}

    def with_id(self, answer_id: int) -> Answer | None:
        return next(iter(self._find("id = ?", answer_id)), None)

    def get(self, answer_id: int) -> Answer:
        if answer := self.with_id(answer_id):
            return answer
        raise StoreError(f"{self._connection.path} has no answer {answer_id}.")

    def of_trial(self, trial: str) -> Answer | None:
        return next(iter(self._find("trial = ?", trial)), None)

    def of_item(self, item_id: str) -> list[Answer]:
        return self._find("item_id = ?", item_id)

    def of_question(self, source: str, question: str, task: str) -> list[Answer]:
        """In whichever data set."""
        items = "SELECT id FROM items WHERE source = ? AND question = ? AND task = ?"
        return self._find(f"item_id IN ({items})", source, question, task)

    def room(self) -> int:
        """How many more the study may hold."""
        return MAX_ANSWERS - self.count()

    def count(self, up_to: int = MAX_ID) -> int:
        # SQLite counts a whole table several times as fast as a range of it.
        sql = "SELECT (SELECT count(*) FROM answers) - (SELECT count(*) FROM answers WHERE id > ?)"
        return int(self._connection.value(sql, [up_to]))

    def check_room(self, more: int, origin: object) -> None:
        if more > self.room():
            raise StoreError(
                f"{origin} would take {self._connection.path} past the limit of {MAX_ANSWERS:,} "
                "answers. Start another study with --db."
            )

    def any(self) -> bool:
        return bool(self._connection.value("SELECT 1 FROM answers LIMIT 1"))

    def ids(self, after: int = 0) -> list[int]:
        # As one value, which is several times as fast as a million rows.
        sql = "SELECT json_group_array(id) FROM answers WHERE id > ?"
        return sorted(json.loads(self._connection.value(sql, (after,))))

    def columns(self, names: Sequence[str], where: Where) -> Iterator[Any]:
        """Stream the named columns of the matching answers."""
        sql = f"SELECT {', '.join(names)} FROM answers WHERE {where.sql} ORDER BY id"
        return self._connection.scan(sql, where.values)

    def given_cases(self, where: Where) -> Iterator[Any]:
        """The case and id of each matching answer whose case a person or a judge has graded."""
        sql = f"""SELECT case_key, id FROM answers
            WHERE case_key IN (SELECT case_key FROM given_grades) AND {where.sql}"""
        return self._connection.scan(sql, where.values)

    def results(self, where: Where) -> Iterator[dict[str, Any]]:
        """Stream the `all_results` view, with its JSON columns decoded."""
        sql = f"SELECT * FROM all_results AS answers WHERE {where.sql} ORDER BY {where.order}"
        for row in self._connection.scan(sql, where.values):
            result = dict(zip(row.keys(), row, strict=True))
            for name in ("reference", "settings", "labels", "rulings"):
                result[name] = json.loads(result[name])
            yield result

    def _find(self, where: str, *values: object) -> list[Answer]:
        rows = self._connection.rows(f"SELECT * FROM answers WHERE {where} ORDER BY id", values)
        return [self._answer(row) for row in rows]

    def _answer(self, row: Any) -> Answer:
        item = self._catalog.item(row["item_id"])
        assert item is not None  # The foreign key sees to it.
        interval = None if row["low"] is None else (row["low"], row["high"])
        return Answer(
            id=row["id"],
            trial=row["trial"],
            item=item,
            setup=self._catalog.setup(row["setup_id"]),
            condition=Condition(row["corruption"], row["severity"], row["seed"]),
            text=row["text"],
            reading=Reading(row["outcome"], row["answer"], row["confidence"], interval),
            follow_up=row["follow_up"],
            token_confidence=row["token_confidence"],
            agreement=row["agreement"],
            map_key=row["map_key"],
            error=row["error"],
            case_key=row["case_key"],
            verdict=row["verdict"],
            graded_by=row["graded_by"],
            status=row["status"],
        )


@cache
def _insertion(*columns: str) -> str:
    return f"""INSERT INTO answers ({", ".join(columns)}) VALUES ({", ".join("?" * len(columns))})
        {_replacing_failure(*columns)}"""


def _replacing_failure(*columns: str) -> str:
    replace = ", ".join(f"{column} = excluded.{column}" for column in {*columns, "created"})
    return f"ON CONFLICT (trial) DO UPDATE SET {replace} WHERE outcome = 'failed' RETURNING id"


def _row(answer: NewAnswer) -> dict[str, object]:
    low, high = answer.reading.interval or (None, None)
    return {
        "trial": answer.trial,
        "item_id": answer.item.id,
        "setup_id": answer.setup.id,
        "corruption": answer.condition.corruption,
        "severity": answer.condition.severity,
        "seed": answer.condition.seed,
        "outcome": answer.reading.outcome,
        "answer": answer.reading.answer,
        "confidence": answer.reading.confidence,
        "token_confidence": answer.token_confidence,
        "agreement": answer.agreement,
        "low": low,
        "high": high,
        "text": answer.text,
        "follow_up": answer.follow_up,
        "map_key": answer.map_key,
        "masked_fraction": answer.masked_fraction,
        "uncertainty": answer.uncertainty,
        "mask_seconds": answer.mask_seconds,
        "error": answer.error,
        "model_version": answer.model_version,
        "cost": answer.cost,
        "seconds": answer.seconds,
    } | ({"created": answer.created} if answer.created else {})
