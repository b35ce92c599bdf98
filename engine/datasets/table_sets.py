"""Reads the tables of a data set, and says which of their columns are not used."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from askance.engine.column_hints import likely_role, without_foreign_tasks
from askance.engine.column_map import ColumnMap, quoted, unused_notes
from askance.engine.datasets.choices import LETTERS
from askance.engine.datasets.columns import ROLES
from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.datasets.tables import row_items
from askance.engine.records_file import Record, naming

RecordReader = Callable[[Path, ColumnMap, list[str]], Iterable[Record]]

_OPTIONS = ("options", "choices", "answer_choices", "answer_options", "candidates")
# In a data set these usually describe the scene or the question, and not damage to the image.
_NOT_DAMAGE = ("level", "condition", "intensity", "strength")


def table_dataset(
    name: str, files: Sequence[Path], read: RecordReader, choices: Sequence[str]
) -> Dataset:
    def records(columns: ColumnMap) -> Iterator[Record]:
        for path in files:
            with naming(path):
                yield from columns.mapped(read(path, columns, []))

    def items_and_notes(columns: ColumnMap) -> tuple[list[Item], list[str]]:
        items, notes = list[Item](), list[str]()
        for path in files:
            own: list[str] = []
            with naming(path):
                items += row_items(columns.mapped(read(path, columns, own)), path, own)
            notes += [f"in {path.name}, {note}" for note in own] if len(files) > 1 else own
        return items, notes

    (items, notes), columns, task_notes = without_foreign_tasks(
        ColumnMap(ROLES, choices), records, items_and_notes
    )
    unused = [*columns.unused(), *_idle(columns, items)]
    notes += [*task_notes, *unused_notes(unused)]
    if options := next((name for name in unused if name in _OPTIONS), None):
        notes.append(
            f"models are not shown `{options}`. "
            f"To add them to each question, pass --column options={options}."
        )
    return Dataset(name, items, notes=notes, refusal=_refusal(unused))


def _idle(columns: ColumnMap, items: list[Item]) -> list[str]:
    """Columns that askance knows, but that only some kinds of question use."""
    is_lettered = columns.has("a") and columns.has("b")
    idle = [] if is_lettered else [*LETTERS] if columns.has("options") else [*LETTERS, "hint"]
    if not any(item.labels for item in items):
        idle.append("objects")
    return [name for role in idle if columns.holds(role) for name in columns.names_for(role)]


def _refusal(unused: list[str]) -> str | None:
    damage = [
        name
        for name in unused
        if likely_role(name) in ("corruption", "severity") and name not in _NOT_DAMAGE
    ]
    if not damage:
        return None
    flags = " ".join(f"--column ignore={name}" for name in damage)
    return (
        f"its images count as clean, at severity 0, whatever stands in {quoted(damage)}. "
        f"Give clean images and --corruption, or accept that with {flags}."
    )
