"""Keeps the points of a curve on the same items, since other items have other figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from askance.engine.metrics.bootstrap import MIN_IMAGES, Codes, Flags
from askance.engine.report.grades import corrected_alike
from askance.engine.report.grouping import Key, clean_on_every_curve, column, combine, partition
from askance.engine.report.table import Rows, Table


@dataclass(frozen=True, slots=True)
class Sharing:
    items: int
    left_out: int
    """Answers that are not used, since their item or corruption is missing at another severity."""
    shared: bool
    """False if the curve's points have too few items in common, and so each has all of its own."""


@dataclass(frozen=True, slots=True)
class Point:
    key: Key
    rows: Rows
    sharing: Sharing


def points_of(table: Table, rows: Rows, by: Sequence[str]) -> list[Point]:
    """The groups, in order. If `by` has severity, those of one curve rest on the same items."""
    if "corruption" in by:
        rows = clean_on_every_curve(table, rows)
    kept = shared = np.ones(len(rows), bool)
    if "severity" in by and len(rows):
        kept, shared = _shared_answers(table, rows, [name for name in by if name != "severity"])
    points = []
    for key, members in partition(table, rows, by):
        used = rows[members[kept[members]]]
        items = len(np.unique(table.questions[used.item[~used.ended("failed")]]))
        sharing = Sharing(items, len(members) - len(used), bool(shared[members[0]]))
        points.append(Point(key, used, sharing))
    return _judged_alike(points) if rows.check_weight.any() else points


def _judged_alike(points: list[Point]) -> list[Point]:
    changed = {
        id(point): replace(point, rows=rows)
        for _, curve in curves_of(points)
        for point, rows in zip(curve, corrected_alike([each.rows for each in curve]), strict=True)
    }
    return [changed.get(id(point), point) for point in points]


def curves_of(points: Sequence[Point]) -> Iterator[tuple[Key, list[Point]]]:
    """The curves whose points share their items."""
    curves = defaultdict[tuple[tuple[str, object], ...], list[Point]](list)
    for point in points:
        if "severity" in point.key and point.sharing.shared:
            curves[tuple(each for each in point.key.items() if each[0] != "severity")].append(point)
    return ((dict(key), members) for key, members in curves.items())


def uneven_fields(table: Table, points: Sequence[Point], by: Sequence[str]) -> list[str]:
    """What rows about one data set pool, and yet do not have alike."""
    seen = defaultdict[tuple[str, object], set[bytes]](set)
    for point in points:
        rows = point.rows[~point.rows.ended("failed")]
        pooled = {"corruption": rows.corruption[rows.severity > 0], "severity": rows.severity}
        if point.sharing.shared and not {"image", "question", "task"} & set(by):
            pooled["item"] = table.questions[rows.item]
        for name, values in pooled.items():
            if name not in by and len(values):
                seen[name, point.key.get("dataset")].add(np.unique(values).tobytes())
    return list(dict.fromkeys(name for (name, _), sets in seen.items() if len(sets) > 1))


def _shared_answers(table: Table, rows: Rows, by: Sequence[str]) -> tuple[Flags, Flags]:
    """Which answers to use, and whether each one's curve then rests on shared items."""
    curve = combine([column(table, rows, name).codes for name in by], len(rows))
    item = combine([curve, table.questions[rows.item], rows.setup], len(rows))
    sweep = combine([item, rows.corruption], len(rows))
    failed, clean = rows.ended("failed"), rows.severity == 0
    levels = np.where(failed, 0, 1 << rows.severity)
    # The clean answer belongs to the sweep of each corruption.
    of_curve = _union(levels, curve)
    has_all = _union(levels, sweep) | _union(levels * clean, item) == of_curve
    complete = _evenly_weighted(rows, has_all & ~failed & ~clean, curve, item)
    complete |= clean & ~failed & (_union(complete, item) > 0)
    complete |= np.bitwise_count(of_curve) == 1  # A single point is set beside nothing.
    kept = complete | failed
    is_whole = _union(~kept, curve) == 0
    if is_whole.all():
        return kept, is_whole
    _, first = np.unique(combine([curve, rows.image], len(rows))[complete], return_index=True)
    images = np.bincount(curve[complete][first], minlength=curve.max() + 1)[curve]
    # Where replies decided which answers were selected, cutting further would select by them too.
    shared = is_whole | (images >= MIN_IMAGES) & (not table.selection.depends_on_replies)
    return kept | ~shared, shared


def _evenly_weighted(rows: Rows, damaged: Flags, curve: Codes, item: Codes) -> Flags:
    """Of the damaged answers, those that give each of a curve's items the same weight.

    An item with more corruptions or seeds than the rest would weigh more there than when clean.
    """
    places = np.flatnonzero(damaged)
    if not len(places):
        return damaged
    curves, items = curve[places], item[places]
    rank, count = _ranks_within(items, rows.corruption[places], curves)
    # Each item keeps the same number of corruptions: the number that keeps the most answers.
    wanted = np.zeros(curve.max() + 1, np.intp)
    most = np.zeros(curve.max() + 1)
    for number in np.unique(count):
        answers = np.bincount(curves, (count >= number) & (rank < number), len(most))
        wanted[answers > most], most = number, np.maximum(most, answers)
    places = places[(count >= wanted[curves]) & (rank < wanted[curves])]
    seeds = np.unique(rows.seed[places], return_inverse=True)[1]
    if seeds.any():
        condition = [rows.corruption[places], rows.severity[places]]
        point = combine([curve[places], *condition], len(places))
        rank, count = _ranks_within(combine([item[places], *condition], len(places)), seeds, point)
        fewest = np.full(point.max() + 1, count.max())
        np.minimum.at(fewest, point, count)
        places = places[rank < fewest[point]]
    return np.bincount(places, minlength=len(rows)) > 0


def _ranks_within(groups: Codes, kinds: Codes, scopes: Codes) -> tuple[Codes, Codes]:
    """For each answer, its kind's rank in its group, and how many kinds the group has.

    The kind that is commonest in the scope comes first.
    """
    pair = combine([groups, kinds], len(groups))
    first = np.zeros(pair.max() + 1, np.intp)
    first[pair] = np.arange(len(pair))
    scoped = combine([scopes, kinds], len(groups))
    order = np.lexsort((kinds[first], -np.bincount(scoped)[scoped[first]], groups[first]))
    ordered, ranks = groups[first][order], np.empty(len(first), np.intp)
    ranks[order] = np.arange(len(first)) - np.searchsorted(ordered, ordered)
    return ranks[pair], np.bincount(groups[first])[groups]


def _union(bits: Codes | Flags, groups: Codes) -> Codes:
    """For each answer, the bits that any answer of its group has."""
    united = np.zeros(groups.max() + 1, np.intp)
    np.bitwise_or.at(united, groups, bits.astype(np.intp))
    return united[groups]
