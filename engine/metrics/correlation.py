"""Rank correlation and the signed-rank test."""

import numpy as np
from numpy.typing import NDArray

from askance.engine.metrics.bootstrap import Floats, divided

_PERMUTATIONS = 9999


def spearman(one: NDArray[np.floating], other: NDArray[np.floating]) -> Floats:
    """Along the last axis. NaN where either side is constant or has a gap."""
    from scipy.stats import rankdata

    first, second = (rankdata(each, axis=-1) for each in (one, other))
    first, second = (each - each.mean(axis=-1, keepdims=True) for each in (first, second))
    spread = np.sqrt((first**2).sum(axis=-1) * (second**2).sum(axis=-1))
    return divided((first * second).sum(axis=-1), spread)


def wilcoxon_p(changes: Floats) -> float | None:
    """Two-sided, over the pairs that differ."""
    from scipy.stats import wilcoxon

    return float(wilcoxon(changes[changes != 0]).pvalue) if changes.any() else None


def spearman_test(one: Floats, other: Floats) -> tuple[float | None, float | None]:
    """Rho and its two-sided p, from permutations: the usual t approximation needs many points."""
    rho = float(spearman(one, other))
    if not np.isfinite(rho):
        return None, None
    shuffled = np.random.default_rng(0).permuted(np.tile(other, (_PERMUTATIONS, 1)), axis=1)
    as_far = np.abs(spearman(one, shuffled)) >= abs(rho) - 1e-12
    return rho, float((as_far.sum() + 1) / (_PERMUTATIONS + 1))
