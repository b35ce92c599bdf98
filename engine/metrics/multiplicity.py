"""Allows for the number of tests in a table."""

from collections.abc import Sequence

import numpy as np

ALPHA = 0.05


def holm(p_values: Sequence[float]) -> list[bool]:
    """Which tests are rejected, so that any false alarm at all has a chance of 5% (Holm, 1979)."""
    order = np.argsort(p_values)
    passes = np.asarray(p_values)[order] * np.arange(len(order), 0, -1) < ALPHA
    rejected = np.zeros(len(order), bool)
    rejected[order] = np.logical_and.accumulate(passes)
    return list(rejected.tolist())
