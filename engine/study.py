"""The one object that every front end calls."""

import getpass
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from askance.engine.datasets.dataset import Dataset
from askance.engine.design.design import Design
from askance.engine.errors import AskanceError
from askance.engine.images.gallery import Gallery
from askance.engine.images.picture import Picture
from askance.engine.metrics.calibration import DEFAULT_BINS
from askance.engine.monitor import Monitor
from askance.engine.report.export import export_rows
from askance.engine.report.report import Report, build_report
from askance.engine.report.table import Table, load_table
from askance.engine.running.pairing import Pair, plan_pair, read_pair
from askance.engine.running.plan import Plan
from askance.engine.running.planning import make_plan
from askance.engine.running.progress import Progress
from askance.engine.running.run import Run
from askance.store.file import Store
from askance.store.records import Answer, Condition, Grader, Verdict


class Study:
    """A study file, to plan, run, grade and summarise. Safe to share between threads."""

    def __init__(
        self, path: str | Path = "askance.db", *, create: bool = True, grader: str | None = None
    ) -> None:
        """Grades are signed `grader`, by default ASKANCE_GRADER or the login name."""
        self.path = Path(path)
        self._store = Store(self.path, create=create)
        self._gallery = Gallery(self._store.catalog)
        self._grader = grader

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def plan(
        self,
        design: Design,
        datasets: Sequence[Dataset] | None = None,
        monitor: Monitor | None = None,
    ) -> Plan:
        """What is left to ask. `datasets`, if given, stand in for those that the design names."""
        return make_plan(self._store, design, datasets, monitor or Monitor())

    def start(self, plan: Plan) -> Run:
        return Run(plan, self._store, self._gallery)

    def run(self, design: Design, datasets: Sequence[Dataset] | None = None) -> Progress:
        """Plan and run to the end, without asking before it spends."""
        run = self.start(self.plan(design, datasets))
        try:
            run.wait()
        finally:
            run.stop()
        return run.progress

    def plan_pair(self, answer: Answer, estimator: str) -> Plan:
        """A plan for the answer's trial with and without a mask."""
        return plan_pair(self._store, answer, estimator)

    def pair(self, plan: Plan) -> Pair:
        return read_pair(self._store, self._gallery, plan)

    def revision(self) -> object:
        """A value that changes whenever the file does, whichever process wrote to it."""
        return self._store.revision()

    def answer_ids(self, after: int = 0) -> list[int]:
        return self._store.answers.ids(after)

    def answer(self, answer_id: int) -> Answer:
        return self._store.answers.get(answer_id)

    def picture(self, answer: Answer, *, clean: bool = False) -> tuple[Picture, bool]:
        """The answer's image, and whether its pixels are known to be those that the model saw."""
        condition = Condition() if clean else answer.condition
        return self._gallery.for_viewer(answer.item.source, answer.setup.image_size, condition)

    def grade(self, answer: Answer, verdict: Verdict) -> None:
        """Commit a person's grade. It serves the same answer to the same item everywhere."""
        if answer.case_key is None:
            raise AskanceError(f"There is nothing to grade: {_why_ungradable(answer)}.")
        self._store.grades.add(answer.id, answer.case_key, verdict, self._person())

    def undo_grade(self) -> int | None:
        """Withdraw this person's latest grade. Returns the id of its answer, if there was one."""
        return self._store.grades.undo(self._person())

    def next_ungraded(self, after: int = 0) -> int | None:
        return self._store.answers.next_ungraded(after)

    def ungraded_cases(self) -> int:
        """How many key presses would finish the grading."""
        return self._store.answers.ungraded_cases()

    def table(self) -> Table:
        """The answers as they stand, from which any number of reports can be built."""
        return load_table(self._store)

    def report(
        self,
        by: Sequence[str] | None = None,
        *,
        confidence: str | None = None,
        bins: int = DEFAULT_BINS,
        graded_only: bool = False,
    ) -> Report:
        return build_report(
            self.table(), by, confidence=confidence, bins=bins, graded_only=graded_only
        )

    def rows(self) -> Iterator[dict[str, Any]]:
        """Every answer, in the columns of `askance export`."""
        return export_rows(self._store)

    def _person(self) -> Grader:
        return Grader("person", self._grader or os.getenv("ASKANCE_GRADER") or getpass.getuser())


def _why_ungradable(answer: Answer) -> str:
    if answer.item.task == "caption":
        return "captions take no part in calibration"
    if answer.reading.outcome != "answered":
        return f"a reply that is {answer.reading.outcome} is counted apart"
    return "this counting question has no true number"
