"""Brings answers into a study. Importing a file again adds nothing."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import get_args

from askance.engine.column_hints import without_foreign_tasks
from askance.engine.column_map import ColumnMap, unused_notes
from askance.engine.datasets.columns import file_image
from askance.engine.errors import AskanceError, ImageError
from askance.engine.exchange.column_check import ColumnCheck
from askance.engine.exchange.export import unguarded
from askance.engine.exchange.import_run import ImportRun
from askance.engine.exchange.rows import ROLES, ImportedRow, check_row, read_row
from askance.engine.grading.references import put_item
from askance.engine.grading.rules import case_of
from askance.engine.hallucination.answers import ruling_text
from askance.engine.images.gallery import Gallery
from askance.engine.images.reading import source_hash
from askance.engine.monitor import Monitor
from askance.engine.planning.keys import trial_key
from askance.engine.records_file import TABLE_SUFFIXES, Record, naming, read_records
from askance.engine.text import one_line, storable
from askance.store import answers
from askance.store.file import Store
from askance.store.records import (
    Answer,
    Case,
    Grader,
    GraderKind,
    NewAnswer,
    StoredItem,
    Verdict,
    fingerprint,
)

_ROWS_IN_A_TRANSACTION = 10_000
_RANKS = (None, *get_args(GraderKind))


@dataclass
class Imported:
    answers: int = 0
    known: int = 0
    """Rows that the study already had."""
    grades: int = 0
    """Verdicts given to answers that the study already had."""
    disputed: int = 0
    """Rows whose verdict or reference differs from one that stands in the study."""
    notes: list[str] = field(default_factory=list)
    """Names the columns, rows and sheets that were not used."""


def import_answers(
    path: Path,
    store: Store,
    gallery: Gallery,
    monitor: Monitor,
    choices: Sequence[str],
    tell: Callable[[str], object],
) -> Imported:
    """`tell` is given a note on whatever is not used, before anything is written."""
    store.check_writable()
    # Read through once first, so that a bad row stops the import before anything is written.
    monitor.report("Checking rows")
    (total, notes), columns, task_notes = without_foreign_tasks(
        ColumnMap(ROLES, choices), partial(_records, path, notes=[]), partial(_check, path, store)
    )
    importer = _Importer(path, store, gallery)
    importer.counts.notes = [f"{path}: {note}" for note in (*notes, *task_notes)]
    for note in importer.counts.notes:
        tell(one_line(note))
    read = partial(read_row, dataset=storable(path.stem))
    rows = (_read(path, record, read) for record in _records(path, columns, []))
    while block := list(islice(rows, _ROWS_IN_A_TRANSACTION)):
        monitor.report("Importing", (importer.counts.answers + importer.counts.known) / total)
        importer.add_all(block)
    return importer.counts


def _check(path: Path, store: Store, columns: ColumnMap) -> tuple[int, list[str]]:
    """The number of rows, and notes on what is not used."""
    total, notes, check = 0, list[str](), ColumnCheck(columns)
    for record in islice(_records(path, columns, notes), max(0, store.answers.room()) + 1):
        check.add(record, _read(path, record, check_row))
        total += 1
    store.answers.check_room(total, path)
    if not total:
        raise AskanceError(f"{path} has no rows.")
    with naming(path):
        check.refuse_doubts()
    return total, notes + unused_notes(check.unused())


def _records(path: Path, columns: ColumnMap, notes: list[str]) -> Iterator[Record]:
    guarded = path.suffix.lower() in TABLE_SUFFIXES
    with naming(path):
        for record in columns.mapped(
            read_records(path, columns.wanted, notes, answers.MAX_ANSWERS)
        ):
            for name, cell in record.fields.items() if guarded else ():
                if cell.startswith("'"):
                    record.fields[name] = unguarded(cell)
            yield record


def _read(path: Path, record: Record, read: Callable[[Record], ImportedRow]) -> ImportedRow:
    try:
        return read(record)
    except AskanceError as error:
        raise AskanceError(f"{path}: {record.place}: {error}") from error


class _Importer:
    def __init__(self, path: Path, store: Store, gallery: Gallery) -> None:
        self.counts = Imported()
        self._folder = path.parent
        self._run = ImportRun(path, store)
        self._store = store
        self._gallery = gallery
        self._sources: dict[str, str] = {}
        self._pictured: set[tuple[str, int]] = set()
        self._setups: set[str] = set()
        self._met: set[str] = set()
        self._first_unmet = Counter[str]()

    def add_all(self, rows: list[ImportedRow]) -> None:
        """Images are read outside the transaction, which a run on the same file has to wait for."""
        sources = [self._source(row.answer.item) for row in rows]
        with self._store.transaction():
            placed = list(map(self._add, rows, sources))
            self._run.save()
            self._store.runs.settle_items()
        for answer in placed:
            self._keep_image(answer.item, answer.setup.image_size)

    def _add(self, row: ImportedRow, source: str) -> NewAnswer:
        answer, stored = self._placed(row.answer, source)
        self._met.add(answer.trial)
        store = self._store
        if stored and (stored.reading.outcome != "failed" or answer.reading.outcome == "failed"):
            self.counts.known += 1
            self._regrade(stored, row)
            answer_id = stored.id
        else:
            answer_id = self._insert(answer, row)
        if row.vocabulary:
            store.catalog.add_vocabulary(row.vocabulary)
        for ruling in row.rulings if row.rulings and not store.grades.rulings(answer_id) else ():
            store.grades.add_ruling(answer_id, ruling_text(*ruling), "imported")
        if row.note and row.note not in "\n".join(store.grades.notes(answer_id)):
            store.grades.add_note(answer_id, row.note, "imported")
        return answer

    def _source(self, item: StoredItem) -> str:
        """The hash of the image if it lies beside the file. Otherwise its name stands for it."""
        if item.source or not item.image:
            return item.source
        if item.image not in self._sources:
            self._sources[item.image] = ""
            with suppress(ImageError):
                self._sources[item.image] = source_hash(file_image(item.image, self._folder).read())
        return self._sources[item.image] or _stand_in(item)

    def _keep_image(self, item: StoredItem, size: int) -> None:
        if item.image and (item.source, size) not in self._pictured:
            self._pictured.add((item.source, size))
            with suppress(ImageError):
                image = file_image(item.image, self._folder)
                self._gallery.admit(image, item.source, size, verify=item.source != _stand_in(item))

    def _placed(self, answer: NewAnswer, source: str) -> tuple[NewAnswer, Answer | None]:
        """The row's trial: the first for its item that holds this very reply, or that is free."""
        store, item = self._store, answer.item

        def is_this_reply(stored: Answer) -> bool:
            failed = "failed" in (stored.reading.outcome, answer.reading.outcome)
            return failed or stored.text.split() == answer.text.split()

        if answer.trial and (
            not (stored := store.answers.of_trial(answer.trial)) or is_this_reply(stored)
        ):
            return replace(answer, item=replace(item, source=source)), stored
        identity = fingerprint(item.dataset, item.name, item.image, item.question, item.task)
        series = trial_key(identity, answer.condition, answer.setup.id)
        for repeat in count(self._first_unmet[series]):
            item_id = fingerprint(identity, repeat)
            trial = trial_key(item_id, answer.condition, answer.setup.id)
            if trial in self._met:
                self._first_unmet[series] += repeat == self._first_unmet[series]
                continue
            stored, known = store.answers.of_trial(trial), store.catalog.item(item_id)
            if known and known.source != source and _stand_in(item) not in (known.source, source):
                continue  # Another image of the same name.
            if (
                is_this_reply(stored)
                if stored
                else not known or known.references == item.references
            ):
                break
        placed = replace(item, id=item_id, source=known.source if known else source)
        if stored and item.references and placed != known:
            put_item(store, placed)
            stored = store.answers.of_trial(trial)
        return replace(answer, trial=trial, item=placed), stored

    def _insert(self, answer: NewAnswer, row: ImportedRow) -> int:
        store = self._store
        if not (item := store.catalog.item(answer.item.id)):
            store.catalog.put_item(answer.item)
            if row.dataset_display_name != answer.item.dataset:
                store.names.set_display_name(
                    "dataset", answer.item.dataset, row.dataset_display_name
                )
        elif item != answer.item:
            answer = replace(answer, item=item)
        if answer.setup.id not in self._setups:
            self._setups.add(answer.setup.id)
            store.catalog.add_setup(answer.setup)
            if row.display_name:
                store.names.set_display_name("model", answer.setup.model, row.display_name)
        run_id = None if row.status == "explored" else self._run.number_for(answer)
        answer_id = store.answers.add(answer, case := case_of(answer), run_id)
        assert answer_id is not None  # The trial was free, and this transaction holds the lock.
        self.counts.answers += 1
        if row.status == "removed":
            store.removal.remove([answer_id], [])
        elif row.status == "superseded" and run_id:
            store.runs.note_items(run_id, [answer.item.id], superseded=True)
        if case and row.verdict:
            self._grade_new(store.answers.get(answer_id), case, row.verdict, row.grader)
        return answer_id

    def _grade_new(self, stored: Answer, case: Case, verdict: Verdict, grader: Grader) -> None:
        if grader.kind == "rule":  # The rules have just been applied, to the row as it is now.
            self.counts.disputed += stored.verdict != verdict
            return
        if stored.verdict == verdict and _RANKS.index(stored.graded_by) >= _RANKS.index(
            grader.kind
        ):
            return
        if stored.verdict not in (None, verdict):
            # The same answer was graded otherwise elsewhere. Each keeps its own verdict.
            case = Case(fingerprint(case.key, verdict), soft_accuracy=case.soft_accuracy)
            self._store.grades.file_under(stored.id, case)
        self._store.grades.add(stored.id, case.key, verdict, grader)

    def _regrade(self, stored: Answer, row: ImportedRow) -> None:
        kind, references = row.grader.kind, row.answer.item.references
        if references and references != stored.item.references:
            self.counts.disputed += 1
        elif not (row.verdict and stored.case_key):
            return
        elif kind != "rule" and _RANKS.index(kind) > _RANKS.index(stored.graded_by):
            self._store.grades.add(stored.id, stored.case_key, row.verdict, row.grader)
            self.counts.grades += 1
        elif row.verdict != stored.verdict:
            self.counts.disputed += 1


def _stand_in(item: StoredItem) -> str:
    return fingerprint(item.dataset, item.image)
