"""How ECE and interval coverage move with severity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from askance.engine.metrics.bootstrap import Clusters, Floats, mean_draws
from askance.engine.metrics.calibration import ece_draws
from askance.engine.metrics.trend import Line, fit_line
from askance.engine.report.grouping import Key
from askance.engine.report.groups import usable, with_confidence, with_interval
from askance.engine.report.table import Rows
from askance.store.records import ConfidenceSource


@dataclass(frozen=True, slots=True)
class Trend:
    key: Key
    figure: str
    confidence_source: ConfidenceSource | None
    line: Line


def ece_trend(
    key: Key, rows: Rows, source: ConfidenceSource, bins: int, graded_only: bool
) -> Trend | None:
    def figure(rows: Rows, clusters: Clusters) -> Floats:
        return ece_draws(rows.confidence(source), rows.graded("correct"), clusters, bins)

    line = _line(with_confidence(usable(rows, graded_only), source), figure)
    return Trend(key, "ece", source, line) if line else None


def coverage_trend(key: Key, rows: Rows, graded_only: bool) -> Trend | None:
    def figure(rows: Rows, clusters: Clusters) -> Floats:
        return mean_draws(rows.graded("correct").astype(float), clusters)

    line = _line(usable(with_interval(rows), graded_only), figure)
    return Trend(key, "coverage", None, line) if line else None


def _line(rows: Rows, figure: Callable[[Rows, Clusters], Floats]) -> Line | None:
    severities = np.unique(rows.severity)
    if len(severities) < 2:
        return None
    # One set of resamples for all severities, since they show the same images.
    clusters = Clusters.of(rows.image)
    at_each = [rows.severity == severity for severity in severities]
    draws = np.stack([figure(rows[at], clusters[at]) for at in at_each])
    return fit_line(severities.astype(float), draws, clusters)
