"""How far two graders agree beyond chance."""

import numpy as np

from askance.engine.metrics.bootstrap import Clusters, Codes, Estimate, divided


def cohens_kappa(first: Codes, second: Codes, images: Codes) -> Estimate:
    """None if both always gave one and the same verdict, so that chance explains it all."""
    clusters, kinds = Clusters.of(images), int(max(first.max(), second.max())) + 1
    counts = clusters.totals(np.ones(len(first)), first * kinds + second, kinds**2)
    shares = (counts / counts.sum(axis=1, keepdims=True)).reshape(-1, kinds, kinds)
    observed = np.trace(shares, axis1=1, axis2=2)
    by_chance = (shares.sum(axis=1) * shares.sum(axis=2)).sum(axis=1)
    kappa = divided(observed - by_chance, 1 - by_chance)
    span = 1 / (1 - by_chance[0]) if by_chance[0] < 1 else 0
    return clusters.figure(kappa, span).estimate((-1, 1))
