"""How alike two maps of one image are. A figure that does not exist is NaN."""

import numpy as np
from numpy.typing import NDArray

from askance.engine.masking.maps import standing_out
from askance.engine.metrics.correlation import spearman


def rank_correlation(one: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    return float(spearman(one.ravel(), other.ravel()))


def overlap(one: NDArray[np.float32], other: NDArray[np.float32], threshold: float) -> float:
    """Intersection over union of the masked tokens. That of the kept ones would always be high."""
    first, second = standing_out(one, threshold), standing_out(other, threshold)
    either = (first | second).sum()
    return float((first & second).sum() / either) if either else np.nan
