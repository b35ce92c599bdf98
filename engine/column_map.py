"""Decides which column of a file holds what, and finds the columns that nothing reads."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from askance.engine.errors import AskanceError, unknown
from askance.engine.records_file import Record, is_blank
from askance.engine.table_header import column_name
from askance.engine.text import some_of

IGNORE = "ignore"
_MOST_NAMED = 40

Roles = Mapping[str, Sequence[str]]
"""What a reader can use, each with the names that it looks for, in order of preference."""


@dataclass(slots=True)
class _Layout:
    """What is still to be found out about the rows that have one set of columns."""

    blank: list[str]
    """Columns that have been blank so far."""
    rivals: list[list[str]]
    """Several columns for one role. In each row, the first that is not blank is read."""


class ColumnMap:
    """For one file, or for the shards of one."""

    def __init__(self, roles: Roles, choices: Iterable[str] = ()) -> None:
        """Each choice is ROLE=COLUMN, or ignore=COLUMN."""
        self.choices = tuple(choices)
        self.chosen: dict[str, str] = {}
        self.ignored: set[str] = set()
        for choice in self.choices:
            role, _, column = map(column_name, choice.partition("="))
            if role == IGNORE:
                self.ignored.add(column)
            elif self.chosen.setdefault(_role_called(role, roles), column) != column:
                raise AskanceError(f"--column names two columns for `{role}`. Name one.")
        self._roles = roles
        taken = self.ignored | set(self.chosen.values())
        self._columns = {
            role: [self.chosen[role]]
            if role in self.chosen
            else [name for name in names if name not in taken]
            for role, names in roles.items()
        }
        self._read = {name for names in self._columns.values() for name in names}
        self._hidden = taken | {name for role in self.chosen for name in roles[role]}
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._present: dict[str, None] = {}
        self._filled: dict[str, None] = {}
        self._preferred: set[str] = set()

    @property
    def wanted(self) -> list[str]:
        """The names by which a table's header is found. A single letter may well be an answer."""
        columns = self._columns.values()
        names = [*(name for each in columns for name in each[:1]), *chain.from_iterable(columns)]
        return [n for n in dict.fromkeys(names) if len(n) > 1 or n in self.chosen.values()]

    def names_for(self, role: str) -> list[str]:
        return self._columns[role]

    def ignoring(self, column: str) -> "ColumnMap":
        return ColumnMap(self._roles, [*self.choices, f"{IGNORE}={column}"])

    def mapped(self, records: Iterable[Record]) -> Iterator[Record]:
        """With each chosen column under the first name of its role."""
        for record in records:
            self._observe(record.fields)
            if self.choices:
                again = record.read_again and partial(self._renamed_again, record.read_again)
                record = Record(record.place, self._renamed(record.fields), again)
            yield record
        self.check_chosen()

    def add_unread(self, names: Iterable[str]) -> None:
        """Columns that the file has, and that were left on disk."""
        for name in names:
            self._present[name] = None
            if name not in self.ignored:
                self._filled[name] = None

    def check_chosen(self) -> None:
        for column in self.chosen.values():
            if self._present and column not in self._present:
                raise unknown("column", column, self._present)

    def has(self, role: str) -> bool:
        """Whether the rows so far have a column for it."""
        return any(name in self._present for name in self._columns[role])

    def holds(self, role: str) -> bool:
        """Whether any row so far has a value for it."""
        return any(name in self._filled for name in self._columns[role])

    def is_read(self, column: str) -> bool:
        return column in self._read

    def is_unread(self, column: str) -> bool:
        return column not in self._read and column not in self.ignored

    def unused(self) -> list[str]:
        """The columns that hold something and were never read, unless the user said so."""
        return [name for name in self._filled if name not in self._preferred]

    def _observe(self, fields: dict[str, Any]) -> None:
        layout = self._layouts.get(names := tuple(fields))
        if layout is None:
            self._present |= dict.fromkeys(names)
            present = ([name for name in each if name in fields] for each in self._columns.values())
            layout = self._layouts[names] = _Layout([n for n in names if n not in self.ignored], [])
            for group in present:
                if len(group) > 1:
                    layout.rivals.append(group)
                else:
                    self._preferred.update(group)
        for name in layout.blank:
            if not is_blank(fields[name]):
                self._filled[name] = None
                layout.blank = [other for other in layout.blank if other != name]
        for group in layout.rivals:
            self._preferred.update([name for name in group if not is_blank(fields[name])][:1])

    def _renamed(self, fields: dict[str, Any]) -> dict[str, Any]:
        renamed = {name: value for name, value in fields.items() if name not in self._hidden}
        for role, column in self.chosen.items():
            if column in fields:
                renamed[next(iter(self._roles[role]), role)] = fields[column]
        return renamed

    def _renamed_again(self, read: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        return self._renamed(read())


def quoted(columns: Iterable[str]) -> str:
    return some_of([f"`{name}`" for name in columns], _MOST_NAMED)


def unused_notes(columns: Sequence[str]) -> list[str]:
    if not columns:
        return []
    subject = "this column is" if len(columns) == 1 else "these columns are"
    return [f"{subject} not used: {quoted(columns)}. To use one, pass --column ROLE=NAME."]


def _role_called(name: str, roles: Roles) -> str:
    if name in roles:
        return name
    for role, names in roles.items():
        if name in names:
            return role
    raise unknown("role for --column", name, [*roles, IGNORE])
