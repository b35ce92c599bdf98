"""Brings answers into a study. Importing a file again adds nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import get_args

from askance.engine.datasets.columns import file_image
from askance.engine.errors import AskanceError, ImageError
from askance.engine.exchange.export import COLUMNS, unguarded
from askance.engine.exchange.rows import TEXT, ImportedRow, read_row
from askance.engine.grading.rules import case_of
from askance.engine.hallucination.answers import ruling_text
from askance.engine.images.gallery import Gallery
from askance.engine.images.reading import source_hash
from askance.engine.monitor import Monitor
from askance.engine.records_file import TABLE_SUFFIXES, naming, read_records
from askance.engine.running.trials import trial_key
from askance.engine.text import storable
from askance.store.file import Store
from askance.store.records import Answer, Case, GraderKind, NewAnswer, fingerprint

_ROWS_IN_A_TRANSACTION = 2000
_RANKS = (None, *get_args(GraderKind))


@dataclass
class Imported:
    answers: int = 0
    known: int = 0
    """Rows that the study already had."""
    grades: int = 0
    """Verdicts given to answers that the study already had."""
    disputed: int = 0
    """Verdicts left out because the study has another of the same or a higher rank."""


def import_answers(path: Path, store: Store, gallery: Gallery, monitor: Monitor) -> Imported:
    # Read through once first, so that a bad row stops the import before anything is written.
    total = sum(1 for _ in _rows(path))
    if not total:
        raise AskanceError(f"{path} has no rows.")
    importer, rows = _Importer(path.parent, store, gallery), _rows(path)
    while block := list(islice(rows, _ROWS_IN_A_TRANSACTION)):
        monitor.report("Importing", (importer.counts.answers + importer.counts.known) / total)
        with store.transaction():
            for row in block:
                importer.add(row)
    return importer.counts


def _rows(path: Path) -> Iterator[ImportedRow]:
    guarded = path.suffix.lower() in TABLE_SUFFIXES
    with naming(path):
        for record in read_records(path, dict.fromkeys(["question", *TEXT, *COLUMNS])):
            if guarded:
                record = replace(record, fields={k: unguarded(v) for k, v in record.fields.items()})
            with naming(record.place):
                row = read_row(record, storable(path.stem))
            yield row


class _Importer:
    def __init__(self, folder: Path, store: Store, gallery: Gallery) -> None:
        self.counts = Imported()
        self._folder = folder
        self._store = store
        self._gallery = gallery
        self._sources: dict[tuple[str, str, int], str] = {}
        self._met: set[str] = set()
        self._repeats = Counter[str]()

    def add(self, row: ImportedRow) -> None:
        answer, stored = self._placed(self._with_source(row.answer))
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

    def _with_source(self, answer: NewAnswer) -> NewAnswer:
        """Store the image if it lies beside the file. Otherwise its name has to stand for it."""
        item, size = answer.item, answer.setup.image_size
        key = (item.image, item.source, size)
        if item.image and key not in self._sources:
            self._sources[key] = item.source or fingerprint(item.dataset, item.image)
            with suppress(ImageError):
                image = file_image(item.image, self._folder)
                source = item.source or source_hash(image.read())
                self._gallery.admit(image, source, size)
                self._sources[key] = source
        return replace(answer, item=replace(item, source=self._sources.get(key, item.source)))

    def _placed(self, answer: NewAnswer) -> tuple[NewAnswer, Answer | None]:
        """The row's trial: the first for its item that is free, or that holds this very reply."""

        def fits(stored: Answer | None) -> bool:
            failed = stored and "failed" in (stored.reading.outcome, answer.reading.outcome)
            return not stored or bool(failed) or stored.text.split() == answer.text.split()

        if answer.trial and fits(stored := self._store.answers.of_trial(answer.trial)):
            return answer, stored
        item = answer.item
        identity = (item.dataset, item.name, item.source, item.question, item.task, item.references)
        series = trial_key(fingerprint(identity), answer.condition, answer.setup.id)
        repeat = self._repeats[series]
        while True:
            item_id = fingerprint(identity, repeat)
            trial = trial_key(item_id, answer.condition, answer.setup.id)
            if trial in self._met:
                # Skipped for good only while no earlier place is left for a later row.
                self._repeats[series] += repeat == self._repeats[series]
            elif fits(stored := self._store.answers.of_trial(trial)):
                return replace(answer, trial=trial, item=replace(item, id=item_id)), stored
            repeat += 1

    def _insert(self, answer: NewAnswer, row: ImportedRow) -> int:
        store = self._store
        if not (item := store.catalog.item(answer.item.id)):
            store.catalog.put_items([item := answer.item])
        store.catalog.add_setup(answer.setup)
        case = case_of(item, answer.reading)
        answer_id = store.answers.add(replace(answer, item=item), case)
        assert answer_id is not None  # The trial was free, and this transaction holds the lock.
        self.counts.answers += 1
        if case and row.verdict:
            self._grade_new(store.answers.get(answer_id), case, row)
        return answer_id

    def _grade_new(self, stored: Answer, case: Case, row: ImportedRow) -> None:
        assert row.verdict
        if stored.verdict == row.verdict and _RANKS.index(stored.graded_by) >= _RANKS.index(
            row.grader.kind
        ):
            return
        if stored.verdict not in (None, row.verdict):
            # The same answer was graded otherwise elsewhere. Each keeps its own verdict.
            case = Case(fingerprint(case.key, row.verdict), soft_accuracy=case.soft_accuracy)
            self._store.grades.file_under(stored.id, case)
        self._store.grades.add(stored.id, case.key, row.verdict, row.grader)

    def _regrade(self, stored: Answer, row: ImportedRow) -> None:
        if not (row.verdict and stored.case_key):
            return
        if _RANKS.index(row.grader.kind) > _RANKS.index(stored.graded_by):
            self._store.grades.add(stored.id, stored.case_key, row.verdict, row.grader)
            self.counts.grades += 1
        elif row.verdict != stored.verdict:
            self.counts.disputed += 1
