"""Turns a parsed query into SQL over the answers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from askance.store.connection import Connection
from askance.store.grades import DISPUTED
from askance.store.records import Status

ITEM_FIELDS = ("dataset", "image", "question", "task")
SETUP_FIELDS = ("model", "prompt", "mask", "decoder")
TEXT_FIELDS = (*ITEM_FIELDS, *SETUP_FIELDS, "corruption", "model_version")
STATUSES: tuple[Status, ...] = get_args(Status)
REPLY_STATES = {
    "correct": "verdict = 'correct'",
    "wrong": "verdict = 'incorrect'",
    "declined": "coalesce(verdict, outcome) = 'declined'",
    "ungraded": "case_key NOT NULL AND verdict IS NULL",
    "judged": "graded_by = 'judge'",
    "disputed": f"case_key IN ({DISPUTED})",
    **{name: f"outcome = '{name}'" for name in ("blocked", "truncated", "empty", "failed")},
}
STATES: dict[str, str] = {
    **REPLY_STATES,
    "masked": "setup_id IN (SELECT id FROM setups WHERE mask != 'none')",
    "plain": "setup_id IN (SELECT id FROM setups WHERE mask = 'none')",
    **{str(name): f"status = '{name}'" for name in STATUSES},
    "any": "true",
}
# The confidence that the figures use.
_CONFIDENCE = """CASE (SELECT confidence_source FROM setups WHERE id = setup_id)
    WHEN 'token' THEN token_confidence WHEN 'agreement' THEN agreement ELSE confidence END"""
ORDERS = {
    "confidence": _CONFIDENCE,
    "severity": "severity",
    "cost": "cost",
    "time": "created",
    "uncertainty": "uncertainty",
    "image": "(SELECT image FROM items WHERE id = item_id)",
    "model": "(SELECT model FROM setups WHERE id = setup_id)",
}
_CONTAINS = "instr(lower({0}), lower(?))"
_ENDS_A_PATH = "instr(lower({0}) || char(31), '/' || lower(?) || char(31))"
_WORDED = ("question", "text", "image", "model", "corruption")


@dataclass(frozen=True, slots=True)
class Term:
    """Matches if any of its values does. A confidence's values are closed ranges."""

    name: str
    values: tuple[Any, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Query:
    """Matches if all of its terms do."""

    terms: tuple[Term, ...] = ()
    order: tuple[tuple[str, bool], ...] = ()
    """Names from ORDERS, each with whether it descends."""

    @property
    def runs(self) -> list[int]:
        named = (
            term for term in self.terms if term.name in ("run", "live_run") and not term.negated
        )
        return [number for term in named for number in term.values]

    @property
    def states(self) -> set[str]:
        """Those that it asks for, and not against."""
        named = (term for term in self.terms if term.name == "is" and not term.negated)
        return {state for term in named for state in term.values}

    @property
    def names_status(self) -> bool:
        states = (value for term in self.terms if term.name == "is" for value in term.values)
        return any(state in (*STATUSES, "any") for state in states)

    @property
    def depends_on_replies(self) -> bool:
        """Whether it picks by what was answered, and not only by what was asked."""
        return any(
            term.name in ("word", "confidence")
            or (term.name == "is" and not REPLY_STATES.keys().isdisjoint(term.values))
            for term in self.terms
        )

    def among(self, *statuses: Status) -> "Query":
        """Only answers with these statuses, unless the query names a status itself."""
        if self.names_status:
            return self
        terms = [replace(t, name="live_run") if t.name == "run" else t for t in self.terms]
        return replace(self, terms=(*terms, Term("is", statuses)))


@dataclass(frozen=True, slots=True)
class Where:
    """A condition on a row of `answers` or of `all_results`, which must be called answers."""

    sql: str = "true"
    values: Sequence[object] = ()
    order: str = "answers.id"


class Search:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def where(self, query: Query) -> Where:
        conditions, values = ["true"], list[object]()
        for term in query.terms:
            parts = [self._condition(term.name, value) for value in term.values]
            either = " OR ".join(f"({sql})" for sql, _ in parts)
            conditions.append(f"({either}) IS NOT TRUE" if term.negated else f"({either})")
            values += [value for _, own in parts for value in own]
        order = [
            f"{ORDERS[name]} {'DESC' if descends else 'ASC'} NULLS LAST"
            for name, descends in query.order
        ]
        return Where(" AND ".join(conditions), values, ", ".join([*order, "answers.id"]))

    def ids(self, where: Where) -> list[int]:
        sql = f"SELECT id FROM answers WHERE {where.sql} ORDER BY {where.order}"
        return [row[0] for row in self._connection.scan(sql, where.values)]

    def statuses(self, where: Where) -> dict[Status, int]:
        sql = f"SELECT status, count(*) FROM answers WHERE {where.sql} GROUP BY status"
        return dict(self._connection.scan(sql, where.values))

    def _condition(self, name: str, value: Any) -> tuple[str, list[object]]:
        in_run = "EXISTS (SELECT 1 FROM run_answers WHERE answer_id = answers.id AND run_id = ?{})"
        match name:
            case "is":
                return STATES[value], []
            case "id":
                return "answers.id IN (SELECT value FROM json_each(?))", [json.dumps(value)]
            case "severity" | "seed":
                return f"{name} = ?", [value]
            case "image_size":
                return "setup_id IN (SELECT id FROM setups WHERE image_size = ?)", [value]
            case "confidence":
                return f"round({_CONFIDENCE}, 12) BETWEEN ? AND ?", list(value)
            case "run":
                return in_run.format(""), [value]
            case "live_run":
                return in_run.format(" AND NOT removed"), [value]
            case "word":
                parts = [_text(field, _CONTAINS, value) for field in _WORDED]
                return " OR ".join(sql for sql, _ in parts), [v for _, own in parts for v in own]
        return self._field(name, value)

    def _field(self, name: str, text: str) -> tuple[str, list[object]]:
        """A whole name matches only itself, so that `model:gpt-4` does not take gpt-4o too."""
        for test in ("lower({0}) = lower(?)", _ENDS_A_PATH):
            sql, values = _text(name, test, text)
            if self._connection.value(f"SELECT 1 FROM answers WHERE {sql} LIMIT 1", values):
                return sql, values
        return _text(name, _CONTAINS, text)


def _text(field: str, test: str, text: str) -> tuple[str, list[object]]:
    """`test` has {0} for the column and ? for the text. A display name matches too."""
    sql = test.format(field)
    if field in ("dataset", "model"):
        named = f"SELECT name FROM display_names WHERE kind = '{field}' AND {test}"
        sql += f" OR {field} IN ({named.format('display_name')})"
    if field in ITEM_FIELDS:
        sql = f"item_id IN (SELECT id FROM items WHERE {sql})"
    elif field in SETUP_FIELDS:
        sql = f"setup_id IN (SELECT id FROM setups WHERE {sql})"
    return sql, [text] * sql.count("?")
