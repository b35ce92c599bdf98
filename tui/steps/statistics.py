"""Step 5: figures against severity, and the reliability diagram."""

from collections.abc import Callable
from typing import Any

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Static

from askance.engine import Study
from askance.engine.images.conditions import SEVERITIES
from askance.engine.metrics.bootstrap import Estimate
from askance.engine.report.curves import Curve, build_curves
from askance.engine.report.groups import NOMINAL_COVERAGE, CalibrationGroup
from askance.engine.report.layout import SOURCE_NAMES, Sheet, calibration_sheet, counting_sheet
from askance.engine.text import one_line
from askance.tui.background import in_background
from askance.tui.choices import Choices
from askance.tui.steps.step import Step
from askance.tui.widgets.chart import Chart, Guide, Point

_POLL_SECONDS = 2
_SOURCES = (None, "stated", "token")


class StatisticsStep(Step, can_focus=True):
    TITLE = "Statistics"
    HINT = "Brackets and vertical lines are 95% intervals. Press ? for definitions."
    BINDINGS = [
        Binding("left", "curve(-1)", show=False),
        Binding(
            "right",
            "curve(1)",
            "Curve",
            key_display="←→",
            tooltip="Another model, mask or corruption",
        ),
        Binding("v", "other_plot", "Plot", tooltip="On a narrow screen, show the other plot"),
        Binding("g", "graded_only", "Graded only", tooltip="Partial figures, over graded answers"),
        Binding("c", "confidence", "Confidence", tooltip="Stated confidence or token probability"),
    ]

    def __init__(self, study: Study, choices: Choices) -> None:
        super().__init__(study, choices)
        self.curves: list[Curve[Any]] = []
        self._place = 0
        self._graded_only = False
        self._source: str | None = None
        self._computed_for: object = None
        self._computing = False

    def compose(self) -> ComposeResult:
        yield Static(id="curve")
        yield Static(id="figures")
        with Horizontal(id="charts"):
            yield Chart(SEVERITIES, id="severity")
            yield Chart([0, 25, 50, 75, 100], id="reliability")

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._update)

    def enter(self) -> None:
        self.focus()
        self._update()

    def action_curve(self, step: int) -> None:
        self._place += step
        self._present()

    def action_other_plot(self) -> None:
        self.toggle_class("-reliability")

    def action_graded_only(self) -> None:
        self._graded_only = not self._graded_only
        self._update()

    def action_confidence(self) -> None:
        self._source = _SOURCES[(_SOURCES.index(self._source) + 1) % len(_SOURCES)]
        self._update()

    def _wanted(self) -> tuple[object, bool, str | None]:
        return self.study.revision(), self._graded_only, self._source

    def _update(self) -> None:
        if self.display and not self._computing and self._wanted() != self._computed_for:
            self._computing = True
            self.run_worker(self._compute())

    async def _compute(self) -> None:
        wanted = _, graded_only, source = self._wanted()
        curves = await in_background(
            lambda: build_curves(self.study.table(), graded_only=graded_only, confidence=source)
        )
        self._computing = False
        if wanted[1:] != self._wanted()[1:]:
            self._update()
            return
        self._computed_for = wanted
        self.curves = [*curves.calibration, *curves.counting]
        self._present()

    def _present(self) -> None:
        self.query_one("#charts").display = bool(self.curves)
        heading, figures = self.query_one("#curve", Static), self.query_one("#figures", Static)
        if not self.curves:
            heading.update("No figures yet. Press [ twice and start in the Ask step.")
            return
        self._place %= len(self.curves)
        curve = self.curves[self._place]
        calibration = isinstance(curve.overall, CalibrationGroup)
        self.set_class(not calibration, "-counting")
        if calibration:
            sheet = calibration_sheet(curve.points, self._graded_only)
            kind = f"confidence is {SOURCE_NAMES[curve.overall.confidence_source]}"
            self._draw_calibration(curve)
        else:
            sheet, kind = counting_sheet(curve.points), "counting intervals"
            self._draw_counting(curve)
        heading.update(_heading(curve, f"‹ {self._place + 1}/{len(self.curves)} ›", kind))
        figures.update(_table(sheet, curve.severities))

    def _draw_calibration(self, curve: Curve[CalibrationGroup]) -> None:
        accuracy = [
            Point(level, group.accuracy.value, group.accuracy.interval or group.accuracy_range)
            for level, group in zip(curve.severities, curve.points, strict=True)
        ]
        self._draw_against_severity(
            {
                "accuracy": accuracy,
                "confidence": _values(curve, lambda group: group.confidence),
                "ECE": _values(curve, lambda group: group.ece),
                "refused": _values(curve, lambda group: group.refusal_rate),
            }
        )
        chart = self.query_one("#reliability", Chart)
        chart.border_title = "Reliability, all severities"
        chart.border_subtitle = "accuracy % against confidence %"
        if curve.overall.ungraded and not self._graded_only:
            chart.border_subtitle = "grade the rest, or press g"
        bins = [
            Point(100 * each.confidence, each.accuracy, each.accuracy_ci)
            for each in curve.overall.bins
            if each.confidence is not None
        ]
        chart.draw({"accuracy in each bin": bins}, Guide("calibrated", 0, 1))

    def _draw_counting(self, curve: Curve[Any]) -> None:
        coverage = [
            Point(level, group.coverage.value, group.coverage.interval)
            for level, group in zip(curve.severities, curve.points, strict=True)
        ]
        series = {"coverage": coverage, "refused": _values(curve, lambda group: group.refusal_rate)}
        self._draw_against_severity(series, Guide("95%", NOMINAL_COVERAGE, NOMINAL_COVERAGE))

    def _draw_against_severity(
        self, series: dict[str, list[Point]], guide: Guide | None = None
    ) -> None:
        chart = self.query_one("#severity", Chart)
        chart.border_title, chart.border_subtitle = "By severity", "% against severity"
        chart.draw(series, guide)


def _values(curve: Curve[Any], figure: Callable[[Any], Estimate]) -> list[Point]:
    return [Point(group.key["severity"], figure(group).value) for group in curve.points]


def _heading(curve: Curve[Any], position: str, kind: str) -> Text:
    key = {name: one_line(value) for name, value in curve.key.items()}
    main = [key["model"].rpartition("/")[2], key["corruption"], f"mask {key['mask']}"]
    rest = [key["dataset"], f"prompt {key['prompt']}", key["variant"]]
    return Text.assemble(
        (f"{position} {' · '.join(main)}\n", "bold"),
        kind,
        (f" · {' · '.join(filter(None, rest))}", "dim"),
    )


def _table(sheet: Sheet, severities: list[int]) -> Table:
    table = Table(box=None, padding=(0, 1), pad_edge=False, header_style="dim")
    for header in ["sev.", *sheet.headers[sheet.labels :]]:
        table.add_column(header, justify="right", no_wrap=True)
    for level, row in zip(severities, sheet.rows, strict=True):
        table.add_row(str(level), *map(Text, row[sheet.labels :]))
    outer = Table.grid()
    outer.add_row(table)
    for note in sheet.notes:
        outer.add_row(Text(note, "italic"))
    return outer
