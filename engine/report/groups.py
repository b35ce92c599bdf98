"""The figures for one group of answers. A figure that does not exist is None, never 0."""

from dataclasses import dataclass
from math import inf

import numpy as np

from askance.engine.metrics.bootstrap import UNIT, Clusters, Estimate, Floats, proportion, share
from askance.engine.metrics.calibration import (
    Bin,
    brier,
    ece_estimate,
    ece_floor,
    overconfidence,
    reliability,
)
from askance.engine.metrics.intervals import winkler
from askance.engine.metrics.outcomes import Outcomes
from askance.engine.metrics.ranking import auroc, risk_coverage
from askance.engine.report.grades import (
    is_corrected,
    outcomes_of,
    share_correct,
    too_many_truncated,
    truncated_share,
    usable,
)
from askance.engine.report.grouping import Key
from askance.engine.report.sharing import Point, Sharing
from askance.engine.report.table import Rows
from askance.store.records import ConfidenceSource, Interval

# Confidences seldom fill their whole scale, so one image moves their mean less than a rate.
CONFIDENCE_SPAN = 0.25


@dataclass(frozen=True, slots=True)
class Tally:
    """What became of every trial. Each is in exactly one of the counts after `images`."""

    answers: int
    images: int
    attempted: int
    declined: int
    blocked: int
    truncated: int
    empty: int
    failed: int


@dataclass(frozen=True)
class Group:
    key: Key
    tally: Tally
    sharing: Sharing
    refusal_rate: Estimate
    judged: int
    """How many of the answers have a judge model's grade, and no person's."""
    spot_checked: int
    judge_corrected: bool
    """Whether the spot check corrects the figures that rest on a judge."""


@dataclass(frozen=True)
class CalibrationGroup(Group):
    confidence_source: ConfidenceSource
    ungraded: int
    with_confidence: int
    exact_matching: bool
    """Whether text that matches no reference counts as wrong, for some of the items."""
    accuracy: Estimate
    accuracy_range: Interval | None
    """From all ungraded and truncated answers being wrong, to all being right."""
    too_many_truncated: bool
    soft_accuracy: Estimate
    confidence: Estimate
    overconfidence: Estimate
    ece: Estimate
    ece_floor: float | None
    recalibrated_ece: Estimate
    ece_removed: float | None
    brier: Estimate
    auroc: Estimate
    aurc: float | None
    risk_coverage: list[tuple[float, float]]
    bins: list[Bin]


@dataclass(frozen=True)
class CountingGroup(Group):
    ungraded: int
    with_interval: int
    coverage: Estimate
    coverage_range: Interval | None
    width: Estimate
    winkler: Estimate
    without_interval: int
    exact: Estimate
    """The share of the answers without an interval that gave the true number."""
    unanswerable: int
    unanswerable_declined: Estimate


def common(point: Point) -> tuple[Key, Tally, Sharing, Estimate, int, int, bool]:
    rows = point.rows
    apart = [int(rows.ended(each).sum()) for each in ("blocked", "truncated", "empty", "failed")]
    counts = int(rows.attempted.sum()), int(rows.declined.sum())
    tally = Tally(len(rows), len(np.unique(rows.image)), *counts, *apart)
    judged, checked = int(rows.judged.sum()), int(np.count_nonzero(rows.check_weight))
    corrected = bool(judged) and is_corrected(rows[rows.attempted])
    return point.key, tally, point.sharing, _refusals(rows), judged, checked, corrected


def calibration_group(
    point: Point, source: ConfidenceSource, bins: int, graded_only: bool
) -> CalibrationGroup:
    rows = point.rows
    attempts = rows[rows.attempted]
    waiting, stated = attempts.graded(None), ~np.isnan(attempts.confidence(source))
    shown = attempts[stated & ~waiting] if graded_only else attempts[stated]
    graded = usable(rows, graded_only)
    all_outcomes, has_confidence = outcomes_of(graded), ~np.isnan(graded.confidence(source))
    scored = graded[has_confidence]
    confidence, outcomes = scored.confidence(source), all_outcomes[has_confidence]
    error = ece_estimate(confidence, outcomes, bins)
    # Bins, risk and recalibration take a judge's grades as they are, and so have no interval.
    correct = scored.graded("correct")
    as_graded = Outcomes(
        correct.astype(float), outcomes.clusters, inf if scored.judged.any() else 0
    )
    mended, removed = Estimate(), None
    # Beside a corrected ECE, figures that are not corrected would mislead.
    is_mixed = outcomes.is_certain and not as_graded.is_certain
    if len(scored) and not is_mixed and not np.isnan(scored.recalibrated).any():
        mended = ece_estimate(scored.recalibrated, as_graded, bins)
        removed = 1 - (mended.value or 0) / error.value if error.value else None
    curve, area = ([], None) if is_mixed else risk_coverage(confidence, correct)
    voted = rows[~np.isnan(rows.soft_accuracy)]
    clusters = outcomes.clusters if len(shown) == len(scored) else Clusters.of(shown.image)
    return CalibrationGroup(
        *common(point),
        confidence_source=source,
        ungraded=int(waiting.sum()),
        with_confidence=int(stated.sum()),
        exact_matching=bool(rows.exact_matching.any()),
        accuracy=_share_correct(rows, all_outcomes),
        accuracy_range=_bounds(rows),
        too_many_truncated=too_many_truncated(rows.attempted, rows.ended("truncated")),
        soft_accuracy=Clusters.of(voted.image).mean(voted.soft_accuracy).estimate(UNIT),
        confidence=clusters.mean(shown.confidence(source), CONFIDENCE_SPAN).estimate(UNIT),
        overconfidence=overconfidence(confidence, outcomes).estimate((-1, 1)),
        ece=error,
        ece_floor=ece_floor(confidence, bins),
        recalibrated_ece=mended,
        ece_removed=removed,
        brier=brier(confidence, outcomes).estimate(UNIT),
        auroc=auroc(confidence, outcomes).estimate(UNIT),
        aurc=area,
        risk_coverage=curve,
        bins=reliability(confidence, as_graded, bins) if len(scored) else [],
    )


def counting_group(point: Point, graded_only: bool) -> CountingGroup:
    rows = point.rows
    answerable = counts_with_truth(rows)
    attempts = answerable[answerable.attempted]
    ranged, bare = attempts[~np.isnan(attempts.low)], attempts[np.isnan(attempts.low)]
    maybe_ranged = with_interval(answerable)
    return CountingGroup(
        *common(point),
        ungraded=int(attempts.graded(None).sum()),
        with_interval=len(ranged),
        coverage=_share_correct(maybe_ranged, outcomes_of(usable(maybe_ranged, graded_only))),
        coverage_range=_bounds(maybe_ranged),
        # A few huge values decide these two means, so no interval would hold them often enough.
        width=_mean_alone(ranged.high - ranged.low),
        winkler=_mean_alone(winkler(ranged.low, ranged.high, ranged.truth)),
        without_interval=len(bare),
        exact=_share_correct(bare, outcomes_of(usable(bare, graded_only))),
        unanswerable=len(rows) - len(answerable),
        unanswerable_declined=_refusals(rows[np.isnan(rows.truth)]),
    )


def with_confidence(rows: Rows, source: ConfidenceSource) -> Rows:
    return rows[~np.isnan(rows.confidence(source))]


def counts_with_truth(rows: Rows) -> Rows:
    return rows[~np.isnan(rows.truth)]


def with_interval(rows: Rows) -> Rows:
    """With the truncated replies, which may have been about to give one."""
    return rows[~np.isnan(rows.low) | rows.ended("truncated")]


def _share_correct(rows: Rows, outcomes: Outcomes) -> Estimate:
    truncated = truncated_share(rows.attempted, rows.ended("truncated"))
    return share(share_correct(outcomes, truncated), outcomes.clusters)


def _bounds(rows: Rows) -> Interval | None:
    attempted, truncated = rows.attempted, rows.ended("truncated")
    right, unknown = attempted & rows.graded("correct"), attempted & rows.graded(None) | truncated
    total = int((attempted | truncated).sum())
    return (int(right.sum()) / total, int((right | unknown).sum()) / total) if total else None


def _mean_alone(values: Floats) -> Estimate:
    return Estimate(float(values.mean()) if len(values) else None)


def _refusals(rows: Rows) -> Estimate:
    replies = rows[rows.attempted | rows.declined]
    rate = proportion(replies.declined, replies.image)
    return Estimate(rate.value) if (replies.declined & replies.judged).any() else rate
