"""Figures against severity: one curve for each group of the other fields."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from askance.engine.metrics.trend import Line
from askance.engine.report.grouping import Key
from askance.engine.report.groups import CalibrationGroup, CountingGroup, Group
from askance.engine.report.hallucination import HallucinationGroup
from askance.engine.report.report import Report, View, build_report
from askance.engine.report.table import Table
from askance.engine.report.trends import Trend

G = TypeVar("G", bound=Group)


@dataclass(frozen=True)
class Curve(Generic[G]):
    points: list[G]
    overall: G
    """All of the curve's severities together."""
    lines: dict[str, Line]
    """By the figure that each is fitted to."""
    model: str
    """A short label."""

    @property
    def key(self) -> Key:
        return self.overall.key

    @property
    def is_shared(self) -> bool:
        """Whether its points rest on the same items, and so may be joined by a line."""
        return all(point.sharing.shared for point in self.points)

    @property
    def severities(self) -> list[int]:
        return [point.key["severity"] for point in self.points]


@dataclass(frozen=True, slots=True)
class Curves:
    calibration: list[Curve[CalibrationGroup]]
    counting: list[Curve[CountingGroup]]
    hallucination: list[Curve[HallucinationGroup]]


def build_curves(table: Table, view: View) -> Curves:
    by = [name for name in view.by if name != "severity"]
    points = build_report(table, replace(view, by=[*by, "severity"]), paired=False)
    overall = build_report(table, replace(view, by=by), paired=False)
    return Curves(
        _join(table, points.calibration, overall.calibration, points.trends),
        _join(table, points.counting, overall.counting, points.trends),
        _join(table, _scored(points), _scored(overall), []),
    )


def _scored(report: Report) -> list[HallucinationGroup]:
    return [
        replace(group, key=group.key | {"split": group.section.split})
        for group in report.hallucination
        if group.scores
    ]


def _join(table: Table, points: list[G], overall: list[G], trends: list[Trend]) -> list[Curve[G]]:
    lines = defaultdict[object, dict[str, Line]](dict)
    for trend in trends:
        lines[_curve_of(trend)][trend.figure] = trend.line
    members = defaultdict[object, list[G]](list)
    for point in points:
        members[_curve_of(point)].append(point)
    return [
        Curve(
            members[_curve_of(whole)],
            whole,
            lines[_curve_of(whole)],
            table.short_models.get(whole.key.get("model", ""), "all models"),
        )
        for whole in overall
        if members[_curve_of(whole)]
    ]


def _curve_of(figure: Group | Trend) -> object:
    values = tuple(value for name, value in figure.key.items() if name != "severity")
    return values, getattr(figure, "confidence_source", None), getattr(figure, "section", None)
