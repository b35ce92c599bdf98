"""Figures against severity: one curve for each series and corruption."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, Generic, TypeVar

from askance.engine.report.grouping import SERIES_FIELDS, Key
from askance.engine.report.groups import CalibrationGroup, CountingGroup, Group
from askance.engine.report.report import build_report
from askance.engine.report.table import Table

G = TypeVar("G", bound=Group)
_CURVE_FIELDS = (*SERIES_FIELDS, "corruption")


@dataclass(frozen=True)
class Curve(Generic[G]):
    key: Key
    points: list[G]
    overall: G
    """All of the curve's severities together."""

    @property
    def severities(self) -> list[int]:
        return [point.key["severity"] for point in self.points]


@dataclass(frozen=True, slots=True)
class Curves:
    calibration: list[Curve[CalibrationGroup]]
    counting: list[Curve[CountingGroup]]


def build_curves(table: Table, **options: Any) -> Curves:
    """`options` are those of `build_report`."""
    points = build_report(table, (*_CURVE_FIELDS, "severity"), **options)
    overall = build_report(table, _CURVE_FIELDS, **options)
    return Curves(
        _join(points.calibration, overall.calibration), _join(points.counting, overall.counting)
    )


def _join(points: list[G], overall: list[G]) -> list[Curve[G]]:
    # Both lists are sorted by the curve's fields, so they pair off in order.
    runs = groupby(points, lambda group: [group.key[name] for name in _CURVE_FIELDS])
    return [
        Curve(whole.key, list(run), whole) for (_, run), whole in zip(runs, overall, strict=True)
    ]
