"""Scores the intervals that models give for counts."""

import numpy as np

from askance.engine.metrics.bootstrap import Floats

NOMINAL_COVERAGE = 0.95


def winkler(low: Floats, high: Floats, truth: Floats) -> Floats:
    """The width, plus 2/alpha for each unit by which the truth is missed (Winkler, 1972)."""
    missed = np.maximum(low - truth, 0) + np.maximum(truth - high, 0)
    return np.asarray(high - low + 2 / (1 - NOMINAL_COVERAGE) * missed)
