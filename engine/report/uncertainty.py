"""Whether the uncertainty of an image's tokens foretells a wrong answer, and what masking does.

The uncertainty comes from a masked trial's map. The answer that it is tested against is the plain
one to the same question about the same pixels.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from askance.engine.design.options import CALIBRATED_TASKS
from askance.engine.hallucination.figures import weighted_totals
from askance.engine.hallucination.marking import Section
from askance.engine.metrics.bootstrap import (
    UNIT,
    Clusters,
    Codes,
    Difference,
    Estimate,
    Flags,
    Floats,
    change,
    divided,
    known,
    mean,
    share,
)
from askance.engine.metrics.correlation import spearman
from askance.engine.metrics.outcomes import Outcomes
from askance.engine.metrics.ranking import auroc
from askance.engine.report.comparisons import (
    Pairing,
    describe_side,
    pair_up,
    tried,
    waiting_and_usable,
)
from askance.engine.report.grouping import Key
from askance.engine.report.hallucination import scored_pairs, section_rows
from askance.engine.report.table import Rows, Table

BINNED_FIGURES = ("wrong", "chair_s", "chair_i", "f1", "hal", "chair", "cover")
_MOST_BINS, _FEWEST_BINS, _FEWEST_MAPS_IN_A_BIN = 10, 5, 3

Figures = Callable[[Clusters, Floats], dict[str, Floats]]
"""The plain answers' figures in each resample, with each answer given a weight."""


@dataclass(frozen=True, slots=True)
class UncertaintyBin:
    uncertainty: float
    answers: int
    figures: dict[str, float | None]


@dataclass(frozen=True, slots=True)
class Correlation:
    rho: float | None
    trend: Difference
    """The figure with the bins weighted by their rank, minus with the ranks reversed."""
    p: float | None
    """That of `trend`. The bins share images, so shuffling them would be no valid test of rho."""


@dataclass(frozen=True, slots=True)
class UncertaintyGroup:
    key: Key
    replies: str
    """`questions`, or the benchmark whose captions these are."""
    pairs: int
    ungraded: int
    uncertainty: Estimate
    masked_fraction: float
    wrong: Estimate
    """The share of the plain answers that are incorrect, or that hallucinate."""
    masking_effect: Difference
    """That share with the mask, minus without."""
    auroc: Estimate
    """The chance that a wrong plain answer's image is more uncertain than a right one's."""
    bins: list[UncertaintyBin]
    spearman: dict[str, Correlation]
    """Between the bins' uncertainty and each of their figures."""


def uncertainty_groups(
    table: Table, by: Sequence[str], graded_only: bool
) -> list[UncertaintyGroup]:
    if np.isnan(table.rows.uncertainty).all():
        return []
    questions = table.where(lambda item: item.task in CALIBRATED_TASKS)
    groups = []
    attempts = pair_up(table, tried(questions), "mask", by, None)
    for key, plain, masked in _against_plain(table, attempts):
        waiting, graded = waiting_and_usable(plain, masked, graded_only)
        wrong = [side[graded].graded("incorrect") for side in (plain, masked)]
        judged = bool((plain.judged | masked.judged).any())
        figures = _errors(wrong[0])
        groups.append(_group(key, "questions", masked, graded, wrong, figures, waiting, judged))
    for section, rows in section_rows(table).items():
        if section.split != "captions":
            continue
        for key, plain, masked in _against_plain(table, scored_pairs(table, rows, "mask", by)):
            wrong = [_hallucinating(table, side) for side in (plain, masked)]
            everything = np.ones(len(plain), bool)
            figures = _benchmark_figures(table, section, plain)
            name = section.benchmark
            groups.append(_group(key, name, masked, everything, wrong, figures, ~everything, False))
    return groups


def distinct_bins(groups: Sequence[UncertaintyGroup]) -> list[UncertaintyGroup]:
    """Thresholds and masking layers share their maps and plain answers, and so their bins."""
    return list({str((each.replies, each.bins)): each for each in groups if each.bins}.values())


def _against_plain(table: Table, pairs: Iterator[Pairing]) -> Iterator[tuple[Key, Rows, Rows]]:
    for key, first, second, plain, masked in pairs:
        if table.setups[first.setup].mask == "none" and not np.isnan(masked.uncertainty).any():
            side = describe_side(table, second, with_source=False)
            del side["input_size"]
            yield side | key, plain, masked


def _hallucinating(table: Table, rows: Rows) -> Flags:
    return np.array([marks.counts["hallucinating"] > 0 for marks in table.marks(rows)], bool)


def _errors(wrong: Flags) -> Figures:
    def figures(clusters: Clusters, weights: Floats) -> dict[str, Floats]:
        return {"wrong": divided(clusters.totals(wrong * weights), clusters.totals(weights))[:, 0]}

    return figures


def _benchmark_figures(table: Table, section: Section, rows: Rows) -> Figures:
    totals = weighted_totals(table.marks(rows))
    return lambda clusters, weights: section.formulas(totals(clusters, weights))


def _group(
    key: Key,
    replies: str,
    masked: Rows,
    graded: Flags,
    wrong: list[Flags],
    figures: Figures,
    waiting: Flags,
    judged: bool,
) -> UncertaintyGroup:
    levels, clusters = masked.uncertainty[graded], Clusters.of(masked.image[graded])
    # The spot check does not correct these figures, so on a judge's grades they get no interval.
    before, after = (Outcomes(side.astype(float), clusters, inf if judged else 0) for side in wrong)
    bins = _bins(levels, figures)
    return UncertaintyGroup(
        key=key,
        replies=replies,
        pairs=len(masked),
        ungraded=int(waiting.sum()),
        uncertainty=mean(masked.uncertainty, masked.image),
        masked_fraction=float(masked.masked_fraction.mean()),
        wrong=share(before.mean(before.correct), clusters),
        masking_effect=change(before.mean(before.correct), after.mean(after.correct)),
        auroc=auroc(levels, before).estimate(UNIT),
        bins=bins,
        spearman=_correlations(bins, _bin_places(levels), figures, before) if bins else {},
    )


def _bins(levels: Floats, figures: Figures) -> list[UncertaintyBin]:
    places, as_one = _bin_places(levels), Clusters.of(np.zeros(len(levels), np.intp))
    return [
        UncertaintyBin(
            float(levels[within].mean()),
            int(within.sum()),
            {
                name: known(draws[0])
                for name, draws in figures(as_one, within.astype(float)).items()
            },
        )
        for within in (places == place for place in np.unique(places))
    ]


def _correlations(
    bins: list[UncertaintyBin], places: Codes, figures: Figures, outcomes: Outcomes
) -> dict[str, Correlation]:
    """The p is that of a Cochran-Armitage trend across the bins, with images resampled."""
    rising, falling = (
        figures(outcomes.clusters, ranks.astype(float) + 0.5)
        for ranks in (places, places.max() - places)
    )
    levels, found = np.array([each.uncertainty for each in bins]), {}
    for name in rising:
        values = np.array([each.figures[name] for each in bins], dtype=float)
        sides = [outcomes.figure(side[name]) for side in (falling, rising)]
        if name == "length":
            sides = [replace(side, leverage=0) for side in sides]
        trend, rho = change(*sides), known(float(spearman(levels, values)))
        found[name] = Correlation(rho, trend, None if rho is None else trend.p)
    return found


def _bin_places(levels: Floats) -> Codes:
    """Equal numbers of maps to a bin, so that the answers about one map stay together."""
    distinct, ranks = np.unique(levels, return_inverse=True)
    count = min(_MOST_BINS, len(distinct) // _FEWEST_MAPS_IN_A_BIN)
    return ranks * count // len(distinct) if count >= _FEWEST_BINS else ranks[:0]
