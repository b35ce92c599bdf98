"""From marked replies to a benchmark's figures, with intervals."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from askance.engine.hallucination.amber import amber_figures, amber_score
from askance.engine.hallucination.marking import Formulas, Marked, Section
from askance.engine.hallucination.marks import Marks
from askance.engine.hallucination.yes_no import yes_no_figures
from askance.engine.metrics.bootstrap import (
    UNIT,
    Clusters,
    Codes,
    Estimate,
    Floats,
    Resampled,
    observed_span,
    share,
)

Figures = dict[str, Estimate]
_MOST_INVENTED = 10
# Shares of replies, which have Wilson's interval to fall back on.
_SHARES = ("chair_s", "hal", "accuracy", "yes_ratio")


@dataclass(frozen=True, slots=True)
class Scores:
    scored: int
    unreadable: int
    """Replies that the figures leave out, and that the official scorer would not."""
    figures: Figures
    official: Figures | None
    """The official scorer's figures, where they differ."""
    corrected: Figures | None
    """With people's rulings on mentions, where there are any."""
    invented: list[tuple[str, int]]
    """The objects most often hallucinated, and in how many captions."""


def score(section: Section, marked: Sequence[Marked], images: Codes) -> Scores:
    counted = np.array([each.standard is not None for each in marked], dtype=bool)
    standard = [each.standard for each in marked if each.standard]
    corrected = [marks for each in marked if (marks := each.corrected or each.standard)]
    everything = [each.official for each in marked]
    figures = _estimates(section.formulas, standard, images[counted], everything[0])
    official = None
    if [each.counts for each in everything] != [each.counts for each in standard]:
        official = _estimates(section.formulas, everything, images, everything[0])
    has_rulings = any(each.corrected for each in marked)
    invented = Counter(
        name for each in standard for name in {m.object for m in each.mentions if m.hallucinated}
    )
    return Scores(
        scored=len(standard),
        unreadable=len(marked) - len(standard),
        figures=figures,
        official=official,
        corrected=_estimates(section.formulas, corrected, images[counted], everything[0])
        if has_rulings
        else None,
        invented=sorted(invented.items(), key=lambda each: (-each[1], each[0]))[:_MOST_INVENTED],
    )


def overall_amber_score(
    captions: Sequence[Marked], existence: Sequence[Marked], images: Codes
) -> Estimate:
    """`images` covers the captions and then the questions, which are resampled together."""
    both, clusters = [*captions, *existence], Clusters.of(images)
    counted = np.array([each.standard is not None for each in both])
    is_caption = np.arange(len(both)) < len(captions)

    def draws(formulas: Formulas, part: Sequence[Marked], within: np.ndarray) -> dict[str, Floats]:
        marks = [each.standard for each in part if each.standard]
        return formulas(totals(marks, clusters[within & counted], part[0].official))

    chair = draws(amber_figures, captions, is_caption)["chair"]
    overall = amber_score(chair, draws(yes_no_figures, existence, ~is_caption)["f1"])
    return clusters.figure(overall).estimate(UNIT)


def resampled_figures(
    formulas: Formulas, marks: Sequence[Marks], clusters: Clusters, like: Marks
) -> dict[str, Resampled]:
    lengths = _column(marks, "length") if "length" in like.counts else np.zeros(0)
    return {
        name: clusters.figure(draws, observed_span(lengths) if name == "length" else 1)
        for name, draws in formulas(totals(marks, clusters, like)).items()
    }


def totals(marks: Sequence[Marks], clusters: Clusters, like: Marks) -> dict[str, Floats]:
    """Each count that `like` has, summed as observed and in each resample."""
    sums = np.hstack([clusters.sums(_column(marks, name)) for name in like.counts])
    return dict(zip(like.counts, clusters.resampled(sums).T, strict=True))


def weighted_totals(marks: Sequence[Marks]) -> Callable[[Clusters, Floats], dict[str, Floats]]:
    """Gives `totals` for any clusters and any weight on each reply."""
    columns = {name: _column(marks, name) for name in marks[0].counts}

    def weighted(clusters: Clusters, weights: Floats) -> dict[str, Floats]:
        sums = np.hstack([clusters.sums(column * weights) for column in columns.values()])
        return dict(zip(columns, clusters.resampled(sums).T, strict=True))

    return weighted


def _column(marks: Sequence[Marks], name: str) -> Floats:
    return np.array([each.counts[name] for each in marks], dtype=float)


def _estimates(formulas: Formulas, marks: Sequence[Marks], images: Codes, like: Marks) -> Figures:
    clusters = Clusters.of(images)
    return {
        name: share(figure, clusters)
        if name in _SHARES
        else figure.estimate((0, inf) if name == "length" else UNIT)
        for name, figure in resampled_figures(formulas, marks, clusters, like).items()
    }
