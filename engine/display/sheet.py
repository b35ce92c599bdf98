"""A table of text cells, the same in the terminal, the app and a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from askance.engine.metrics.bootstrap import Difference, Estimate
from askance.engine.report.grouping import Key
from askance.engine.text import one_line, percent

MISSING = percent(None)
MARKS_NOTE = (
    "* differs from 0 after allowing for all the tests in this table. Each interval is 95% alone."
)

Cell = Callable[[Any], str]
Cells = dict[str, Cell]


@dataclass(frozen=True, slots=True)
class Sheet:
    title: str
    subtitle: str
    """What every row has in common."""
    labels: int
    """How many leading columns name the group."""
    headers: list[str]
    rows: list[list[str]]
    notes: list[str]


def shown(estimate: Estimate, form: str = ".0f", scale: float = 100, unit: str = "%") -> str:
    if estimate.value is None:
        return MISSING
    sign, digits = ("+", form[1:]) if form.startswith("+") else ("", form)
    value = f"{estimate.value * scale:{sign}z{digits}}"
    if estimate.interval is None:
        return value + unit
    low, high = (f"{end * scale:z{digits}}" for end in estimate.interval)
    mark = "*" if isinstance(estimate, Difference) and estimate.significant else ""
    return f"{mark}{value}{unit} [{low}, {high}]"


def count_of(name: str) -> Cell:
    return lambda row: f"{getattr(row, name, None) or getattr(getattr(row, 'tally', 0), name, 0):,}"


def describe_keys(keys: Sequence[Key]) -> tuple[str, dict[str, list[str]]]:
    """What the keys share, as a line, and the values of the fields in which they differ."""
    names = dict.fromkeys(name for key in keys for name in key)
    values = {name: [one_line(str(key.get(name, ""))) for key in keys] for name in names}
    varying = {name: cells for name, cells in values.items() if len(set(cells)) > 1}
    shared = [
        f"{name} {cells[0]}" for name, cells in values.items() if name not in varying and cells[0]
    ]
    return " · ".join(shared), varying


def make_sheet(
    title: str,
    subjects: Sequence[object],
    keys: Sequence[Key],
    always: Cells,
    optional: Cells,
    notes: Sequence[str] = (),
) -> Sheet:
    """An optional column is left out if it holds nothing but zeros and gaps."""
    subtitle, varying = describe_keys(keys)
    columns = {
        name: [one_line(cell(each)) for each in subjects]
        for name, cell in (always | optional).items()
    }
    columns = {
        n: cells for n, cells in columns.items() if n in always or set(cells) - {"0", MISSING}
    }
    rows = [list(row) for row in zip(*varying.values(), *columns.values(), strict=True)]
    return Sheet(title, subtitle, len(varying), [*varying, *columns], rows, list(notes))


def sides_key(first: Key, second: Key) -> Key:
    return {
        name.replace("_", " "): value if value == second[name] else f"{value} → {second[name]}"
        for name, value in first.items()
    }
