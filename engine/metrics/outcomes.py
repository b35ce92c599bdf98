"""Whether each answer was right, and how far that is known."""

from dataclasses import dataclass, replace
from math import inf

from askance.engine.metrics.bootstrap import Clusters, Codes, Flags, Floats, Resampled


@dataclass(frozen=True, slots=True)
class Outcomes:
    correct: Floats
    """1 or 0. Where a judge is corrected, any numbers whose means are unbiased."""
    clusters: Clusters
    check_share: float = 0
    """The weight of one spot-checked image. Infinite where a judge is not corrected."""

    @classmethod
    def of(cls, correct: Flags, images: Codes) -> "Outcomes":
        return cls(correct.astype(float), Clusters.of(images))

    @property
    def is_certain(self) -> bool:
        return self.check_share < inf

    def __getitem__(self, which: Flags) -> "Outcomes":
        if which.all():
            return self
        return Outcomes(self.correct[which], self.clusters[which], self.check_share)

    def figure(self, draws: Floats) -> Resampled:
        return self._with_checks(self.clusters.figure(draws))

    def mean(self, values: Floats) -> Resampled:
        """`values` must be linear in `correct`, which is what keeps a corrected mean unbiased."""
        return self._with_checks(self.clusters.mean(values))

    def _with_checks(self, figure: Resampled) -> Resampled:
        return replace(figure, leverage=max(figure.leverage, self.check_share))
