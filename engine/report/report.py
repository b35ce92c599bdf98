"""A study's figures, by any grouping."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from askance.engine.design.options import CALIBRATED_TASKS
from askance.engine.errors import AskanceError, unknown
from askance.engine.metrics.bootstrap import Floats
from askance.engine.metrics.calibration import DEFAULT_BINS
from askance.engine.metrics.recalibration import recalibrated
from askance.engine.report.comparisons import Comparison, compare
from askance.engine.report.graders import GraderAgreement
from askance.engine.report.grades import usable
from askance.engine.report.grouping import DEFAULT_BY, Key, check_fields, pooled_fields, split
from askance.engine.report.groups import (
    CalibrationGroup,
    CountingGroup,
    calibration_group,
    counting_group,
    with_confidence,
)
from askance.engine.report.hallucination import (
    HallucinationComparison,
    HallucinationGroup,
    hallucination_comparisons,
    hallucination_groups,
    section_points,
)
from askance.engine.report.plain import plain
from askance.engine.report.sharing import Point, curves_of, points_of, uneven_fields
from askance.engine.report.significance import with_significance
from askance.engine.report.table import CONFIDENCE_SOURCES, Rows, Table
from askance.engine.report.trends import Trend, calibration_trends, coverage_trends
from askance.engine.report.uncertainty import UncertaintyGroup, uncertainty_groups
from askance.store.records import ConfidenceSource

MAX_BINS = 100


@dataclass(frozen=True, slots=True)
class View:
    """How the answers are to be summarised."""

    by: Sequence[str] = DEFAULT_BY
    confidence: str | None = None
    """One kind for every model. By default each uses its own."""
    bins: int = DEFAULT_BINS
    graded_only: bool = False
    compare: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "by", check_fields(self.by))
        if self.confidence not in (None, *CONFIDENCE_SOURCES):
            raise unknown("kind of confidence", str(self.confidence), CONFIDENCE_SOURCES)
        if not 1 <= self.bins <= MAX_BINS:
            raise AskanceError(f"Use between 1 and {MAX_BINS} bins.")

    @property
    def source(self) -> ConfidenceSource | None:
        return next((kind for kind in CONFIDENCE_SOURCES if kind == self.confidence), None)


@dataclass(frozen=True, slots=True)
class Report:
    view: View
    pooled: list[str]
    """Fields that the grouping leaves out, and whose values some group therefore mixes."""
    uneven: list[str]
    """Of corruption, severity and item, those in which rows that stand side by side differ."""
    selection: list[str]
    """What was selected and what was left out, in words."""
    calibration: list[CalibrationGroup]
    counting: list[CountingGroup]
    hallucination: list[HallucinationGroup]
    trends: list[Trend]
    comparisons: list[Comparison]
    hallucination_comparisons: list[HallucinationComparison]
    """Masked against plain, unless another comparison was asked for."""
    uncertainty: list[UncertaintyGroup]
    agreement: list[GraderAgreement]

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


def build_report(table: Table, view: View, *, paired: bool = True) -> Report:
    """Without `paired`, it leaves out everything that sets two answers side by side."""
    by, bins, partial = view.by, view.bins, view.graded_only
    asked = table.where(lambda item: item.task in CALIBRATED_TASKS)
    mapped = table.once(("mapped", view.source, partial), lambda: _recalibrate(table, asked, view))
    questions = replace(asked, recalibrated=mapped)
    counts = table.where(lambda item: item.task == "count")
    captions = table.where(lambda item: item.task == "caption")
    others = table.where(lambda item: item.task != "caption")
    pooled = [name for rows in (others, captions) for name in pooled_fields(table, rows, by)]

    points = points_of(table, questions, with_source(by, view))
    count_points, sections = points_of(table, counts, by), section_points(table, by)
    tables = [points, count_points, *sections.values()]
    uneven = [name for each in tables for name in uneven_fields(table, each, by)]

    trends: list[Trend] = []
    for key, curve in curves_of(points):
        key, source = _without_source(key, view)
        trends += calibration_trends(key, curve, source, bins, partial)
    for key, curve in curves_of(count_points):
        trends += coverage_trends(key, curve, partial)
    comparisons, benchmark_comparisons, paired_by = [], [], (view.compare or "mask").lower()
    if view.compare and paired:
        comparisons = compare(table, questions, paired_by, by, view.source, bins, partial)
    if paired and paired_by != "confidence":
        benchmark_comparisons = list(hallucination_comparisons(table, paired_by, by))
    return Report(
        view=view,
        pooled=list(dict.fromkeys(pooled)),
        uneven=list(dict.fromkeys(uneven)),
        selection=list(table.selection.remarks()),
        calibration=[_calibration(point, view) for point in points],
        counting=[counting_group(point, partial) for point in count_points],
        hallucination=hallucination_groups(table, sections),
        trends=with_significance(trends),
        comparisons=with_significance(comparisons),
        hallucination_comparisons=with_significance(benchmark_comparisons),
        uncertainty=with_significance(uncertainty_groups(table, by, partial)) if paired else [],
        agreement=table.agreement,
    )


def with_source(by: Sequence[str], view: View) -> Sequence[str]:
    """Kinds of confidence are never pooled, whatever the grouping."""
    return by if view.source else (*by, "confidence_source")


def _without_source(key: Key, view: View) -> tuple[Key, ConfidenceSource]:
    rest = dict(key)
    return rest, rest.pop("confidence_source", view.source)


def _calibration(point: Point, view: View) -> CalibrationGroup:
    key, source = _without_source(point.key, view)
    return calibration_group(replace(point, key=key), source, view.bins, view.graded_only)


def _recalibrate(table: Table, rows: Rows, view: View) -> Floats:
    """One map for each data set and setup, over all conditions: in use, the severity is unknown."""
    mapped = np.full(len(rows), np.nan)
    for key, series in split(table, rows, with_source(("dataset", "setup"), view)):
        _, source = _without_source(key, view)
        scored = with_confidence(usable(series[series.attempted], view.graded_only), source)
        arrays = scored.confidence(source), scored.graded("correct"), scored.image
        mapped[np.searchsorted(rows.id, scored.id)] = recalibrated(*arrays)
    return mapped
