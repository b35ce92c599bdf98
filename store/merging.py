"""Copies into a study whatever another study file has that it lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from askance.store.connection import Connection
from askance.store.grades import SET_VERDICT
from askance.store.runs import SET_STATUS

_SHARED_TABLES = (
    *("images", "renditions", "items", "setups", "vocabularies", "maps"),
    *("datasets", "display_names"),
)
# The grade follows from the log, and the id is this file's own.
_NOT_COPIED = ("id", "verdict", "graded_by", "grader")
_BOTH = "other.answers AS theirs JOIN main.answers AS ours USING (trial)"
_SAME_REPLY = "ours.text = theirs.text AND ours.outcome = theirs.outcome"
_UNLIKE_ITEMS = """SELECT id FROM other.items AS theirs JOIN main.items AS ours USING (id)
WHERE (ours.reference, ours.final_rule, ours.labels, ours.votes)
    != (theirs.reference, theirs.final_rule, theirs.labels, theirs.votes)"""
# In the order of the other file's rows, which is nearly that of this one's, and not by hash.
_COPIED = "temp.copied CROSS JOIN main.answers AS ours USING (trial)"
_RUN_NUMBERS = """SELECT ours.id AS here, theirs.id AS there
FROM other.runs AS theirs JOIN main.runs AS ours USING (key)"""


class Merging:
    """One transaction, with the other file attached as `other`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @classmethod
    @contextmanager
    def of(cls, connection: Connection, other: Path) -> Iterator["Merging"]:
        with connection.attached(other), connection.write() as db:
            # Only a failed answer is ever replaced.
            db.execute(
                """CREATE TEMP TABLE copied AS SELECT trial, theirs.id, theirs.item_id
                FROM other.answers AS theirs LEFT JOIN main.answers AS ours USING (trial)
                WHERE ours.id IS NULL OR (ours.outcome = 'failed' AND theirs.outcome != 'failed')"""
            )
            yield cls(connection)
            db.execute("DROP TABLE temp.copied")

    def unlike_images(self) -> Iterator[Any]:
        """Both PNG files, where one source image was stored with other bytes."""
        sql = """SELECT ours.png, theirs.png FROM other.images AS theirs
            JOIN main.images AS ours USING (source, size) WHERE ours.png != theirs.png"""
        with self._connection.write() as db:
            yield from db.execute(sql)

    def unlike_rendition(self) -> Any:
        """A condition that the two machines drew differently, and the other's libraries."""
        sql = """SELECT corruption, severity, theirs.libraries FROM other.renditions AS theirs
            JOIN main.renditions AS ours USING (corruption, severity, seed, source, size)
            WHERE ours.pixels != theirs.pixels LIMIT 1"""
        return next(iter(self._connection.rows(sql)), None)

    def unlike_items(self) -> int:
        return self._count(f"({_UNLIKE_ITEMS})")

    def unlike_replies(self) -> int:
        replied = "'failed' NOT IN (ours.outcome, theirs.outcome)"
        return self._count(f"{_BOTH} WHERE {replied} AND NOT ({_SAME_REPLY})")

    def new_answers(self) -> int:
        return self._count("temp.copied")

    def copy_answers(self) -> None:
        """Each with its case and the rule's verdict."""
        with self._connection.write() as db:
            for table in _SHARED_TABLES:
                db.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM other.{table}")
            names = [name for name in db["answers"].columns_dict if name not in _NOT_COPIED]
            replace = ", ".join(f"{name} = excluded.{name}" for name in names)
            db.execute(
                f"""INSERT INTO main.answers ({", ".join(names)})
                SELECT {", ".join(names)} FROM other.answers
                WHERE id IN (SELECT id FROM temp.copied) ORDER BY id
                ON CONFLICT (trial) DO UPDATE SET {replace}"""
            )
            db.execute(
                """INSERT OR REPLACE INTO main.transcripts
                SELECT transcripts.* FROM temp.copied CROSS JOIN other.transcripts USING (trial)"""
            )
            db.execute(f"{SET_VERDICT} WHERE id IN (SELECT ours.id FROM {_COPIED})")

    def copy_runs(self) -> None:
        """The same design is one run in both files. What this study has removed stays removed."""
        with self._connection.write() as db:
            db.execute(
                """INSERT INTO main.runs (key, kind, design, created, last_started)
                SELECT key, kind, design, created, last_started FROM other.runs
                WHERE key NOT IN (SELECT key FROM main.runs) ORDER BY id"""
            )
            db.execute(
                f"""INSERT OR IGNORE INTO main.run_answers
                SELECT ours.id, here, member.removed FROM {_BOTH}
                JOIN other.run_answers AS member ON answer_id = theirs.id
                JOIN ({_RUN_NUMBERS}) ON there = run_id
                WHERE ours.status != 'removed' OR theirs.status = 'removed'"""
            )
            db.execute(
                f"""INSERT OR IGNORE INTO main.item_changes SELECT item_id, here, superseded
                FROM other.item_changes JOIN ({_RUN_NUMBERS}) ON there = run_id"""
            )
            db.execute(
                f"{SET_STATUS} WHERE status != 'counted' OR id IN (SELECT ours.id FROM {_COPIED})"
            )

    def removed_only_there(self) -> int:
        return self._count(f"{_BOTH} WHERE theirs.status = 'removed' AND ours.status = 'counted'")

    def copied_to_unlike_items(self) -> list[tuple[int, int]]:
        """Each new answer's id here and there, where it was graded against other references."""
        sql = f"""SELECT ours.id, copied.id FROM {_COPIED}
            WHERE copied.item_id IN ({_UNLIKE_ITEMS}) ORDER BY ours.id"""
        return [(here, there) for here, there in self._connection.rows(sql)]

    def copy_jobs(self) -> None:
        """With the turns that are paid for, so that the joined study buys neither again."""
        with self._connection.write() as db:
            db.execute(
                """INSERT INTO main.transcripts SELECT * FROM other.transcripts
                WHERE trial NOT IN (SELECT trial FROM main.answers WHERE outcome != 'failed')
                ON CONFLICT (trial) DO UPDATE SET exchanges = excluded.exchanges
                WHERE json_array_length(excluded.exchanges) > json_array_length(exchanges)"""
            )
            names = ", ".join(name for name in db["jobs"].columns_dict if name != "run_id")
            db.execute(
                f"""INSERT INTO main.jobs ({names}, run_id)
                SELECT {names}, (SELECT here FROM ({_RUN_NUMBERS}) WHERE there = run_id)
                FROM other.jobs WHERE true
                ON CONFLICT (id) DO UPDATE SET remote = coalesce(remote, excluded.remote),
                    ending = coalesce(ending, excluded.ending)"""
            )
            ended = "(SELECT id FROM main.jobs WHERE ending NOT NULL)"
            db.execute(f"DELETE FROM main.submitted WHERE job IN {ended}")
            db.execute(
                f"""INSERT OR IGNORE INTO main.submitted
                SELECT * FROM other.submitted WHERE job NOT IN {ended}"""
            )

    def copy_corrections(self) -> list[int]:
        """Where the other file has the later correction of a confidence. Returns those answers."""
        latest = """(SELECT coalesce(max(created), '') FROM {}.remarks
            WHERE answer_id = {}.id AND kind = 'correction')"""
        with self._connection.write() as db:
            rows = db.execute(
                f"""UPDATE main.answers AS ours
                SET confidence = theirs.confidence, low = theirs.low, high = theirs.high
                FROM other.answers AS theirs
                WHERE ours.trial = theirs.trial AND {_SAME_REPLY}
                    AND theirs.id IN (SELECT answer_id FROM other.remarks WHERE kind = 'correction')
                    AND {latest.format("other", "theirs")} > {latest.format("main", "ours")}
                RETURNING id"""
            )
            return [answer_id for (answer_id,) in rows.fetchall()]

    def copy_remarks(self) -> int:
        with self._connection.write() as db:
            return db.execute(
                f"""INSERT OR IGNORE INTO main.remarks (uid, answer_id, kind, text, grader, created)
                SELECT uid, ours.id, kind, remarks.text, remarks.grader, remarks.created
                FROM {_BOTH} JOIN other.remarks ON answer_id = theirs.id
                WHERE {_SAME_REPLY} ORDER BY remarks.id"""
            ).rowcount

    def copy_grades(self) -> int:
        """People's and judges', with their undos. Those of the rules came with the answers."""
        copy = f"""INSERT OR IGNORE INTO main.grades
                (uid, case_key, answer_id, verdict, kind, grader, created, revises, undoes)
            SELECT log.uid, log.case_key, ours.id, log.verdict, kind, log.grader, log.created,
            revises, (
                SELECT here.id FROM other.grades AS there JOIN main.grades AS here USING (uid)
                WHERE there.id = log.undoes
            )
            FROM {_BOTH} JOIN other.grades AS log ON answer_id = theirs.id
            WHERE kind != 'rule' AND (log.undoes NOT NULL) = ? ORDER BY log.id RETURNING case_key"""
        with self._connection.write() as db:
            # An import or an upgrade may have given an answer a case of its own, to keep its grade.
            moved = db.execute(
                f"""UPDATE main.answers AS ours SET case_key = theirs.case_key
                FROM other.answers AS theirs
                WHERE theirs.case_key IN (SELECT case_key FROM other.given_grades)
                    AND ours.trial = theirs.trial AND ours.case_key != theirs.case_key
                    AND {_SAME_REPLY} AND (ours.low, ours.high) IS (theirs.low, theirs.high)
                    AND coalesce(ours.graded_by, 'rule') = 'rule'
                    AND ours.item_id NOT IN ({_UNLIKE_ITEMS})
                RETURNING case_key"""
            ).fetchall()
            grades, undos = (db.execute(copy, [is_undo]).fetchall() for is_undo in (False, True))
            for case in {case for (case,) in grades + undos + moved}:
                db.execute(f"{SET_VERDICT} WHERE case_key = ?", [case])
            db.execute(
                """INSERT INTO main.spot_checks SELECT * FROM other.spot_checks WHERE true
                ON CONFLICT (case_key) DO UPDATE
                SET drawn = drawn OR excluded.drawn, stratum = CASE
                    WHEN instr(stratum, excluded.stratum) THEN stratum
                    WHEN instr(excluded.stratum, stratum) THEN excluded.stratum
                    ELSE stratum || excluded.stratum END"""
            )
            return len(grades)

    def _count(self, rows: str) -> int:
        return int(self._connection.value(f"SELECT count(*) FROM {rows}"))
