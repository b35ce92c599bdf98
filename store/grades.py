"""The append-only log of grades, and the verdict that stands for each case."""

from askance.store.connection import Connection
from askance.store.records import Case, Grader, Verdict

# A person outranks a judge and a judge outranks a rule; among equals the latest stands.
_STANDING = """
UPDATE answers SET (verdict, graded_by) = (
    SELECT verdict, kind FROM live_grades WHERE case_key = ?1
    ORDER BY kind = 'person' DESC, kind = 'judge' DESC, id DESC LIMIT 1
)
"""


class Grades:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, answer_id: int, case_key: str, verdict: Verdict, grader: Grader) -> None:
        self._append(answer_id, case_key, verdict, grader, undoes=None)

    def undo(self, grader: Grader) -> int | None:
        """Withdraw the grader's latest grade, and return the answer that it was given to."""
        with self._connection.write():
            latest = self._connection.rows(
                """SELECT id, case_key, answer_id FROM live_grades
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
        with self._connection.write() as db:
            if case and case.rule and case.verdict and case.verdict != self._ruling(case.key):
                self.add(answer_id, case.key, case.verdict, Grader("rule", case.rule))
            db.execute(f"{_STANDING}, case_key = ?1 WHERE id = ?2", (case and case.key, answer_id))

    def _ruling(self, case_key: str) -> Verdict | None:
        verdict: Verdict | None = self._connection.value(
            """SELECT verdict FROM live_grades WHERE case_key = ? AND kind = 'rule'
            ORDER BY id DESC LIMIT 1""",
            (case_key,),
        )
        return verdict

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
                """INSERT INTO grades (case_key, answer_id, verdict, kind, grader, undoes)
                VALUES (?, ?, ?, ?, ?, ?)""",
                (case_key, answer_id, verdict, grader.kind, grader.name, undoes),
            )
            db.execute(f"{_STANDING} WHERE case_key = ?1", (case_key,))
