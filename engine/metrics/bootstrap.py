"""95% intervals that resample images, because answers about one image are not independent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from askance.store.records import Interval

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]

RESAMPLES = 2000
MIN_IMAGES = 5
_Z = 1.959963984540054
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float | None = None
    interval: Interval | None = None


def number_images(images: Codes) -> tuple[Codes, int]:
    """Each answer's image, numbered from 0, and how many there are."""
    distinct, numbers = np.unique(images, return_inverse=True)
    return numbers, len(distinct)


def weights(images: int) -> Iterator[Floats]:
    """How often each resample [resamples, images] draws each image, in blocks of bounded size."""
    rows = max(1, min(RESAMPLES, _CELLS_AT_ONCE // images))
    for start in range(0, RESAMPLES, rows):
        yield _draw(images, start, min(rows, RESAMPLES - start))


@lru_cache(maxsize=8)
def _draw(images: int, start: int, rows: int) -> Floats:
    # Seeded, so that the same answers always give the same interval.
    picks = np.random.RandomState(start).randint(images, size=(rows, images))
    picks += np.arange(rows)[:, None] * images
    return np.bincount(picks.ravel(), minlength=rows * images).reshape(rows, images).astype(float)


def resample(per_image: Floats) -> Floats:
    """From sums for each image [images, k] to totals for each resample [resamples, k]."""
    return np.concatenate([block @ per_image for block in weights(len(per_image))])


def interval_95(draws: Floats, images: int) -> Interval | None:
    """Hesterberg's expanded percentiles: the plain ones are too narrow with few images."""
    from scipy.special import ndtr, stdtrit

    defined = draws[np.isfinite(draws)]
    if images < MIN_IMAGES or not len(defined):
        return None
    tail = ndtr(np.sqrt(images / (images - 1)) * stdtrit(images - 1, 0.025))
    low, high = np.quantile(defined, [tail, 1 - tail])
    return float(low), float(high)


def ratio(numerators: Floats, denominators: Floats, images: Codes) -> Estimate:
    """The sum of one over the sum of the other."""
    if not denominators.sum():
        return Estimate()
    value = float(numerators.sum() / denominators.sum())
    numbers, count = number_images(images)
    sums = np.column_stack([np.bincount(numbers, part) for part in (numerators, denominators)])
    totals = resample(sums.astype(float))
    with np.errstate(invalid="ignore", divide="ignore"):
        return Estimate(value, interval_95(totals[:, 0] / totals[:, 1], count))


def mean(values: Floats, images: Codes) -> Estimate:
    return ratio(values, np.ones(len(values)), images)


def proportion(hits: Flags, images: Codes) -> Estimate:
    estimate = mean(hits.astype(float), images)
    if estimate.value is None or (
        estimate.interval and estimate.interval[0] < estimate.interval[1]
    ):
        return estimate
    # Too few images, or all alike, so that resampling would claim certainty. Each counts as one.
    return Estimate(estimate.value, wilson(estimate.value, number_images(images)[1]))


def wilson(share: float, count: int) -> Interval:
    centre = share + _Z**2 / (2 * count)
    reach = _Z * float(np.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)))
    scale = 1 + _Z**2 / count
    return min(share, max(0.0, (centre - reach) / scale)), max(
        share, min(1.0, (centre + reach) / scale)
    )
