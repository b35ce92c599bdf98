"""The figures for one group of answers. A figure that does not exist is None, never 0."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from askance.engine.metrics.bootstrap import Estimate, Flags, Floats, mean, proportion
from askance.engine.metrics.calibration import Bin, ece, reliability
from askance.engine.report.grouping import Key
from askance.engine.report.table import Rows
from askance.store.records import ConfidenceSource, Interval

NOMINAL_COVERAGE = 0.95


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

    def to_json(self) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, value in asdict(self).items():
            if name in ("key", "tally"):
                flat |= value
            elif isinstance(getattr(self, name), Estimate):
                flat |= {name: value["value"], f"{name}_ci": value["interval"]}
            else:
                flat[name] = value
        return flat


@dataclass(frozen=True)
class CalibrationGroup(Group):
    confidence_source: ConfidenceSource
    ungraded: int
    with_confidence: int
    accuracy: Estimate
    accuracy_range: Interval | None
    confidence: Estimate
    ece: Estimate
    bins: list[Bin]


@dataclass(frozen=True)
class CountingGroup(Group):
    ungraded: int
    with_interval: int
    coverage: Estimate
    without_interval: int
    exact: Estimate
    """The share of the answers without an interval that gave the true number."""
    unanswerable: int
    unanswerable_declined: Estimate


def common(key: Key, rows: Rows) -> tuple[Key, Tally, Estimate]:
    apart = [int(rows.ended(each).sum()) for each in ("blocked", "truncated", "empty", "failed")]
    counts = int(rows.attempted.sum()), int(rows.declined.sum())
    tally = Tally(len(rows), len(np.unique(rows.image)), *counts, *apart)
    return key, tally, _refusals(rows)


def calibration_group(
    key: Key, rows: Rows, source: ConfidenceSource, bins: int, graded_only: bool
) -> CalibrationGroup:
    attempts = rows[rows.attempted]
    waiting = attempts.graded(None)
    right, ungraded = int(attempts.graded("correct").sum()), int(waiting.sum())
    stated = ~np.isnan(attempts.confidence(source))
    shown = attempts[stated & ~waiting] if graded_only else attempts[stated]
    graded = usable(attempts, graded_only)
    scored = scores(graded, source)
    return CalibrationGroup(
        *common(key, rows),
        confidence_source=source,
        ungraded=ungraded,
        with_confidence=int(stated.sum()),
        accuracy=_share_correct(graded),
        accuracy_range=(right / len(attempts), (right + ungraded) / len(attempts))
        if len(attempts)
        else None,
        confidence=mean(shown.confidence(source), shown.image),
        ece=ece(*scored, bins),
        bins=reliability(*scored, bins) if len(scored[0]) else [],
    )


def counting_group(key: Key, rows: Rows, truths: Floats, graded_only: bool) -> CountingGroup:
    """`truths` holds each item's true number, or NaN if it has none."""
    answerable = ~np.isnan(truths[rows.item])
    attempts = rows[answerable & rows.attempted]
    has_interval = ~np.isnan(attempts.low)
    return CountingGroup(
        *common(key, rows),
        ungraded=int((rows.attempted & rows.graded(None) & answerable).sum()),
        with_interval=int(has_interval.sum()),
        coverage=_share_correct(usable(attempts[has_interval], graded_only)),
        without_interval=int((~has_interval).sum()),
        exact=_share_correct(usable(attempts[~has_interval], graded_only)),
        unanswerable=int((~answerable).sum()),
        unanswerable_declined=_refusals(rows[~answerable]),
    )


def usable(attempts: Rows, graded_only: bool) -> Rows:
    """The graded attempts, or none while some wait: rules take the easy ones first."""
    waiting = attempts.graded(None)
    return attempts[~waiting & (graded_only or not waiting.any())]


def scores(graded: Rows, source: ConfidenceSource) -> tuple[Floats, Flags, Any]:
    """Confidence, correctness and image of the answers that have this kind of confidence."""
    rows = graded[~np.isnan(graded.confidence(source))]
    return rows.confidence(source), rows.graded("correct"), rows.image


def _share_correct(rows: Rows) -> Estimate:
    return proportion(rows.graded("correct"), rows.image)


def _refusals(rows: Rows) -> Estimate:
    replies = rows[rows.attempted | rows.declined]
    return proportion(replies.declined, replies.image)
