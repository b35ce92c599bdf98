"""A straight line through a figure's values at each severity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askance.engine.metrics.bootstrap import Difference, Resampled, contrast


@dataclass(frozen=True, slots=True)
class Line:
    slope: Difference
    intercept: float
    r_squared: float | None
    """None for two points or a constant figure, where it says nothing."""


def fit_line(points: Sequence[tuple[int, Resampled]]) -> Line | None:
    """Least squares, through the severities at which the figure exists."""
    points = [(severity, figure) for severity, figure in points if figure.value is not None]
    if len(points) < 2:
        return None
    x, y = np.array([(severity, figure.value) for severity, figure in points], dtype=float).T
    centred = x - x.mean()
    slope = contrast([figure for _, figure in points], (centred / (centred @ centred)).tolist())
    varies = len(x) > 2 and np.ptp(y) > 1e-12
    r_squared = float(np.corrcoef(x, y)[0, 1] ** 2) if varies else None
    return Line(slope.difference(), float(y.mean() - slope.draws[0] * x.mean()), r_squared)
