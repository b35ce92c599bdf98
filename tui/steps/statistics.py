"""One curve's figures and plots at a time, and the way from a figure to its answers."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from askance.engine import AskanceError, Study
from askance.engine.browsing.cases import cases_behind
from askance.engine.design.options import listed
from askance.engine.display.layout import SOURCE_NAMES
from askance.engine.display.plots import Plot, plots_of
from askance.engine.metrics.calibration import DEFAULT_BINS
from askance.engine.monitor import Monitor
from askance.engine.report.curves import Curve, build_curves
from askance.engine.report.grouping import FIELDS
from askance.engine.report.report import View, build_report
from askance.engine.report.table import Table
from askance.tui.background import in_background
from askance.tui.base_app import complain
from askance.tui.choices import Choices
from askance.tui.keys import before_typing, key
from askance.tui.runs import Runs
from askance.tui.screens.prompt import PromptScreen
from askance.tui.screens.saving import ask_and_save
from askance.tui.screens.tables import TablesScreen
from askance.tui.steps.curve_text import (
    Pick,
    bin_rows,
    explained,
    heading,
    left_out,
    nothing_selected,
    severity_rows,
)
from askance.tui.steps.step import ShowCases, Step
from askance.tui.widgets.chart import Chart
from askance.tui.widgets.figure_rows import FigureRows

_POLL_SECONDS = 2
_SOURCES = (None, *SOURCE_NAMES)
_PAPERS_BINS = 4
_ROOMY_HEIGHT = 38


class StatisticsStep(Step, can_focus=True):
    HINT = "v turns to the plots. Brackets and vertical lines are 95% intervals."
    BINDINGS = [
        key(
            "right,l",
            "curve(1)",
            "Curve",
            "Next model, mask or corruption",
            name="next_curve",
            display="←→",
            priority=True,
        ),
        key("left,h", "curve(-1)", meaning="Previous curve", name="previous_curve", priority=True),
        key("v", "next_plot", "Plot", "Next plot or table"),
        key("enter", "cases", "Answers", "List the row's answers, most confidently wrong first"),
        key("t", "tables", "Tables", "Show all tables, and paired comparisons"),
        key("g", "graded_only", meaning="Partial figures, over the graded answers"),
        key("c", "source", meaning="Another kind of confidence", name="kind_of_confidence"),
        before_typing(key("b", "group_by", meaning="Choose the grouping")),
        before_typing(key("slash", "where", meaning="Only the answers that match", name="where")),
        key("x", "explored", meaning="Show what was asked while exploring, or the runs again"),
        key("4", "bins", meaning="The paper's four bins, or ten"),
        before_typing(key("e", "export", meaning="Export the answers")),
        before_typing(key("w", "write_report", "Report", "Write the report as an HTML page")),
    ]

    def __init__(self, name: str, study: Study, choices: Choices, runs: Runs) -> None:
        super().__init__(name, study, choices, runs)
        self.curves: list[Curve[Any]] = []
        self._view, self._where, self._explored = View(), "", False
        self._shown: tuple[Table, View] | None = None
        self._picks: list[Pick] = []
        self._place = self._page = 0
        self._computed_for: object = None
        self._computing = False
        self._figures = FigureRows()
        # Reading a large study takes seconds, and another view of it needs no second reading.
        self._table_at = lru_cache(maxsize=1)(lambda _revision, where: study.table(where))

    def compose(self) -> ComposeResult:
        yield Static("Working…", id="curve")
        yield self._figures
        yield Static(id="notes")
        with Horizontal(id="charts"):
            yield Chart(id="first")
            yield Chart(id="second")

    def on_mount(self) -> None:
        self.query_one("#charts").display = False
        self.set_interval(_POLL_SECONDS, self._update)
        self.app.theme_changed_signal.subscribe(self, lambda _: self._present())

    def enter(self) -> None:
        self.focus()
        self._present()
        self._update()

    def on_resize(self) -> None:
        self._present()

    def on_row_list_chosen(self) -> None:
        self.action_cases()

    def action_curve(self, step: int) -> None:
        self._place += step
        self._present()

    def action_next_plot(self) -> None:
        self._page += 1
        self._present()

    @work(exclusive=True, group="cases")
    async def action_cases(self) -> None:
        if not (self._picks and self._shown):
            self.notify("There is no figure here to look behind.")
            return
        if not self._figures.display:
            self.notify("Press v until the table shows, and choose a row.")
            return
        pick = self._picks[self._figures.rows.cursor]
        ids = await in_background(partial(cases_behind, *self._shown, pick.group, pick.bin_number))
        self.post_message(ShowCases(ids, pick.title))

    def action_tables(self) -> None:
        self.app.push_screen(TablesScreen(self._table, self._view))

    def action_graded_only(self) -> None:
        self._change(graded_only=not self._view.graded_only)

    def action_source(self) -> None:
        following = (_SOURCES.index(self._view.confidence) + 1) % len(_SOURCES)
        self._change(confidence=_SOURCES[following])

    def action_bins(self) -> None:
        self._change(bins=_PAPERS_BINS if self._view.bins == DEFAULT_BINS else DEFAULT_BINS)

    async def action_group_by(self) -> None:
        hint = f"What you leave out is pooled. Choose from: {', '.join(FIELDS)}."
        current = ", ".join(self._view.by)
        prompt = PromptScreen("Group by", hint, lambda text: self._change(by=listed(text)), current)
        await self.app.push_screen(prompt)

    async def action_where(self) -> None:
        def accept(text: str) -> None:
            self.study.select(text)
            self._where = text.strip()
            self._update()

        hint = "Such as run:2, model:NAME or severity:0,3,5. Leave it empty for all."
        await self.app.push_screen(PromptScreen("Only these answers", hint, accept, self._where))

    def action_explored(self) -> None:
        self._explored = not self._explored
        self._update()

    async def action_export(self) -> None:
        hint = "One row for each answer. End the name in .csv or .jsonl."
        write = partial(self.study.export, where=self._query)
        await ask_and_save(self, "Export", hint, f"{self.study.path.stem}.csv", write)

    async def action_write_report(self) -> None:
        def write(target: Path) -> None:
            table = self._table()
            self.study.write_page(target, table, build_report(table, view), Monitor())

        view, hint = self._view, "One page with every table and plot, grouped as they are here."
        await ask_and_save(self, "Write the report", hint, f"{self.study.path.stem}.html", write)

    @property
    def _query(self) -> str:
        return f"{self._where} is:explored" if self._explored else self._where

    def _table(self) -> Table:
        return self._table_at(self.study.revision(), self._query)

    def _change(self, **changes: Any) -> None:
        self._view = replace(self._view, **changes)
        self._update()

    def _update(self) -> None:
        wanted = self.study.revision(), self._view, self._query
        if self.display and not self._computing and wanted != self._computed_for:
            self._computing = True
            self.run_worker(self._compute(*wanted))

    async def _compute(self, revision: object, view: View, query: str) -> None:
        try:
            table = await in_background(partial(self._table_at, revision, query))
            curves = await in_background(partial(build_curves, table, view))
        except AskanceError as error:
            complain(self, error)
            self._computed_for = revision, view, query
            return
        finally:
            self._computing = False
        if (view, query) != (self._view, self._query):
            self._update()
            return
        self._computed_for, self._shown = (revision, view, query), (table, view)
        self.curves = [*curves.calibration, *curves.counting, *curves.hallucination]
        self._present()

    def _present(self) -> None:
        if not self._shown:
            return
        title, (table, view) = self.query_one("#curve", Static), self._shown
        self.query_one("#charts").display = bool(self.curves)
        if not self.curves:
            self._picks, self._figures.display = [], False
            self.query_one("#notes", Static).update("")
            title.update(nothing_selected(table.selection))
            if self.display:
                self.focus()
            return
        self._place %= len(self.curves)
        curve = self.curves[self._place]
        title.update(
            heading(curve, f"‹ {self._place + 1}/{len(self.curves)} ›", view, table.selection)
        )
        plots, is_roomy = plots_of(curve), self.app.size.height >= _ROOMY_HEIGHT
        pages = _pages(plots, is_roomy)
        place, has_table, has_plot = pages[self._page % len(pages)]
        plot = plots[place]
        sheet, self._picks = bin_rows(curve.overall) if plot.by_bin else severity_rows(curve, view)
        self._figures.present(sheet)
        self._figures.display, self.query_one("#charts").display = has_table, has_plot
        if self.display:
            (self._figures.rows if has_table else self).focus()
        remarks = [*sheet.notes, *left_out(table.selection)] if has_table else []
        notes = [Text(note, "italic") for note in remarks]
        meanings = explained([plot.figure] * has_plot + sheet.headers * has_table)
        self.query_one("#notes", Static).update(Text("\n").join([*notes, *meanings]))
        self.set_class(len(plots) == 1, "-one-plot")
        for offset, chart in enumerate(self.query(Chart)):
            chart.draw(plots[(place + offset) % len(plots)])


def _pages(plots: list[Plot], is_roomy: bool) -> list[tuple[int, bool, bool]]:
    """A plot's place, and whether its table and itself are shown. A short screen fits only one."""
    if is_roomy:
        return [(place, True, True) for place in range(len(plots))]
    pages = []
    for place, plot in enumerate(plots):
        if all(earlier.by_bin != plot.by_bin for earlier in plots[:place]):
            pages.append((place, True, False))
        pages.append((place, False, True))
    return pages
