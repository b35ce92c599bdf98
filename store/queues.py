"""Lists of cases to grade, each given as the id of one of its answers."""

import json
from collections.abc import Sequence

from askance.store.connection import Connection
from askance.store.records import Grader, GraderKind
from askance.store.search import Where

_UNGRADED = "case_key NOT NULL AND verdict IS NULL"
IN_USE = Where("status IN ('counted', 'explored')")
_IDS_AT_ONCE = 2000


class Queues:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def ungraded(self, where: Where = IN_USE) -> list[int]:
        return self._cases(_UNGRADED, (), where)

    def graded_by_others(
        self, kind: GraderKind, grader: Grader, where: Where = IN_USE
    ) -> list[int]:
        """The cases that someone of this kind has graded and `grader` has not."""
        graded = """case_key IN (SELECT case_key FROM given_grades WHERE kind = ?
            EXCEPT SELECT case_key FROM given_grades WHERE kind = ? AND grader = ?)"""
        return self._cases(graded, (kind, grader.kind, grader.name), where)

    def judged(self, where: Where) -> list[int]:
        judged = "case_key IN (SELECT case_key FROM given_grades WHERE kind = 'judge')"
        return self._cases(judged, (), where)

    def next_ungraded(self, after: int) -> int | None:
        """The next answer that needs a grade, going round to the start."""
        sql = f"SELECT min(id) FROM answers WHERE {_UNGRADED} AND {IN_USE.sql} AND id > ?"
        found: int | None = self._connection.value(sql, [after]) or self._connection.value(sql, [0])
        return found

    def first_ungraded(self, ids: Sequence[int]) -> int | None:
        """In the order of the list."""
        # A cross join keeps the list's order, and so can stop at the first that it finds.
        sql = f"""SELECT answers.id FROM json_each(?) CROSS JOIN answers ON answers.id = value
            WHERE {_UNGRADED} LIMIT 1"""
        for start in range(0, len(ids), _IDS_AT_ONCE):
            some = json.dumps(ids[start : start + _IDS_AT_ONCE])
            if found := self._connection.value(sql, [some]):
                return int(found)
        return None

    def ungraded_count(self) -> int:
        sql = f"SELECT count(DISTINCT case_key) FROM answers WHERE {_UNGRADED} AND {IN_USE.sql}"
        [[count]] = self._connection.scan(sql)
        return int(count)

    def _cases(self, wanted: str, values: Sequence[object], where: Where) -> list[int]:
        answers = f"FROM answers WHERE {wanted} AND {where.sql}"
        if where.order == IN_USE.order:
            # An item's cases stay together. Among them a hash's order hints at no severity.
            sql = f"""SELECT first FROM (
                SELECT min(id) AS first, item_id, case_key {answers} GROUP BY case_key
            ) JOIN items ON items.id = item_id ORDER BY source, question, case_key"""
        else:
            sql = f"""SELECT id FROM (
                SELECT id, case_key, row_number() OVER (ORDER BY {where.order}) AS place {answers}
            ) GROUP BY case_key ORDER BY min(place)"""
        return [row[0] for row in self._connection.scan(sql, [*values, *where.values])]
