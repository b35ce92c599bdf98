"""The figures for one group of answers. A figure that does not exist is None, never 0."""

from dataclasses import dataclass

import numpy as np

from askance.engine.metrics.bootstrap import Codes, Estimate, Flags, Floats, mean, proportion
from askance.engine.metrics.calibration import Bin, brier, ece, ece_floor, reliability
from askance.engine.metrics.intervals import winkler
from askance.engine.metrics.ranking import auroc, risk_coverage
from askance.engine.report.grouping import Key
from askance.engine.report.table import Rows
from askance.store.records import ConfidenceSource, Interval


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
    refusal_rate: Estimate
    judged: int
    """How many of the answers have a judge model's grade, and no person's."""


@dataclass(frozen=True)
class CalibrationGroup(Group):
    confidence_source: ConfidenceSource
    ungraded: int
    with_confidence: int
    exact_matching: bool
    """Whether text that matches no reference counts as wrong, for some of the items."""
    accuracy: Estimate
    accuracy_range: Interval | None
    soft_accuracy: Estimate
    confidence: Estimate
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
    width: Estimate
    winkler: Estimate
    without_interval: int
    exact: Estimate
    """The share of the answers without an interval that gave the true number."""
    unanswerable: int
    unanswerable_declined: Estimate


def common(key: Key, rows: Rows) -> tuple[Key, Tally, Estimate, int]:
    apart = [int(rows.ended(each).sum()) for each in ("blocked", "truncated", "empty", "failed")]
    counts = int(rows.attempted.sum()), int(rows.declined.sum())
    tally = Tally(len(rows), len(np.unique(rows.image)), *counts, *apart)
    return key, tally, _refusals(rows), int(rows.judged.sum())


def calibration_group(
    key: Key, rows: Rows, source: ConfidenceSource, bins: int, graded_only: bool
) -> CalibrationGroup:
    attempts = rows[rows.attempted]
    waiting = attempts.graded(None)
    right, ungraded = int(attempts.graded("correct").sum()), int(waiting.sum())
    bounds = (right / len(attempts), (right + ungraded) / len(attempts)) if len(attempts) else None
    stated = ~np.isnan(attempts.confidence(source))
    shown = attempts[stated & ~waiting] if graded_only else attempts[stated]
    graded = usable(rows, graded_only)
    scored = with_confidence(graded, source)
    confidence, correct, images = arrays = scores(scored, source)
    error = ece(*arrays, bins)
    mended = Estimate()
    if not np.isnan(scored.recalibrated).any():
        mended = ece(scored.recalibrated, correct, images, bins)
    curve, area = risk_coverage(confidence, correct)
    voted = rows[~np.isnan(rows.soft_accuracy)]
    return CalibrationGroup(
        *common(key, rows),
        confidence_source=source,
        ungraded=ungraded,
        with_confidence=int(stated.sum()),
        exact_matching=bool(rows.exact_matching.any()),
        accuracy=_share_correct(graded),
        accuracy_range=bounds,
        soft_accuracy=mean(voted.soft_accuracy, voted.image),
        confidence=mean(shown.confidence(source), shown.image),
        ece=error,
        ece_floor=ece_floor(confidence, bins),
        recalibrated_ece=mended,
        ece_removed=1 - mended.value / error.value
        if error.value and mended.value is not None
        else None,
        brier=brier(*arrays),
        auroc=auroc(*arrays),
        aurc=area,
        risk_coverage=curve,
        bins=reliability(*arrays, bins) if len(scored) else [],
    )


def counting_group(key: Key, rows: Rows, graded_only: bool) -> CountingGroup:
    answerable = ~np.isnan(rows.truth)
    attempts = rows[answerable & rows.attempted]
    ranged, bare = with_interval(attempts), attempts[np.isnan(attempts.low)]
    return CountingGroup(
        *common(key, rows),
        ungraded=int(attempts.graded(None).sum()),
        with_interval=len(ranged),
        coverage=_share_correct(usable(ranged, graded_only)),
        width=mean(ranged.high - ranged.low, ranged.image),
        winkler=mean(winkler(ranged.low, ranged.high, ranged.truth), ranged.image),
        without_interval=len(bare),
        exact=_share_correct(usable(bare, graded_only)),
        unanswerable=int((~answerable).sum()),
        unanswerable_declined=_refusals(rows[~answerable]),
    )


def usable(rows: Rows, graded_only: bool) -> Rows:
    """The graded attempts, or none while some wait: rules take the easy ones first."""
    waiting = rows.attempted & rows.graded(None)
    return rows[rows.attempted & ~waiting & (graded_only or not waiting.any())]


def with_confidence(rows: Rows, source: ConfidenceSource) -> Rows:
    return rows[~np.isnan(rows.confidence(source))]


def with_interval(rows: Rows) -> Rows:
    return rows[~np.isnan(rows.low) & ~np.isnan(rows.truth)]


def scores(rows: Rows, source: ConfidenceSource) -> tuple[Floats, Flags, Codes]:
    return rows.confidence(source), rows.graded("correct"), rows.image


def _share_correct(rows: Rows) -> Estimate:
    return proportion(rows.graded("correct"), rows.image)


def _refusals(rows: Rows) -> Estimate:
    replies = rows[rows.attempted | rows.declined]
    return proportion(replies.declined, replies.image)
