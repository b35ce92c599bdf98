"""How well confidence matches accuracy."""

from dataclasses import dataclass, replace

import numpy as np

from askance.engine.metrics.bootstrap import (
    UNIT,
    Codes,
    Estimate,
    Floats,
    Resampled,
    divided,
    share,
)
from askance.engine.metrics.outcomes import Outcomes
from askance.store.records import Interval

DEFAULT_BINS = 10
_NORMAL_ABOVE_VARIANCE = 25
_LONGEST_TABLE = 150
_SURE = 1.5  # Standard errors from which a sign counts in full.


@dataclass(frozen=True, slots=True)
class Bin:
    low: float
    high: float
    answers: int
    correct: int
    confidence: float | None
    accuracy: float | None
    accuracy_ci: Interval | None


def bin_numbers(confidence: Floats, bins: int) -> Codes:
    """Bins are open on the left and closed on the right, with 0 in the first."""
    # Rounded first: 0.28 * 25 is 7.000000000000001, which would land one bin too high.
    return np.maximum(np.ceil(np.round(confidence * bins, 9)).astype(np.intp) - 1, 0)


def ece(confidence: Floats, outcomes: Outcomes, bins: int = DEFAULT_BINS) -> Resampled:
    """ECE = sum over bins of |B|/n * |accuracy - confidence| (Guo et al., 2017).

    Noise in a bin counts as a gap, so ECE is too high, and more so at middling confidence. Its
    bias reaches down to an estimate that is too low instead.
    """
    clusters = outcomes.clusters
    sums = clusters.sums(outcomes.correct - confidence, bin_numbers(confidence, bins), bins)
    gaps = divided(clusters.resampled(sums), clusters.sizes[:, None])  # [1 + resamples, bins]
    # Each bin keeps its observed sign, or resampling would add the noise a second time.
    figure = outcomes.figure(gaps @ np.where(gaps[0] < 0, -1.0, 1.0))
    if figure.value is None:
        return figure
    # The net gap is at most the ECE too. Less one standard error, it is not too high either.
    by_image = sums.sum(axis=1)
    net = abs(by_image.sum()) - np.sqrt(len(by_image)) * by_image.std()
    too_low = max(0.0, net, _cross_fitted_gap(sums)) / len(confidence)
    return replace(figure, bias=(max(0.0, figure.value - too_low), 0))


def ece_estimate(confidence: Floats, outcomes: Outcomes, bins: int = DEFAULT_BINS) -> Estimate:
    """ECE is at least the net gap, so its interval starts no lower than that of the gap."""
    found = ece(confidence, outcomes, bins).estimate(UNIT)
    net = overconfidence(confidence, outcomes).estimate().interval
    if not (found.interval and net):
        return found
    return replace(found, interval=(max(found.interval[0], net[0], -net[1]), found.interval[1]))


def _cross_fitted_gap(sums: Floats) -> float:
    """The sum of the gaps, each signed by what the other images say of its bin.

    An image's noise is independent of that sign, so the expected sum is at most the true one.
    """

    def without_each(parts: Floats) -> Floats:
        """The other images' total, in standard errors."""
        variance = np.maximum((parts**2).sum(axis=0) - parts**2, 1e-12)
        return np.asarray((parts.sum(axis=0) - parts) / np.sqrt(variance))

    # Most models err the same way in all bins, so the net gap helps where a bin says little.
    net = without_each(sums.sum(axis=1, keepdims=True)).clip(-2, 2)
    signs = (without_each(sums) + net / 2).clip(-_SURE, _SURE) / _SURE
    return float((signs * sums).sum())


def overconfidence(confidence: Floats, outcomes: Outcomes) -> Resampled:
    """Confidence minus accuracy. Unlike ECE it is unbiased, though opposite gaps cancel in it."""
    return outcomes.mean(confidence - outcomes.correct)


def ece_floor(confidence: Floats, bins: int) -> float | None:
    """The expected ECE if each answer were right, independently, as often as it claims."""
    if not len(confidence):
        return None
    numbers = bin_numbers(confidence, bins)
    gaps = (_expected_gap(confidence[numbers == number]) for number in np.unique(numbers))
    return sum(gaps) / len(confidence)


def _expected_gap(chances: Floats) -> float:
    """E|right answers - their expected number|, from the Poisson binomial distribution."""
    variance = (chances * (1 - chances)).sum()
    if variance > _NORMAL_ABOVE_VARIANCE:
        return float(np.sqrt(2 * variance / np.pi))
    # With so little variance, counting the unlikely outcomes needs only a short table.
    flips = np.minimum(chances, 1 - chances)
    tables = []
    for side in (chances <= 0.5, chances > 0.5):
        odds = np.ones(1)
        for flip in flips[side & (flips > 0)]:
            odds = np.convolve(odds, [1 - flip, flip])[:_LONGEST_TABLE]
        tables.append(odds)
    surplus = np.subtract.outer(np.arange(len(tables[0])), np.arange(len(tables[1])))
    expected = flips[chances <= 0.5].sum() - flips[chances > 0.5].sum()
    return float((np.outer(*tables) * np.abs(surplus - expected)).sum())


def brier(confidence: Floats, outcomes: Outcomes) -> Resampled:
    # (c - y)² for y of 0 or 1, written so that it is linear in y.
    return outcomes.mean(confidence**2 + outcomes.correct * (1 - 2 * confidence))


def reliability(confidence: Floats, outcomes: Outcomes, bins: int) -> list[Bin]:
    numbers, clusters = bin_numbers(confidence, bins), outcomes.clusters
    sizes = clusters.totals(np.ones(len(numbers)), numbers, bins)
    hits = clusters.totals(outcomes.correct, numbers, bins)
    found = []
    for number, draws in enumerate(divided(hits, sizes).T):
        inside = numbers == number
        own = outcomes[inside]
        accuracy = share(own.figure(draws), own.clusters)
        found.append(
            Bin(
                low=number / bins,
                high=(number + 1) / bins,
                answers=int(sizes[0, number]),
                correct=int(hits[0, number]),
                confidence=float(confidence[inside].mean()) if inside.any() else None,
                accuracy=accuracy.value,
                accuracy_ci=accuracy.interval,
            )
        )
    return found
