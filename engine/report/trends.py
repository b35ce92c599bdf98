"""How ECE, overconfidence and interval coverage move with severity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from askance.engine.metrics.bootstrap import Clusters
from askance.engine.metrics.calibration import ece, overconfidence
from askance.engine.metrics.outcomes import Outcomes
from askance.engine.metrics.trend import Line, fit_line
from askance.engine.report.grades import outcomes_of, share_correct, usable
from askance.engine.report.grouping import Key
from askance.engine.report.groups import counts_with_truth, with_confidence, with_interval
from askance.engine.report.sharing import Point
from askance.engine.report.table import Rows
from askance.store.records import ConfidenceSource


@dataclass(frozen=True, slots=True)
class Trend:
    key: Key
    figure: str
    confidence_source: ConfidenceSource | None
    items: int
    """Those that all of its severities share."""
    line: Line


def calibration_trends(
    key: Key, points: Sequence[Point], source: ConfidenceSource, bins: int, graded_only: bool
) -> Iterator[Trend]:
    graded = _graded([point.rows for point in points], graded_only)
    errors, gaps = [], []
    for severity, rows, outcomes in _resampled([with_confidence(each, source) for each in graded]):
        errors.append((severity, ece(rows.confidence(source), outcomes, bins)))
        gaps.append((severity, overconfidence(rows.confidence(source), outcomes)))
    for figure, values in {"ece": errors, "overconfidence": gaps}.items():
        if line := fit_line(values):
            yield Trend(key, figure, source, _items(points), line)


def coverage_trends(key: Key, points: Sequence[Point], graded_only: bool) -> Iterator[Trend]:
    graded = _graded([with_interval(counts_with_truth(p.rows)) for p in points], graded_only)
    values = [(severity, share_correct(outcomes)) for severity, _, outcomes in _resampled(graded)]
    if line := fit_line(values):
        yield Trend(key, "coverage", None, _items(points), line)


def _graded(points: list[Rows], graded_only: bool) -> list[Rows]:
    """Nothing while any point has only bounds, since a line through the rest would mislead."""
    graded = [usable(rows, graded_only) for rows in points]
    for rows, used in zip(points, graded, strict=True):
        if (rows.attempted | rows.ended("truncated")).any() and not (len(used) or graded_only):
            return []
    return graded


def _resampled(points: list[Rows]) -> Iterator[tuple[int, Rows, Outcomes]]:
    """One set of resamples serves all severities, since they show the same images."""
    points = [rows for rows in points if len(rows)]
    if len(points) < 2:
        return
    clusters = Clusters.of(np.concatenate([rows.image for rows in points]))
    severities = np.concatenate([rows.severity for rows in points])
    for rows in points:
        severity = int(rows.severity[0])
        yield severity, rows, outcomes_of(rows, clusters[severities == severity])


def _items(points: Sequence[Point]) -> int:
    return max(point.sharing.items for point in points)
