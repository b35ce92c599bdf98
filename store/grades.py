"""The append-only log of grades and remarks, and the verdict that stands for each case."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from askance.store.connection import Connection
from askance.store.records import Case, Grader, Reading, Verdict, fingerprint

# A grade revises those that its grader had given in that file. So two copies that were graded
# under one name hold two opinions.
_UNREVISED = """SELECT case_key, grader, verdict, created FROM given_grades AS own
WHERE kind = 'person' AND NOT EXISTS (
    SELECT 1 FROM given_grades WHERE case_key = own.case_key AND instr(revises, hex(own.uid))
)"""
DISPUTED = f"""SELECT case_key FROM ({_UNREVISED})
GROUP BY case_key HAVING min(verdict) != max(verdict)"""

# A person outranks a judge and a judge outranks a rule; among equals the latest stands.
# Grades from two files can share a moment, and must then rank alike in both.
SET_VERDICT = """UPDATE answers SET (verdict, graded_by, grader) = (
    SELECT verdict, kind, grader FROM (
        SELECT verdict, kind, grader, created FROM given_grades WHERE case_key = answers.case_key
        UNION ALL SELECT answers.rule_verdict, 'rule', answers.rule, '' WHERE answers.rule NOT NULL
    ) ORDER BY kind = 'person' DESC, kind = 'judge' DESC, created DESC, grader, verdict LIMIT 1
)"""


def _not_before(rows: str) -> str:
    """Now, but after those rows: a clock that was wrong must not outrank a later decision."""
    after = f"SELECT strftime('%Y-%m-%dT%H:%M:%fZ', max(created), '+0.001 seconds') FROM {rows}"
    return f"max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce(({after}), ''))"


class Grades:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, answer_id: int, case_key: str, verdict: Verdict, grader: Grader) -> None:
        self._append(answer_id, case_key, verdict, grader, undoes=None)

    def undo(self, grader: Grader) -> int | None:
        """Withdraw the grader's latest grade, and return the answer that it was given to."""
        with self._connection.write():
            latest = self._connection.rows(
                """SELECT id, case_key, answer_id FROM given_grades
                WHERE kind = ? AND grader = ? ORDER BY id DESC LIMIT 1""",
                (grader.kind, grader.name),
            )
            if not latest:
                return None
            grade_id, case_key, answer_id = latest[0]
            self._append(answer_id, case_key, None, grader, undoes=grade_id)
            return int(answer_id)

    def file_under(self, answer_id: int, case: Case | None) -> None:
        """Give an answer its case, and with it any grade that the case already has."""
        # A rule's verdict is the answer's own, since data sets that share a case may differ in it.
        columns = (case.key, case.rule, case.verdict, case.soft_accuracy) if case else [None] * 4
        with self._connection.write() as db:
            db.execute(
                """UPDATE answers SET case_key = ?, rule = ?, rule_verdict = ?, soft_accuracy = ?
                WHERE id = ?""",
                (*columns, answer_id),
            )
            db.execute(f"{SET_VERDICT} WHERE id = ?", [answer_id])

    def graded_cases(self) -> set[str]:
        return {key for (key,) in self._connection.rows("SELECT case_key FROM given_grades")}

    def verdicts_in(self, case_key: str) -> set[Verdict | None]:
        sql = "SELECT DISTINCT verdict FROM answers WHERE case_key = ? AND verdict NOT NULL"
        return {verdict for (verdict,) in self._connection.rows(sql, [case_key])}

    def follow(self, old_key: str, new_key: str, answer_id: int) -> None:
        """Give a case's grades to the case that its answers, or some of them, have moved to."""
        with self._connection.write() as db:
            if self._connection.value("SELECT 1 FROM answers WHERE case_key = ?", [old_key]):
                db.execute(
                    """INSERT INTO grades (case_key, answer_id, verdict, kind, grader, created)
                    SELECT ?2, ?3, verdict, kind, grader, created FROM given_grades AS own
                    WHERE case_key = ?1 AND NOT EXISTS (
                        SELECT 1 FROM given_grades
                        WHERE case_key = ?1 AND instr(revises, hex(own.uid))
                    )""",
                    (old_key, new_key, answer_id),
                )
            else:
                for table in ("grades", "OR IGNORE spot_checks"):
                    db.execute(
                        f"UPDATE {table} SET case_key = ? WHERE case_key = ?", (new_key, old_key)
                    )
            db.execute(f"{SET_VERDICT} WHERE case_key = ?", [new_key])

    def kinds_of_remark(self, answer_id: int) -> set[str]:
        sql = "SELECT kind FROM remarks WHERE answer_id = ?"
        return {kind for (kind,) in self._connection.rows(sql, [answer_id])}

    def given_by(self, case_key: str, grader: Grader) -> Verdict | None:
        verdict: Verdict | None = self._connection.value(
            "SELECT verdict FROM opinions WHERE case_key = ? AND +kind = ? AND +grader = ?",
            (case_key, grader.kind, grader.name),
        )
        return verdict

    def opinions(self) -> Iterator[Any]:
        """Kind, grader, case and verdict of each judge's and person's latest on a case."""
        return self._connection.scan("SELECT kind, grader, case_key, verdict FROM opinions")

    def disputes(self) -> Iterator[Any]:
        """An answer of the case, a person and their verdict, where grades differ."""
        return self._connection.scan(
            f"""SELECT (SELECT min(id) FROM answers WHERE case_key = own.case_key) AS answer,
                grader, verdict
            FROM ({_UNREVISED}) AS own WHERE case_key IN ({DISPUTED}) AND answer NOT NULL
            ORDER BY answer, grader, created"""
        )

    def is_disputed(self, case_key: str) -> bool:
        sql = f"SELECT count(DISTINCT verdict) > 1 FROM ({_UNREVISED}) WHERE case_key = ?"
        return bool(self._connection.value(sql, [case_key]))

    def draw_spot_check(self, judged: Sequence[int], count: int) -> list[int]:
        """Of these answers, one for each case, draw and record some that are not yet checked."""
        by_person = "case_key IN (SELECT case_key FROM given_grades WHERE kind = 'person')"
        with self._connection.write() as db:
            db.execute(f"UPDATE spot_checks SET drawn = 0 WHERE NOT {by_person}")
            # What a person had graded before any draw is known, and needs no sample.
            pool = db.execute(
                f"""SELECT case_key, answers.id, drawn FROM answers
                LEFT JOIN spot_checks USING (case_key)
                WHERE answers.id IN (SELECT value FROM json_each(?))
                    AND (drawn NOT NULL OR NOT {by_person}) ORDER BY case_key""",
                [json.dumps(judged)],
            ).fetchall()
            unchecked = [(case, answer_id) for case, answer_id, drawn in pool if not drawn]
            drawn = dict(random.Random(0).sample(unchecked, min(count, len(unchecked))))
            # Cases that have been in the same pools have had the same chance.
            cases = [case for case, _, _ in pool]
            db.execute(
                """INSERT INTO spot_checks
                SELECT value, ?3, value IN (SELECT value FROM json_each(?2)) FROM json_each(?1)
                WHERE true ON CONFLICT (case_key) DO UPDATE SET drawn = drawn OR excluded.drawn,
                    stratum = iif(instr(stratum, ?3), stratum, stratum || ?3)""",
                (json.dumps(cases), json.dumps(list(drawn)), fingerprint(cases)[:8]),
            )
            return list(drawn.values())

    def spot_checks(self) -> Iterator[Any]:
        """Case, whether it is checked, its stratum's checked share, and the judge's verdict."""
        return self._connection.scan(
            """SELECT case_key, checked, avg(checked) OVER (PARTITION BY stratum), (
                SELECT verdict FROM given_grades WHERE case_key = own.case_key AND +kind = 'judge'
                ORDER BY created DESC, grader, verdict LIMIT 1
            ) FROM (
                SELECT case_key, stratum, drawn AND EXISTS (
                    SELECT 1 FROM given_grades
                    WHERE case_key = spot_checks.case_key AND +kind = 'person'
                ) AS checked FROM spot_checks
            ) AS own"""
        )

    def add_note(self, answer_id: int, text: str, grader: str) -> None:
        self._remark(answer_id, "note", text, grader)

    def notes(self, answer_id: int) -> list[str]:
        sql = "SELECT text FROM remarks WHERE answer_id = ? AND kind = 'note' ORDER BY id"
        return [text for (text,) in self._connection.rows(sql, (answer_id,))]

    def add_ruling(self, answer_id: int, text: str, grader: str) -> None:
        self._remark(answer_id, "ruling", text, grader)

    def rulings(self, answer_id: int | None = None) -> list[tuple[int, str]]:
        """The rulings on the mentions of one answer, or of all, oldest first."""
        only, values = ("AND answer_id = ?", [answer_id]) if answer_id else ("", [])
        sql = (
            f"SELECT answer_id, text FROM remarks WHERE kind = 'ruling' {only} ORDER BY created, id"
        )
        return [(key, text) for key, text in self._connection.rows(sql, values)]

    def correct(self, answer_id: int, before: Reading, after: Reading, grader: str) -> None:
        """Replace a misread confidence or interval. The log keeps what it was."""
        low, high = after.interval or (None, None)
        change = f"{before.interval or before.confidence} -> {after.interval or after.confidence}"
        with self._connection.write() as db:
            self._remark(answer_id, "correction", change, grader)
            db.execute(
                "UPDATE answers SET confidence = ?, low = ?, high = ? WHERE id = ?",
                (after.confidence, low, high, answer_id),
            )

    def keep_reading(self, answer_id: int, reading: Reading) -> None:
        """Log a reading that is about to be replaced."""
        self._remark(answer_id, "earlier reading", json.dumps(asdict(reading)), "askance")

    def _remark(self, answer_id: int, kind: str, text: str, grader: str) -> None:
        with self._connection.write() as db:
            db.execute(
                f"""INSERT INTO remarks (answer_id, kind, text, grader, created)
                VALUES (?1, ?2, ?3, ?4, {_not_before("remarks WHERE answer_id = ?1")})""",
                (answer_id, kind, text, grader),
            )

    def _append(
        self,
        answer_id: int,
        case_key: str,
        verdict: Verdict | None,
        grader: Grader,
        undoes: int | None,
    ) -> None:
        with self._connection.write() as db:
            db.execute(
                f"""INSERT INTO grades
                    (case_key, answer_id, verdict, kind, grader, undoes, created, revises)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, {_not_before("grades WHERE case_key = ?1")}, (
                    SELECT coalesce(group_concat(hex(uid)), '') FROM given_grades
                    WHERE case_key = ?1 AND +kind = ?4 AND +grader = ?5
                ))""",
                (case_key, answer_id, verdict, grader.kind, grader.name, undoes),
            )
            db.execute(f"{SET_VERDICT} WHERE case_key = ?", [case_key])
