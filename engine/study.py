"""The one object that every front end calls."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from askance.engine.files import check_page_target, replacing
from askance.engine.images.gallery import Gallery
from askance.engine.monitor import Monitor
from askance.engine.opening import open_store
from askance.engine.text import one_line
from askance.store.records import Answer, Condition, StoredItem

# Each part loads when it is first used, so that the app's first frame waits for none of them.
if TYPE_CHECKING:
    from askance.engine.browsing.ladder import Browser
    from askance.engine.browsing.selection import Selection
    from askance.engine.datasets.dataset import Dataset
    from askance.engine.design.design import Design
    from askance.engine.exchange.importing import Imported
    from askance.engine.exchange.merging import Disagreement, Merged
    from askance.engine.grading.desk import Desk
    from askance.engine.grading.judge import JudgePlan, JudgeRun
    from askance.engine.hallucination.answers import AnswerMarker
    from askance.engine.images.picture import Picture
    from askance.engine.jobs.collection import Collection
    from askance.engine.planning.pairing import Pair, PairChoice
    from askance.engine.planning.plan import Plan
    from askance.engine.report.report import Report
    from askance.engine.report.table import Table
    from askance.engine.running.progress import Progress
    from askance.engine.running.run import Run
    from askance.engine.running.survey import Survey
    from askance.engine.shaping.removal import Chosen, Removal
    from askance.engine.shaping.runs import LatestDesign, RunSummary
    from askance.store.names import Named


class Study:
    """A study file, to plan, run, grade and summarise. Safe to share between threads."""

    def __init__(
        self, path: str | Path = "askance.db", *, create: bool = True, grader: str | None = None
    ) -> None:
        """Grades are signed `grader`, by default ASKANCE_GRADER or the login name."""
        self.path = Path(path)
        self._store = open_store(self.path, create=create)
        self._gallery = Gallery(self._store.catalog)
        self._grader = grader

    @cached_property
    def desk(self) -> Desk:
        from askance.engine.grading.desk import Desk

        return Desk(self._store, self._grader)

    @cached_property
    def marker(self) -> AnswerMarker:
        from askance.engine.hallucination.answers import AnswerMarker

        return AnswerMarker(self._store)

    @cached_property
    def browser(self) -> Browser:
        from askance.engine.browsing.ladder import Browser

        return Browser(self._store, self._gallery)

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
        from askance.engine.planning.planner import make_plan

        return make_plan(self._store, design, datasets, monitor or Monitor(), is_run=True)

    def plan_exploring(self, design: Design, dataset: Dataset, monitor: Monitor) -> Plan:
        """The same, but no run is recorded, so its answers are in no figure."""
        from askance.engine.planning.planner import make_plan

        return make_plan(self._store, design, [dataset], monitor, is_run=False)

    def plan_item(self, design: Design, item: StoredItem) -> Plan:
        """For exploring one item that the study holds."""
        from askance.engine.planning.planner import plan_stored_item

        return plan_stored_item(self._store, design, item)

    def start(self, plan: Plan) -> Run:
        from askance.engine.running.run import Run

        self._store.check_writable()
        return Run(plan, self._store, self._gallery)

    def run(self, design: Design, datasets: Sequence[Dataset] | None = None) -> Progress:
        """Collect any batch jobs, then plan and run to the end, without asking before it spends."""
        self.collect_jobs().finish()
        plan = self.plan(design, datasets)
        for message in [*plan.notes, *(f"Skipped {problem}" for problem in plan.skipped)]:
            logging.getLogger("askance").warning(one_line(message))
        return self.start(plan).finish()

    def collect_jobs(self, *, wait: bool = False, cancel: bool = False) -> Collection:
        """Starts to store the replies of the batch jobs that have ended."""
        from askance.engine.jobs.collection import Collection

        return Collection(self._store, wait=wait, cancel=cancel)

    def forget_job(self, job_id: str) -> None:
        """Give up a batch job, so that its trials are asked, and paid for, again."""
        from askance.engine.jobs.collection import forget_job

        forget_job(self._store, job_id)

    def plan_pair(self, answer: Answer, choice: PairChoice) -> Plan:
        """A plan for the answer's trial with and without a mask."""
        from askance.engine.planning.pairing import plan_pair

        return plan_pair(self._store, answer, choice)

    def pair(self, plan: Plan) -> Pair:
        from askance.engine.planning.pairing import read_pair

        return read_pair(self._store, self._gallery, plan)

    def survey_maps(
        self,
        design: Design,
        seeds: int = 2,
        gauge: str | None = None,
        monitor: Monitor | None = None,
    ) -> Survey:
        """The maps of the design's images by each of its masks, estimated where not yet stored."""
        from askance.engine.running.survey import survey_maps

        return survey_maps(self._store.catalog, design, seeds, gauge, monitor or Monitor())

    def revision(self) -> object:
        """A value that changes whenever the file does, whichever process wrote to it."""
        return self._store.revision()

    def has_answers(self) -> bool:
        return self._store.answers.any()

    def answer_ids(self, after: int = 0) -> list[int]:
        return self._store.answers.ids(after)

    def answer_count(self, up_to: int) -> int:
        return self._store.answers.count(up_to)

    def search(self, query: str) -> list[int]:
        """Among all answers, whether or not they are in the figures."""
        from askance.engine.browsing.search import read_query, where_of

        return self._store.search.ids(where_of(self._store, read_query(query)))

    def select(self, where: str = "") -> Selection:
        """The answers that match and that the figures rest on, unless it names a status."""
        from askance.engine.browsing.selection import Selection

        return Selection.of(self._store, where)

    def runs(self) -> list[RunSummary]:
        from askance.engine.shaping.runs import list_runs

        return list_runs(self._store)

    def latest_design(self) -> LatestDesign | None:
        from askance.engine.shaping.runs import latest_design

        return latest_design(self._store)

    def plan_removal(self, chosen: Chosen, *, forever: bool = False) -> Removal:
        """What `remove` would touch. `chosen` is a query, or answers' ids."""
        from askance.engine.shaping.removal import plan_removal

        return plan_removal(self._store, chosen, forever=forever)

    def remove(self, chosen: Chosen | Removal) -> Removal:
        """Take answers out of the figures."""
        from askance.engine.shaping.removal import Removal, remove

        removal = chosen if isinstance(chosen, Removal) else self.plan_removal(chosen)
        remove(self._store, removal)
        return removal

    def restore(self, chosen: Chosen = "") -> int:
        """Bring back the removed answers that match, by default all. Returns their number."""
        from askance.engine.shaping.removal import restore

        return restore(self._store, chosen)

    def rename(self, old: str, new: str) -> tuple[str, str]:
        """Give a data set or a model a display name. Returns its kind and its own name."""
        from askance.engine.shaping.names import rename

        return rename(self._store, old, new)

    def names(self, kind: Named) -> dict[str, str | None]:
        """The study's data sets or models, each with its display name if it has one."""
        return self._store.names.all(kind)

    def model_label(self, model: str) -> str:
        """Short, and unlike that of any other model in the study."""
        from askance.engine.shaping.names import short_model_labels

        return short_model_labels({model: None} | self.names("model"))[model]

    def answer(self, answer_id: int) -> Answer:
        return self._store.answers.get(answer_id)

    def find_answer(self, answer_id: int) -> Answer | None:
        """For an id that was listed earlier, since another program may have erased the answer."""
        return self._store.answers.with_id(answer_id)

    def picture(self, answer: Answer, *, clean: bool = False) -> tuple[Picture, bool]:
        """The answer's image, and whether its pixels are known to be those that the model saw."""
        condition = Condition() if clean else answer.condition
        return self._gallery.for_viewer(answer.item.source, answer.setup.image_size, condition)

    def plan_judging(self, design: Design, *, include_graded: bool = False) -> JudgePlan:
        """What the design's one model would be asked, as the judge of the queue."""
        from askance.engine.grading.judge import plan_judging

        return plan_judging(self._store, design, include_graded=include_graded)

    def start_judging(self, plan: JudgePlan) -> JudgeRun:
        from askance.engine.grading.judge import JudgeRun

        return JudgeRun(plan, self._store, self._gallery)

    def table(self, where: str = "") -> Table:
        """The answers as they stand, from which any number of reports can be built."""
        from askance.engine.report.loading import load_table

        return load_table(self._store, self.select(where))

    def report(
        self, by: str | Sequence[str] | None = None, *, where: str = "", **options: Any
    ) -> Report:
        """`options` are the other fields of `View`."""
        from askance.engine.design.options import listed
        from askance.engine.report.grouping import DEFAULT_BY
        from askance.engine.report.report import View, build_report

        view = View(DEFAULT_BY if by is None else listed(by), **options)
        return build_report(self.table(where), view)

    def write_page(self, target: Path, table: Table, report: Report, monitor: Monitor) -> None:
        """The report as one HTML file."""
        from askance.engine.display.page import html_page
        from askance.engine.report.provenance import provenance

        check_page_target(target, self.path)
        page = html_page(self.path.name, table, report, provenance(self._store, table), monitor)
        with replacing(target) as path:
            path.write_text(page, encoding="utf-8")

    def rows(self, where: str = "") -> Iterator[dict[str, Any]]:
        """The selected answers, in the columns of `askance export`."""
        from askance.engine.exchange.export import export_rows

        return export_rows(self._store, self.select(where).where)

    def export(self, target: str | Path, format: str | None = None, where: str = "") -> int:
        """Write the selected answers, by default in the format that the name suggests."""
        from askance.engine.exchange.export import write_export

        return write_export(self._store, Path(target), format, self.select(where).where)

    def benchmark_files(self, benchmark: str, where: str = "") -> Iterator[tuple[str, str]]:
        """The name and text of each result file for that benchmark's own scorer."""
        from askance.engine.exchange.benchmark_files import benchmark_files

        return benchmark_files(self._store, self.table(where), benchmark)

    def import_answers(
        self,
        path: str | Path,
        monitor: Monitor | None = None,
        *,
        columns: Any = None,
        tell: Callable[[str], object] | None = None,
    ) -> Imported:
        """`columns` says which column holds what, as in {"model": "model_name"}.

        Notes on what is not used go to `tell`, or else to the log, before anything is written.
        """
        from askance.engine.design.options import column_choices
        from askance.engine.exchange.importing import import_answers

        choices, monitor = column_choices(columns), monitor or Monitor()
        tell = tell or logging.getLogger("askance").warning
        return import_answers(Path(path), self._store, self._gallery, monitor, choices, tell)

    def merge(self, path: str | Path) -> Merged:
        from askance.engine.exchange.merging import merge_study

        return merge_study(self._store, Path(path))

    def disagreements(self) -> list[Disagreement]:
        from askance.engine.exchange.merging import disagreements

        return disagreements(self._store)
