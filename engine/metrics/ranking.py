"""How well confidence sorts right answers from wrong ones, whatever its scale."""

from dataclasses import replace
from math import inf

import numpy as np

from askance.engine.metrics.bootstrap import MIN_IMAGES, Flags, Floats, Resampled, divided
from askance.engine.metrics.outcomes import Outcomes

_RESAMPLED_LEVELS = 64
_CURVE_POINTS = 50


def auroc(confidence: Floats, outcomes: Outcomes) -> Resampled:
    """The chance that a right answer is more confident than a wrong one; a tie counts half."""
    clusters, sides = outcomes.clusters, (outcomes.correct, 1 - outcomes.correct)
    values, levels = np.unique(confidence, return_inverse=True)
    right, wrong = (np.bincount(levels, side, len(values)).astype(float) for side in sides)
    pairs = max(0, right.sum()) * max(0, wrong.sum())
    observed = (right @ _beaten(wrong)) / pairs if pairs else np.nan
    # Resamples use a bounded number of levels, and lend the exact figure only their spread.
    width = min(len(values), _RESAMPLED_LEVELS)
    coarse = levels * width // max(len(values), 1)
    right, wrong = (clusters.sums(side, coarse, width) for side in sides)
    counts = clusters.resampled(np.column_stack([right.sum(axis=1), wrong.sum(axis=1)]))
    counts[counts <= 0] = np.nan
    draws = divided(clusters.resampled_products(right, _beaten(wrong)), counts.prod(axis=1))
    figure = outcomes.figure(np.clip(draws - draws[0] + observed, 0, 1))
    if figure.value is None:
        return figure
    # Its precision is that of the rarer kind of answer.
    rarer = min(right.sum(), wrong.sum()) / len(confidence)
    images = min(clusters[side > 0.5].image_count for side in sides)
    leverage = max(1 / max(images, 1), outcomes.check_share / rarer)
    return replace(figure, leverage=leverage / 2 if leverage <= 1 / MIN_IMAGES else inf)


def _beaten(wrong: Floats) -> Floats:
    """The wrong answers that a right one outranks at each level, from counts in rising order."""
    return np.asarray(wrong.cumsum(axis=-1) - wrong / 2)


def risk_coverage(
    confidence: Floats, correct: Flags
) -> tuple[list[tuple[float, float]], float | None]:
    """The error rate among the most confident share of the answers, and the area under it."""
    if not len(confidence):
        return [], None
    _, levels, sizes = np.unique(-confidence, return_inverse=True, return_counts=True)
    # Tied answers have no order, so each carries its level's mean error.
    errors = np.repeat(np.bincount(levels, ~correct) / sizes, sizes)
    risk = errors.cumsum() / np.arange(1, len(errors) + 1)
    ends = sizes.cumsum()
    shown = np.unique(ends[np.linspace(0, len(ends) - 1, _CURVE_POINTS).round().astype(int)])
    return [(float(end / len(risk)), float(risk[end - 1])) for end in shown], float(risk.mean())
