"""How well confidence matches accuracy."""

from dataclasses import dataclass

import numpy as np

from askance.engine.metrics.bootstrap import (
    Codes,
    Estimate,
    Flags,
    Floats,
    interval_95,
    number_images,
    proportion,
    resample,
)
from askance.store.records import Interval

DEFAULT_BINS = 10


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


def gaps_by_image(
    confidence: Floats, correct: Flags, numbers: Codes, images: int, bins: int
) -> Floats:
    """[images, bins + 1]: the sum of (correct - confidence) in each bin, and then the count."""
    cells = numbers * bins + bin_numbers(confidence, bins)
    gaps = np.bincount(cells, correct - confidence, images * bins).reshape(images, bins)
    return np.column_stack([gaps, np.bincount(numbers, minlength=images)])


def ece_of_totals(totals: Floats) -> Floats:
    """ECE = sum over bins of |B|/n * |accuracy - confidence| (Guo et al., 2017)."""
    return np.asarray(np.abs(totals[..., :-1]).sum(axis=-1) / totals[..., -1])


def ece(confidence: Floats, correct: Flags, images: Codes, bins: int = DEFAULT_BINS) -> Estimate:
    if not len(confidence):
        return Estimate()
    numbers, count = number_images(images)
    per_image = gaps_by_image(confidence, correct, numbers, count, bins)
    interval = interval_95(ece_of_totals(resample(per_image)), count)
    return Estimate(float(ece_of_totals(per_image.sum(axis=0))), interval)


def reliability(confidence: Floats, correct: Flags, images: Codes, bins: int) -> list[Bin]:
    numbers = bin_numbers(confidence, bins)
    found = []
    for number in range(bins):
        inside = numbers == number
        accuracy = proportion(correct[inside], images[inside])
        found.append(
            Bin(
                low=number / bins,
                high=(number + 1) / bins,
                answers=int(inside.sum()),
                correct=int(correct[inside].sum()),
                confidence=float(confidence[inside].mean()) if inside.any() else None,
                accuracy=accuracy.value,
                accuracy_ci=accuracy.interval,
            )
        )
    return found
