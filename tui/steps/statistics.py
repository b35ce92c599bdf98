"""Step 5: one curve's figures and plots at a time."""

from dataclasses import replace
from typing import Any

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Static

from askance.engine import Study
from askance.engine.design.options import listed
from askance.engine.metrics.calibration import DEFAULT_BINS
from askance.engine.report.curves import Curve, build_curves
from askance.engine.report.grouping import FIELDS
from askance.engine.report.groups import CalibrationGroup
from askance.engine.report.hallucination import HallucinationGroup
from askance.engine.report.hallucination_layout import most_invented, score_sheets, title_of
from askance.engine.report.layout import SOURCE_NAMES, calibration_sheet, counting_sheet
from askance.engine.report.plots import plots_of
from askance.engine.report.report import View
from askance.engine.report.sheet import Sheet
from askance.engine.text import one_line
from askance.tui.background import in_background
from askance.tui.choices import Choices
from askance.tui.screens.prompt import PromptScreen
from askance.tui.screens.tables import TablesScreen
from askance.tui.steps.step import Step
from askance.tui.widgets.chart import Chart
from askance.tui.widgets.sheet import sheet_table

_POLL_SECONDS = 2
_SOURCES = (None, *SOURCE_NAMES)
_PAPERS_BINS = 4
_ROOMY_HEIGHT = 32
_FEW_POINTS = 3


class StatisticsStep(Step, can_focus=True):
    TITLE = "Statistics"
    HINT = "Press v for each plot. Brackets and vertical lines are 95% intervals."
    BINDINGS = [
        Binding("left", "curve(-1)", show=False),
        Binding(
            "right",
            "curve(1)",
            "Curve",
            key_display="←→",
            tooltip="Another model, mask or corruption",
        ),
        Binding("v", "next_plot", "Plot", tooltip="The next plot"),
        Binding("t", "tables", "Tables", tooltip="All figures, and paired comparisons"),
        Binding("g", "graded_only", "Graded only", tooltip="Partial figures, over graded answers"),
        Binding("c", "confidence", "Confidence", show=False, tooltip="Another kind of confidence"),
        Binding("b", "group_by", "Group by", show=False, tooltip="Choose the grouping"),
        Binding("4", "bins", "Bins", show=False, tooltip="The paper's four bins, or ten"),
    ]

    def __init__(self, study: Study, choices: Choices) -> None:
        super().__init__(study, choices)
        self.curves: list[Curve[Any]] = []
        self._view = View()
        self._place = self._plot = 0
        self._computed_for: object = None
        self._computing = False

    def compose(self) -> ComposeResult:
        yield Static(id="curve")
        yield Static(id="figures")
        with Horizontal(id="charts"):
            yield Chart(id="first")
            yield Chart(id="second")

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._update)

    def enter(self) -> None:
        self.focus()
        self._update()

    def on_resize(self) -> None:
        self._present()

    @property
    def _is_short(self) -> bool:
        return self.app.size.height < _ROOMY_HEIGHT

    def action_curve(self, step: int) -> None:
        self._place += step
        self._present()

    def action_next_plot(self) -> None:
        self._plot += 1
        self._present()

    def action_tables(self) -> None:
        self.app.push_screen(TablesScreen(self.study, self._view))

    def action_graded_only(self) -> None:
        self._change(graded_only=not self._view.graded_only)

    def action_confidence(self) -> None:
        self._change(
            confidence=_SOURCES[(_SOURCES.index(self._view.confidence) + 1) % len(_SOURCES)]
        )

    def action_bins(self) -> None:
        self._change(bins=_PAPERS_BINS if self._view.bins == DEFAULT_BINS else DEFAULT_BINS)

    def action_group_by(self) -> None:
        hint = f"What you leave out is pooled. Choose from: {', '.join(FIELDS)}."
        current = ", ".join(self._view.by)
        prompt = PromptScreen("Group by", hint, lambda text: self._change(by=listed(text)), current)
        self.app.push_screen(prompt)

    def _change(self, **changes: Any) -> None:
        self._view = replace(self._view, **changes)
        self._update()

    def _update(self) -> None:
        wanted = self.study.revision(), self._view
        if self.display and not self._computing and wanted != self._computed_for:
            self._computing = True
            self.run_worker(self._compute(*wanted))

    async def _compute(self, revision: object, view: View) -> None:
        curves = await in_background(lambda: build_curves(self.study.table(), view))
        self._computing = False
        if view != self._view:
            self._update()
            return
        self._computed_for = revision, view
        self.curves = [*curves.calibration, *curves.counting, *curves.hallucination]
        self._present()

    def _present(self) -> None:
        self.query_one("#charts").display = bool(self.curves)
        heading = self.query_one("#curve", Static)
        if not self.curves:
            heading.update("No figures yet. Press [ twice and start in the Ask step.")
            return
        self._place %= len(self.curves)
        curve = self.curves[self._place]
        if isinstance(curve.overall, HallucinationGroup):
            sheet, kind = _hallucination(curve)
        elif isinstance(curve.overall, CalibrationGroup):
            sheet = calibration_sheet(curve.points, self._view.graded_only)
            kind = f"confidence is {SOURCE_NAMES[curve.overall.confidence_source]}"
            kind += f" · {self._view.bins} bins" if self._view.bins != DEFAULT_BINS else ""
        else:
            sheet, kind = counting_sheet(curve.points, brief=True), "counting intervals"
        heading.update(_heading(curve, f"‹ {self._place + 1}/{len(self.curves)} ›", kind))
        table = sheet_table(_by_severity(sheet, curve.severities[0]), ruled=False)
        self.query_one("#figures", Static).update(
            Group(table, *(Text(n, "italic") for n in sheet.notes))
        )
        plots = plots_of(curve)
        # On a short screen the table is a page of its own, before the plots.
        pages = len(plots) + self._is_short
        first = self._plot % pages - self._is_short
        self.query_one("#figures").display = first < 0 or not self._is_short
        self.query_one("#charts").display = first >= 0 or len(curve.points) <= _FEW_POINTS
        self.set_class(len(plots) == 1, "-one-plot")
        for offset, chart in enumerate(self.query(Chart)):
            chart.draw(plots[(max(first, 0) + offset) % len(plots)])


def _heading(curve: Curve[Any], position: str, kind: str) -> Text:
    key = {name: one_line(str(value)) for name, value in curve.key.items()}
    if key.get("decoder") in ("greedy", "default"):
        del key["decoder"]
    model, corruption = key.pop("model", "all models"), key.pop("corruption", "all corruptions")
    main = [
        model.rpartition("/")[2],
        corruption,
        f"mask {key.pop('mask')}" if "mask" in key else "all masks",
    ]
    rest = [
        value if name in ("dataset", "variant") else f"{name} {value}"
        for name, value in key.items()
    ]
    return Text.assemble(
        (f"{position} {' · '.join(main)}\n", "bold"),
        kind,
        ("".join(f" · {each}" for each in rest if each), "dim"),
    )


def _hallucination(curve: Curve[Any]) -> tuple[Sheet, str]:
    section = curve.overall.section
    lines = [(group.key, section, group.scores) for group in curve.points]
    sheet = next(score_sheets(title_of(section), lines, brief=True))
    if invented := most_invented(curve.overall.scores):
        sheet.notes.append(one_line(f"Most often invented: {invented}"))
    return sheet, one_line(
        " · ".join(filter(None, [f"{title_of(section)}, in %", section.vocabulary]))
    )


def _by_severity(sheet: Sheet, first: int) -> Sheet:
    """The sheet with a severity column, even where there is only one severity."""
    if "severity" in sheet.headers:
        return replace(
            sheet, headers=[header.replace("severity", "sev.") for header in sheet.headers]
        )
    return replace(
        sheet, headers=["sev.", *sheet.headers], rows=[[str(first), *row] for row in sheet.rows]
    )
