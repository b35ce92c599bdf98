"""A study's answers as columns of arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar, get_args

import numpy as np

from askance.engine.browsing.selection import Selection
from askance.engine.hallucination.marking import Marked, Section
from askance.engine.hallucination.marks import Marks
from askance.engine.metrics.bootstrap import Codes, Flags, Floats
from askance.engine.report.graders import GraderAgreement
from askance.store.records import ConfidenceSource, Outcome, Setup, StoredItem, Verdict

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
VERDICTS: tuple[Verdict | None, ...] = (None, *get_args(Verdict))
CONFIDENCE_SOURCES: tuple[ConfidenceSource, ...] = get_args(ConfidenceSource)

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Rows:
    """One entry for each answer. Codes are places in the table's lists; NaN is a missing number."""

    id: Codes
    item: Codes
    image: Codes
    setup: Codes
    corruption: Codes
    severity: Codes
    seed: Codes
    outcome: Codes
    verdict: Codes
    judged: Flags
    judge_correct: Floats
    """The judge's grade, for a case that a spot check could have drawn."""
    check_weight: Floats
    """1 over the chance of being drawn, for a case that was drawn and that a person has graded."""
    confidences: Floats  # [answers, CONFIDENCE_SOURCES]
    low: Floats
    high: Floats
    truth: Floats
    soft_accuracy: Floats
    exact_matching: Flags
    recalibrated: Floats
    masked_fraction: Floats
    uncertainty: Floats
    mask_seconds: Floats
    seconds: Floats

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, which: Codes | Flags) -> "Rows":
        if which.dtype == bool and which.all():
            return self
        places = np.flatnonzero(which) if which.dtype == bool else which
        return Rows(*(getattr(self, column.name).take(places, axis=0) for column in fields(self)))

    def ended(self, outcome: Outcome) -> Flags:
        return np.equal(self.outcome, OUTCOMES.index(outcome))

    def graded(self, verdict: Verdict | None) -> Flags:
        return np.equal(self.verdict, VERDICTS.index(verdict))

    @property
    def declined(self) -> Flags:
        """A grade overrules the reading; a caption has only the reading."""
        return self.graded("declined") | (self.ended("declined") & self.graded(None))

    @property
    def attempted(self) -> Flags:
        return (self.ended("answered") | self.ended("declined")) & ~self.declined

    def confidence(self, source: ConfidenceSource) -> Floats:
        return self.confidences[:, CONFIDENCE_SOURCES.index(source)]


@dataclass(frozen=True)
class Table:
    rows: Rows
    selection: Selection
    items: list[StoredItem]
    setups: list[Setup]
    """Both under their display names. Each version of a model that replied has its own setup."""
    short_models: dict[str, str]
    """A shorter label for each model, which no other has."""
    variants: list[str]
    corruptions: list[str]
    agreement: list[GraderAgreement]
    sections: list[tuple[Section, ...]]
    """For each item, the parts of a hallucination benchmark that it belongs to."""
    marked: dict[int, Marked]
    """By answer id, for the answers that belong to a hallucination benchmark."""
    _kept: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def questions(self) -> Codes:
        """For each item, a number that it shares with the same question in an imported file."""
        numbers: dict[object, int] = {}
        found = []
        for item in self.items:
            identity = (item.dataset, item.source or item.id, item.question, item.task)
            found.append(numbers.setdefault(identity, len(numbers)))
        return np.array(found, dtype=np.intp)

    def once(self, key: object, work: Callable[[], T]) -> T:
        """For what many groups, or many reports on these answers, would each work out."""
        if key not in self._kept:
            self._kept[key] = work()
        kept: T = self._kept[key]
        return kept

    def marks(self, rows: Rows) -> list[Marks]:
        """For those of a benchmark's answers that its standard figures count."""
        return [marks for each in rows.id.tolist() if (marks := self.marked[each].standard)]

    def where(self, wanted: Callable[[StoredItem], bool]) -> Rows:
        flags = np.array([wanted(item) for item in self.items], dtype=bool)
        return self.rows[flags[self.rows.item]]
