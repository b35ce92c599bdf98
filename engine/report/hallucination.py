"""The benchmarks' figures for groups of a study's answers, and their paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from askance.engine.hallucination.figures import (
    Scores,
    overall_amber_score,
    resampled_figures,
    score,
)
from askance.engine.hallucination.marking import Section
from askance.engine.hallucination.marks import Marks
from askance.engine.metrics.bootstrap import (
    Clusters,
    Codes,
    Difference,
    Estimate,
    Floats,
    change,
    known,
)
from askance.engine.metrics.correlation import wilcoxon_p
from askance.engine.report.comparisons import Pairing, describe_side, pair_up
from askance.engine.report.grouping import Key
from askance.engine.report.groups import Group, common
from askance.engine.report.sharing import Point, points_of
from askance.engine.report.table import Rows, Table

_UNLABELLED = Section("none", "captions")
_MOST_WORDINGS = 10  # With more, each image has its own.


@dataclass(frozen=True)
class HallucinationGroup(Group):
    section: Section
    scores: Scores | None
    """None for captions of images whose objects are not known."""


@dataclass(frozen=True, slots=True)
class HallucinationComparison:
    """Each figure is the second side's minus the first's, on trials that both have scored."""

    key: Key
    section: Section
    first: Key
    second: Key
    pairs: int
    items: int
    figures: dict[str, Difference]
    wilcoxon_p: dict[str, float | None]
    """Over images, for the share of captions, and of mentions, that hallucinate."""
    before: dict[str, float | None]
    after: dict[str, float | None]
    seconds: tuple[float | None, float | None]
    """For an answer of each side."""
    mask_seconds: float | None


def section_points(table: Table, by: Sequence[str]) -> dict[Section, list[Point]]:
    return {
        section: points_of(table, rows, with_wording(table, rows, by))
        for section, rows in section_rows(table).items()
    }


def hallucination_groups(
    table: Table, points: dict[Section, list[Point]]
) -> list[HallucinationGroup]:
    found = [(section, point) for section, own in points.items() for point in own]
    groups = []
    for section, point in found:
        key, rows = point.key, point.rows
        scores, marked = None, _marked(table, rows)
        if len(marked):
            scores = score(
                section, [table.marked[each] for each in marked.id.tolist()], marked.image
            )
        captions = (
            [p.rows for s, p in found if _completes_amber(section, key, s, p.key)]
            if section.split == "existence"
            else []
        )
        if scores and len(captions) == 1 and len(described := _marked(table, captions[0])):
            parts = [[table.marked[each] for each in part.id] for part in (described, marked)]
            overall = overall_amber_score(
                parts[0], parts[1], np.concatenate([described.image, marked.image])
            )
            scores = replace(scores, figures=scores.figures | {"amber_score": overall})
        if scores and marked.judged.any():
            # The spot check does not correct these, so they get no interval.
            figures = {name: Estimate(each.value) for name, each in scores.figures.items()}
            scores = replace(scores, figures=figures)
        group = HallucinationGroup(*common(point), section, scores)
        groups.append(replace(group, judge_corrected=False))
    return groups


def hallucination_comparisons(
    table: Table, field: str, by: Sequence[str]
) -> Iterator[HallucinationComparison]:
    for section, rows in section_rows(table).items():
        for key, first, second, one, other in scored_pairs(table, rows, field, by):
            sides, clusters = [table.marks(one), table.marks(other)], Clusters.of(one.image)
            before, after = (
                resampled_figures(section.formulas, marks, clusters, marks[0]) for marks in sides
            )
            changes = {name: change(before[name], after[name]) for name in before}
            if (one.judged | other.judged).any():
                changes = {name: Difference(each.value) for name, each in changes.items()}
            yield HallucinationComparison(
                key=key,
                section=section,
                first=describe_side(table, first, with_source=False),
                second=describe_side(table, second, with_source=False),
                pairs=len(one),
                items=len(np.unique(table.questions[one.item])),
                figures=changes,
                wilcoxon_p=_wilcoxon(sides, one.image) if section.split == "captions" else {},
                before={name: figure.value for name, figure in before.items()},
                after={name: figure.value for name, figure in after.items()},
                seconds=(known(one.seconds.mean()), known(other.seconds.mean())),
                mask_seconds=known(other.mask_seconds.mean()),
            )


def scored_pairs(table: Table, rows: Rows, field: str, by: Sequence[str]) -> Iterator[Pairing]:
    """Among a section's answers, on the trials that its standard figures count on both sides."""
    marked = _marked(table, rows)
    counted = np.array(
        [bool(table.marked[each].standard) for each in marked.id.tolist()], dtype=bool
    )
    return pair_up(table, marked[counted], field, with_wording(table, rows, by), None)


def with_wording(table: Table, rows: Rows, by: Sequence[str]) -> Sequence[str]:
    """A caption's question is its prompt, and prompts are kept apart."""
    items = (table.items[place] for place in np.unique(rows.item))
    wordings = {item.question for item in items if item.task == "caption"}
    return (
        [*by, "question"]
        if "prompt" in by and "question" not in by and 1 < len(wordings) <= _MOST_WORDINGS
        else by
    )


def section_rows(table: Table) -> dict[Section, Rows]:
    return table.once("sections", lambda: _section_rows(table))


def _section_rows(table: Table) -> dict[Section, Rows]:
    rows = table.rows
    times = defaultdict[Section, Codes](lambda: np.zeros(len(table.items), dtype=np.intp))
    for place, item in enumerate(table.items):
        for section in table.sections[place]:
            times[section][place] += 1
        if item.task == "caption" and not table.sections[place]:
            times[_UNLABELLED][place] += 1
    return {
        section: rows[np.repeat(np.arange(len(rows)), counts[rows.item])]
        for section, counts in times.items()
    }


def _marked(table: Table, rows: Rows) -> Rows:
    return rows[np.array([each in table.marked for each in rows.id.tolist()], dtype=bool)]


def _completes_amber(questions: Section, key: Key, other: Section, other_key: Key) -> bool:
    """Captions have a prompt of their own, so it takes no part in finding them."""
    same = all(
        other_key[name] == value for name, value in key.items() if name not in ("prompt", "task")
    )
    return same and (other.benchmark, other.split) == (questions.benchmark, "captions")


def _wilcoxon(sides: list[list[Marks]], images: Codes) -> dict[str, float | None]:
    numbers = np.unique(images, return_inverse=True)[1]

    def per_image(marks: list[Marks], part: str, whole: str) -> Floats:
        above, below = (
            np.bincount(numbers, [each.counts[name] for each in marks]) for name in (part, whole)
        )
        return np.asarray(above / np.maximum(below, 1))

    tests = {}
    for name, share in {
        "captions": ("hallucinating", "captions"),
        "mentions": ("invented", "mentions"),
    }.items():
        # Rounded, so that equal differences tie.
        changes = (per_image(sides[1], *share) - per_image(sides[0], *share)).round(12)
        tests[name] = wilcoxon_p(changes)
    return tests
