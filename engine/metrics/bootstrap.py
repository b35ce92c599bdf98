"""95% intervals that resample images, because answers about one image are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from math import hypot, inf

import numpy as np
from numpy.typing import NDArray

from askance.store.records import Interval

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]

RESAMPLES = 2000
MIN_IMAGES = 5
MAX_CLUSTERS = 1000
UNIT = (0.0, 1.0)
_Z = 1.959963984540054
# Resampling cannot show a kind of image that the sample lacks, and a sample of n can well lack
# one that makes up 2.5 in n. Compare the "rule of three" for an event that was never seen.
_UNSEEN_IMAGES = 2.5
_MOST_UNDEFINED = 0.01


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float | None = None
    interval: Interval | None = None


@dataclass(frozen=True, slots=True)
class Difference(Estimate):
    """A change or a slope, which is tested against 0."""

    p: float | None = None
    significant: bool | None = None
    """After allowing for the other differences in its table."""


@dataclass(frozen=True, slots=True)
class Resampled:
    """A figure as observed, and in each resample of the images."""

    draws: Floats  # [1 + resamples], with NaN where the figure does not exist
    clusters: int
    leverage: float = 0
    """How far one image could move it. Infinite if no interval would be honest."""
    bias: tuple[float, float] = (0, 0)
    """How far it may be too high, and too low, in ways that resampling does not show."""

    @property
    def value(self) -> float | None:
        return known(self.draws[0])

    def estimate(self, limits: Interval = (-inf, inf)) -> Estimate:
        value, reach = self.value, self._reach()
        if value is None:
            return Estimate()
        low, high = value - self.bias[0], value + self.bias[1]
        ends = [value] if reach is None else [value, low - reach[0], high + reach[1]]
        value, *interval = (float(min(max(end, limits[0]), limits[1])) for end in ends)
        return Estimate(value, (interval[0], interval[1]) if interval else None)

    def difference(self) -> Difference:
        """Its p is under 0.05 exactly when its interval excludes 0."""
        from scipy.special import stdtr

        found = self.estimate()
        if found.value is None or found.interval is None:
            return Difference(found.value)
        side = int(found.value < 0)
        beyond_bias = max(0.0, abs(found.value) - self.bias[side])
        reach = abs(found.interval[side] - found.value) - self.bias[side]
        t = _critical_t(self.clusters) * beyond_bias / max(reach, 1e-12)
        return Difference(found.value, found.interval, float(2 * stdtr(self.clusters - 1, -t)))

    def _reach(self) -> tuple[float, float] | None:
        """How far chance extends the interval, downward and upward."""
        if self.clusters < MIN_IMAGES or self.leverage == inf or self.value is None:
            return None
        ordered = np.sort(self.draws[1:][np.isfinite(self.draws[1:])])
        # Many resamples without the figure mean that it rests on a handful of images.
        if len(ordered) < (1 - _MOST_UNDEFINED) * RESAMPLES:
            return None
        # Resamples that are all alike are no evidence of certainty.
        if not self.leverage and ordered[-1] - ordered[0] < 1e-12:
            return None
        cut = int(_tail(self.clusters) * len(ordered))
        reaches = self.draws[0] - ordered[cut], ordered[-1 - cut] - self.draws[0]
        down, up = (hypot(max(0, each), _UNSEEN_IMAGES * self.leverage) for each in reaches)
        return down, up


def contrast(parts: Sequence[Resampled], weights: Sequence[float]) -> Resampled:
    """A weighted sum of figures from the same resamples, such as a difference or a slope."""
    terms = [(part, weight) for part, weight in zip(parts, weights, strict=True) if weight]
    rising = sum(weight * part.leverage for part, weight in terms if weight > 0)
    falling = sum(-weight * part.leverage for part, weight in terms if weight < 0)
    too_high = sum(abs(weight) * part.bias[weight < 0] for part, weight in terms)
    too_low = sum(abs(weight) * part.bias[weight > 0] for part, weight in terms)
    draws = np.sum([weight * part.draws for part, weight in terms], axis=0)
    clusters = min(part.clusters for part in parts)
    return Resampled(draws, clusters, max(rising, falling), (too_high, too_low))


def change(before: Resampled, after: Resampled) -> Difference:
    return contrast([before, after], [-1, 1]).difference()


@dataclass(frozen=True)
class Clusters:
    """Which unit of resampling each answer belongs to."""

    numbers: Codes
    count: int
    images: Codes
    """Numbered from 0."""

    @classmethod
    def of(cls, images: Codes) -> "Clusters":
        distinct, numbers = np.unique(images, return_inverse=True)
        # Beyond the limit, images are dealt into bundles. Those are independent too, and few.
        return cls(numbers % MAX_CLUSTERS, min(len(distinct), MAX_CLUSTERS), numbers)

    def __getitem__(self, which: Flags) -> "Clusters":
        """Some of the answers, under the same resamples."""
        return Clusters(self.numbers[which], self.count, self.images[which])

    @cached_property
    def image_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.images)))

    @cached_property
    def image_share(self) -> float:
        """The weight of one image. Where a few hold most of the answers, it is nearer to theirs."""
        sizes = np.bincount(self.images)
        return float(sizes @ sizes / max(1, len(self.images)) ** 2)

    def sums(self, values: Floats, cells: Codes | None = None, width: int = 1) -> Floats:
        """Of `values` in each of `width` cells, as [clusters, width]."""
        places = self.numbers * width + (0 if cells is None else cells)
        sums = np.bincount(places, values, self.count * width)
        return sums.astype(float).reshape(self.count, width)

    def resampled(self, sums: Floats) -> Floats:
        """Added over the clusters: first as observed, then in each resample."""
        return _weights(self.count) @ sums  # [1 + resamples, width]

    def resampled_products(self, one: Floats, other: Floats) -> Floats:
        """The dot product of `resampled(one)` and `resampled(other)`, draw by draw."""
        weights = _weights(self.count)
        # With few clusters, multiplying the two sums first is many times less work.
        if self.count < 2 * one.shape[1]:
            return np.asarray(np.einsum("ij,ij->i", weights @ (one @ other.T), weights))
        return np.asarray(np.einsum("ij,ij->i", weights @ one, weights @ other))

    def totals(self, values: Floats, cells: Codes | None = None, width: int = 1) -> Floats:
        return self.resampled(self.sums(values, cells, width))

    @cached_property
    def sizes(self) -> Floats:
        return self.totals(np.ones(len(self.numbers)))[:, 0]

    def figure(self, draws: Floats, span: float = 1) -> Resampled:
        """`span` is how far the figure of a single image can range, or 0 if that is not known."""
        return Resampled(draws, min(self.count, self.image_count), span * self.image_share)

    def mean(self, values: Floats, span: float = 1) -> Resampled:
        return self.figure(divided(self.totals(values)[:, 0], self.sizes), span)


@lru_cache(maxsize=6)
def _weights(count: int) -> Floats:
    """How often each cluster is drawn. The first row is the data as they are."""
    if count < MIN_IMAGES:
        return np.ones((1, count))
    # Seeded, so that the same answers always give the same interval.
    picks = np.random.RandomState(0).randint(count, size=(RESAMPLES, count))
    picks += np.arange(RESAMPLES)[:, None] * count
    drawn = np.bincount(picks.ravel(), minlength=RESAMPLES * count).reshape(RESAMPLES, count)
    return np.vstack([np.ones(count), drawn])


@cache
def _critical_t(clusters: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(clusters - 1, 0.975))


@cache
def _tail(clusters: int) -> float:
    """Hesterberg's expanded percentiles: the plain ones are too narrow with few images."""
    from scipy.special import ndtr

    return float(ndtr(-np.sqrt(clusters / (clusters - 1)) * _critical_t(clusters)))


def known(figure: float) -> float | None:
    return float(figure) if np.isfinite(figure) else None


def divided(numerators: Floats, denominators: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return numerators / denominators


def mean(values: Floats, images: Codes) -> Estimate:
    """Of a quantity with no known limits. An unseen image may lie about as far out as seen ones."""
    return Clusters.of(images).mean(values, observed_span(values)).estimate()


def observed_span(values: Floats) -> float:
    return float(np.ptp(values)) / 3 if len(values) else 0


def proportion(hits: Flags, images: Codes) -> Estimate:
    clusters = Clusters.of(images)
    return share(clusters.mean(hits.astype(float)), clusters)


def share(figure: Resampled, clusters: Clusters) -> Estimate:
    """Wilson's interval, on the number of independent answers that would vary as the resamples do.

    That is Korn and Graubard's (1998) effective sample size. With too few images to resample, or
    all alike, each image counts as one answer.
    """
    value, draws = figure.value, figure.draws[1:][np.isfinite(figure.draws[1:])]
    if value is None or figure.leverage > clusters.image_share or not 0 <= value <= 1:
        return figure.estimate(UNIT)  # It rests on a judge.
    count = 1 / clusters.image_share
    if figure.clusters >= MIN_IMAGES and 0 < value < 1 and (variance := draws.var()) > 1e-12:
        widening = (_critical_t(figure.clusters) / _Z) ** 2
        count = min(value * (1 - value) / variance, len(clusters.images)) / widening
    low, high = wilson(value, count)
    if figure.clusters >= MIN_IMAGES:
        unseen = min(1, _UNSEEN_IMAGES * figure.leverage)
        low, high = min(low, value * (1 - unseen)), max(high, value + (1 - value) * unseen)
    return Estimate(value, (max(0.0, low - figure.bias[0]), min(1.0, high + figure.bias[1])))


def wilson(share: float, count: float) -> Interval:
    centre = share + _Z**2 / (2 * count)
    reach = _Z * float(np.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)))
    scale = 1 + _Z**2 / count
    low, high = max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)
    return min(share, low), max(share, high)
