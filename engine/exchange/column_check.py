"""Refuses to import a file whose figures would be wrong without a column that is not read."""

import re
from collections.abc import Iterator

from askance.engine.column_hints import likely_role
from askance.engine.column_map import ColumnMap, quoted
from askance.engine.errors import AskanceError
from askance.engine.exchange.rows import ONLY_IN_EXPORTS, ImportedRow
from askance.engine.records_file import Record

_SOMETIMES_READ = (*ONLY_IN_EXPORTS, "source")
# A second column of these may be the one that was meant.
_ALWAYS_DOUBTED = ("text", "verdict")
_CONDITIONS = ("dataset", "image", "model", "prompt", "mask", "decoder", "corruption", "severity")
_TRIALS_WATCHED = 500
_ROWS_OF_A_TRIAL = 200
# These differ between honest repeats of a trial.
_BOOKKEEPING = re.compile(
    r"(\w+_)?(id|uid|uuid|index|idx|row|key|n|no|number|sample|repeat|repetition|rep|attempt|time"
    r"|timestamp|date|at|latency|duration|ms|tokens|length|comment|notes|parsed|answer|reasoning)"
    r"|unnamed\W*_\d+"
)


class ColumnCheck:
    def __init__(self, columns: ColumnMap) -> None:
        self._columns = columns
        self._unread: dict[str, None] = {}
        self._repeats: dict[tuple[object, ...], list[dict[str, str]]] = {}

    def add(self, record: Record, row: ImportedRow) -> None:
        """Keep the unread cells of the first trials' rows, wherever in the file those are."""
        answer, item = row.answer, row.answer.item
        if not answer.trial and not record.fields.keys().isdisjoint(_SOMETIMES_READ):
            names = ONLY_IN_EXPORTS if item.source else _SOMETIMES_READ
            self._unread |= dict.fromkeys(filter(record.text, names))
        trial = item.question, item.image, item.name, item.dataset, answer.setup.id
        rows = self._repeats.get(key := (*trial, answer.condition))
        if rows is None and len(self._repeats) < _TRIALS_WATCHED:
            rows = self._repeats[key] = []
        if rows is not None and len(rows) < _ROWS_OF_A_TRIAL and not answer.trial:
            unread = filter(self._columns.is_unread, record.fields)
            rows.append({name: record.text(name)[:100] for name in unread})

    def unused(self) -> list[str]:
        return [*self._columns.unused(), *self._unread]

    def refuse_doubts(self) -> None:
        doubts = dict(self._doubts())
        if not doubts:
            return
        flags = " ".join(f"--column {role}={name}" for name, role in doubts.items())
        others = [name for name in self.unused() if name not in doubts]
        raise AskanceError(
            f"the figures may be wrong without {quoted(doubts)}, so nothing was imported. "
            f"Say what each holds, as in {flags}, or leave it out with --column ignore=NAME."
            + (f" Not used either: {quoted(others)}." if others else "")
        )

    def _doubts(self) -> Iterator[tuple[str, str]]:
        for name in self._columns.unused():
            role = likely_role(name)
            if role is None:
                if not _BOOKKEEPING.fullmatch(name) and self._is_factor(name):
                    yield name, "ROLE"
            elif self._is_needed(name, role):
                yield name, role

    def _is_needed(self, name: str, role: str) -> bool:
        if role in _ALWAYS_DOUBTED or not self._holds(role):
            return True
        return role in _CONDITIONS and self._varies(name)

    def _holds(self, role: str) -> bool:
        is_bound = role in ("low", "high")
        return self._columns.holds(role) or (is_bound and self._columns.holds("interval"))

    def _values(self, name: str) -> list[set[str]]:
        """For each trial that has several rows."""
        repeated = (rows for rows in self._repeats.values() if len(rows) > 1)
        return [{row.get(name, "") for row in rows} for rows in repeated]

    def _varies(self, name: str) -> bool:
        return any(len(values) > 1 for values in self._values(name))

    def _is_factor(self, name: str) -> bool:
        """Whether most repeated trials were asked at the same few values of the column."""
        by_trial = self._values(name)
        varied = [values for values in by_trial if len(values) > 1]
        if 2 * len(varied) <= len(by_trial):
            return False
        return len(set[str]().union(*varied)) <= max(map(len, varied))
