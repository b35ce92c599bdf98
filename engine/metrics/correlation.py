"""Rank correlation and the signed-rank test."""

import numpy as np
from numpy.typing import NDArray

from askance.engine.metrics.bootstrap import Floats, divided

_MOST_ENUMERATED = 13


def spearman(one: NDArray[np.floating], other: NDArray[np.floating]) -> Floats:
    """Along the last axis. NaN where either side is constant or has a gap."""
    return _cosine(_centred_ranks(one), _centred_ranks(other))


def _centred_ranks(values: NDArray[np.floating]) -> Floats:
    from scipy.stats import rankdata

    ranks: Floats = rankdata(values, axis=-1)
    return np.asarray(ranks - ranks.mean(axis=-1, keepdims=True))


def _cosine(one: Floats, other: Floats) -> Floats:
    spread = np.sqrt((one**2).sum(axis=-1) * (other**2).sum(axis=-1))
    return divided((one * other).sum(axis=-1), spread)


def wilcoxon_p(changes: Floats) -> float | None:
    """Two-sided, over the pairs that differ."""
    from scipy.stats import rankdata, wilcoxon

    changes = changes[changes != 0]
    if len(changes) > _MOST_ENUMERATED:
        return float(wilcoxon(changes).pvalue)
    # SciPy too tries every choice of signs for so few, but one at a time, which takes a second.
    ranks, choices = rankdata(np.abs(changes)), np.arange(2 ** len(changes))
    sums = (choices[:, None] >> np.arange(len(changes)) & 1) @ ranks
    observed = ranks[changes > 0].sum()
    tail = min((sums <= observed).mean(), (sums >= observed).mean())
    return min(1.0, 2 * float(tail)) if len(changes) else None
