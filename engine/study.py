"""The one object that every front end calls."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from askance.engine.datasets.dataset import Dataset
from askance.engine.design.design import Design
from askance.engine.exchange.benchmark_files import benchmark_files
from askance.engine.exchange.export import export_rows
from askance.engine.exchange.importing import Imported, import_answers
from askance.engine.grading.desk import Desk
from askance.engine.grading.judge import JudgePlan, JudgeRun, plan_judging
from askance.engine.hallucination.answers import AnswerMarker
from askance.engine.images.gallery import Gallery
from askance.engine.images.picture import Picture
from askance.engine.monitor import Monitor
from askance.engine.report.grouping import DEFAULT_BY
from askance.engine.report.provenance import provenance
from askance.engine.report.report import Report, View, build_report
from askance.engine.report.table import Table, load_table
from askance.engine.running.pairing import Pair, PairChoice, plan_pair, read_pair
from askance.engine.running.plan import Plan
from askance.engine.running.planning import make_plan
from askance.engine.running.progress import Progress
from askance.engine.running.run import Run
from askance.engine.running.survey import Survey, survey_maps
from askance.store.file import Store
from askance.store.records import Answer, Condition


class Study:
    """A study file, to plan, run, grade and summarise. Safe to share between threads."""

    def __init__(
        self, path: str | Path = "askance.db", *, create: bool = True, grader: str | None = None
    ) -> None:
        """Grades are signed `grader`, by default ASKANCE_GRADER or the login name."""
        self.path = Path(path)
        self._store = Store(self.path, create=create)
        self._gallery = Gallery(self._store.catalog)
        self.marker = AnswerMarker(self._store)
        self.desk = Desk(self._store, grader)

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

    def plan_pair(self, answer: Answer, choice: PairChoice) -> Plan:
        """A plan for the answer's trial with and without a mask."""
        return plan_pair(self._store, answer, choice)

    def pair(self, plan: Plan) -> Pair:
        return read_pair(self._store, self._gallery, plan)

    def survey_maps(
        self,
        design: Design,
        seeds: int = 2,
        gauge: str | None = None,
        monitor: Monitor | None = None,
    ) -> Survey:
        """The maps of the design's images by each of its masks, estimated where not yet stored."""
        return survey_maps(self._store.catalog, design, seeds, gauge, monitor or Monitor())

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

    def plan_judging(self, design: Design, *, include_graded: bool = False) -> JudgePlan:
        """What the design's one model would be asked, as the judge of the queue."""
        return plan_judging(self._store, design, include_graded=include_graded)

    def start_judging(self, plan: JudgePlan) -> JudgeRun:
        return JudgeRun(plan, self._store, self._gallery)

    def table(self) -> Table:
        """The answers as they stand, from which any number of reports can be built."""
        return load_table(self._store)

    def report(self, by: Sequence[str] = DEFAULT_BY, **options: Any) -> Report:
        """`options` are the other fields of `View`."""
        return build_report(self.table(), View(by, **options))

    def provenance(self, table: Table) -> dict[str, Any]:
        return provenance(self._store, table)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Every answer, in the columns of `askance export`."""
        return export_rows(self._store)

    def benchmark_files(self, benchmark: str) -> Iterator[tuple[str, str]]:
        """The name and text of each result file for that benchmark's own scorer."""
        return benchmark_files(self._store, self.table(), benchmark)

    def import_answers(self, path: str | Path, monitor: Monitor | None = None) -> Imported:
        return import_answers(Path(path), self._store, self._gallery, monitor or Monitor())
