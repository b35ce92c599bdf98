"""A straight line through a figure's values at each severity."""

from dataclasses import dataclass

import numpy as np

from askance.engine.metrics.bootstrap import Clusters, Estimate, Floats


@dataclass(frozen=True, slots=True)
class Line:
    slope: Estimate
    intercept: float
    r_squared: float | None
    """None for two points or a constant figure, where it says nothing."""


def fit_line(severities: Floats, draws: Floats, clusters: Clusters) -> Line | None:
    """Least squares. `draws` is [severities, 1 + resamples], with NaN where there is no figure."""
    known = np.isfinite(draws[:, 0])
    if known.sum() < 2:
        return None
    x, y = severities[known], draws[known]
    centred = x - x.mean()
    slopes = centred @ y / (centred @ centred)
    observed = y[:, 0]
    varies = len(x) > 2 and np.ptp(observed) > 1e-12
    r_squared = float(np.corrcoef(x, observed)[0, 1] ** 2) if varies else None
    return Line(clusters.estimate(slopes), float(observed.mean() - slopes[0] * x.mean()), r_squared)
