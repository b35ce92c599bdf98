"""Splits answers into groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from askance.engine.errors import AskanceError, unknown
from askance.engine.metrics.bootstrap import Codes
from askance.engine.report.table import Rows, Table
from askance.engine.report.variants import PLAIN_DECODERS

# Pooling any of these mixes different experiments, so it happens only on request.
SERIES_FIELDS = ("dataset", "model", "variant", "prompt", "mask", "decoder")
DEFAULT_BY = (*SERIES_FIELDS, "corruption", "severity")
FIELDS = (*DEFAULT_BY, "seed", "task", "image", "question")
MAX_GROUPS = 20_000
_OF_ITEMS = ("dataset", "task", "image", "question")

Key = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Column:
    codes: Codes
    labels: Sequence[Any]
    """Sorted, so that groups come out in order."""


def check_fields(by: Sequence[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.lower() for name in by))
    for name in names:
        if name not in FIELDS:
            raise unknown("field to group by", name, FIELDS)
    return names


def split(
    table: Table, rows: Rows, by: Sequence[str], *, curves: bool = True
) -> Iterator[tuple[Key, Rows]]:
    """Groups in order. `by` may also name `confidence_source` and `setup`."""
    if curves and "corruption" in by:
        rows = clean_on_every_curve(table, rows)
    return ((key, rows[members]) for key, members in partition(table, rows, by))


def partition(table: Table, rows: Rows, by: Sequence[str]) -> Iterator[tuple[Key, Codes]]:
    """Each group's key, and the places of its answers."""
    if not len(rows):
        return
    columns = {name: column(table, rows, name) for name in by}
    group = combine([each.codes for each in columns.values()], len(rows))
    if (count := int(group.max()) + 1) > MAX_GROUPS:
        raise AskanceError(
            f"{count:,} groups pass the limit of {MAX_GROUPS:,}. Group by fewer fields."
        )
    order = np.argsort(group, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        key = {name: each.labels[each.codes[members[0]]] for name, each in columns.items()}
        yield key, members


def pooled_fields(table: Table, rows: Rows, by: Sequence[str]) -> list[str]:
    """The fields that `by` leaves out and that vary inside one of its groups."""
    if not len(rows):
        return []
    group = combine([column(table, rows, name).codes for name in by], len(rows))
    return [
        name
        for name in SERIES_FIELDS
        if combine([group, column(table, rows, name).codes], len(rows)).max() > group.max()
    ]


def combine(columns: Sequence[Codes], length: int) -> Codes:
    """One code for each distinct combination, counted from 0 in sorted order."""
    combined = np.zeros(length, dtype=np.intp)
    for codes in columns:
        if codes.any():
            combined = _ranks(combined * (codes.max() + 1) + codes)
    return combined


def _ranks(codes: Codes) -> Codes:
    if codes.max() > 4 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    # Counting is many times as fast as sorting.
    return np.asarray((np.bincount(codes) > 0).cumsum()[codes] - 1)


def column(table: Table, rows: Rows, name: str) -> Column:
    if name in ("severity", "seed", "setup"):
        values, codes = np.unique(getattr(rows, name), return_inverse=True)
        return Column(codes, values.tolist())
    owners = rows.item if name in _OF_ITEMS else rows.setup
    ranked = table.once(("ranked", name), lambda: _ranked(table, name))
    return Column(ranked.codes[rows.corruption if name == "corruption" else owners], ranked.labels)


def _ranked(table: Table, name: str) -> Column:
    """With a code for each of the table's items, setups or corruptions."""
    if name in ("corruption", "variant"):
        labels = table.corruptions if name == "corruption" else table.variants
    else:
        labels = [
            getattr(each, name) for each in (table.items if name in _OF_ITEMS else table.setups)
        ]
    # The baseline leads.
    distinct = sorted(
        set(labels), key=lambda label: (label not in ("none", *PLAIN_DECODERS), label)
    )
    rank = {label: place for place, label in enumerate(distinct)}
    return Column(np.array([rank[label] for label in labels], dtype=np.intp), distinct)


def clean_on_every_curve(table: Table, rows: Rows) -> Rows:
    """Severity 0 is asked once, and belongs to each corruption that its data set and setup met."""
    series = combine([column(table, rows, "dataset").codes, rows.setup], len(rows))
    clean = rows.severity == 0
    places, corruptions = [], []
    for corruption in np.unique(rows.corruption[~clean]):
        damaged = ~clean & (rows.corruption == corruption)
        places.append(np.flatnonzero(damaged | (clean & np.isin(series, series[damaged]))))
        corruptions.append(np.full(len(places[-1]), corruption))
    places.append(np.flatnonzero(~np.isin(series, series[~clean])))
    corruptions.append(rows.corruption[places[-1]])
    return replace(rows[np.concatenate(places)], corruption=np.concatenate(corruptions))
