"""Which of a group's grades its figures may rest on."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from askance.engine.metrics.bootstrap import Clusters, Flags, Resampled
from askance.engine.metrics.outcomes import Outcomes
from askance.engine.metrics.prediction_powered import corrected_outcomes
from askance.engine.report.table import Rows

MIN_CHECKED_IMAGES = 10
MOST_TRUNCATED = 0.05


def usable(rows: Rows, graded_only: bool) -> Rows:
    """The graded attempts, or none while they are no fair sample of the attempts."""
    waiting = rows.attempted & rows.graded(None)
    is_fair = not waiting.any() and not too_many_truncated(rows.attempted, rows.ended("truncated"))
    return rows[rows.attempted & ~waiting & (graded_only or is_fair)]


def too_many_truncated(attempted: Flags, truncated: Flags) -> bool:
    """A reply that ran out of tokens was an attempt too, and wrong ones tend to run longer."""
    return int(truncated.sum()) > 1 and truncated_share(attempted, truncated) > MOST_TRUNCATED


def truncated_share(attempted: Flags, truncated: Flags) -> float:
    return float(truncated.sum() / max(1, (attempted | truncated).sum()))


def share_correct(outcomes: Outcomes, truncated: float = 0) -> Resampled:
    """`truncated` is the share of attempts that were cut off, and so may be right or wrong."""
    figure = outcomes.mean(outcomes.correct)
    value = min(max(figure.value or 0, 0), 1)
    return replace(figure, bias=(truncated * value, truncated * (1 - value)))


def outcomes_of(rows: Rows, clusters: Clusters | None = None) -> Outcomes:
    """Of graded attempts. A judge's grades are corrected by the spot check, if that is enough."""
    correct, clusters = rows.graded("correct").astype(float), clusters or Clusters.of(rows.image)
    if not rows.judged.any():
        return Outcomes(correct, clusters)
    if not is_corrected(rows):
        return Outcomes(correct, clusters, inf)
    # A case that a person picked by hand after the draw keeps its judge's grade here. Otherwise
    # the judge's errors would be taken out twice.
    pool = ~np.isnan(rows.judge_correct)
    weights = rows.check_weight[pool]
    correct[pool] = corrected_outcomes(rows.judge_correct[pool], correct[pool], weights)
    shares = np.bincount(clusters.images[pool], weights) / weights.sum()
    return Outcomes(correct, clusters, float(pool.mean() * (shares @ shares)))


def is_corrected(rows: Rows) -> bool:
    """Whether a judge's grades here could all have been drawn, and enough of them were."""
    checked = len(np.unique(rows.image[rows.check_weight > 0]))
    eligible = ~np.isnan(rows.judge_correct[rows.judged])
    return bool(len(eligible) and eligible.all() and checked >= MIN_CHECKED_IMAGES)


def corrected_alike(parts: Sequence[Rows]) -> list[Rows]:
    """For figures that stand side by side: a judge is corrected in all of them, or in none."""
    attempts = [rows[rows.attempted] for rows in parts if rows.judged.any()]
    if all(is_corrected(rows) for rows in attempts if rows.judged.any()):
        return list(parts)
    return [replace(rows, judge_correct=np.full(len(rows), np.nan)) for rows in parts]
