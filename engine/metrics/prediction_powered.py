"""Corrects a judge with a random sample of people's grades (PPI++, Angelopoulos et al., 2023)."""

import numpy as np

from askance.engine.metrics.bootstrap import Floats


def corrected_outcomes(judge: Floats, person: Floats, weights: Floats) -> Floats:
    """For each answer, a number whose mean over any fixed part of the answers is unbiased.

    `weights` is 0 where no person has checked, and else 1 over the chance of being drawn. The
    overall mean is λ mean(judge, unchecked) + mean(person - λ judge, checked). Each number is
    that answer's term in it, so resampling them gives the estimate's variance too.
    """
    checked = weights > 0
    if checked.all():
        return person
    shares = weights / weights.sum()
    slope = _power(judge, person, shares, int(checked.sum()))
    residuals = np.where(checked, person - slope * judge, 0)
    offset = shares @ residuals
    return np.asarray(slope * judge + offset + len(judge) * shares * (residuals - offset))


def _power(judge: Floats, person: Floats, shares: Floats, checked: int) -> float:
    """The λ with the least variance, rescaled from the unchecked answers to all of them."""
    if not (variance := judge.var(ddof=1)):
        return 0
    covariance = shares @ ((person - shares @ person) * (judge - shares @ judge))
    unchecked_share = 1 - checked / len(judge)
    return float(np.clip(covariance / variance * unchecked_share, 0, 1) / unchecked_share)
