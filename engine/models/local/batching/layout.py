"""Arranges the unread tokens of many sequences for one pass.

The linear layers see them packed end to end. For attention, spans with one root form a group,
which fetches their common keys once, and groups of like size are padded into one bucket.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askance.engine.decoding.context import Context, Indices, Span, Steering

# Each query of a group is scored against all of the group's keys, so large groups waste work.
_GROUP_QUERIES, _GROUP_SPANS = 128, 32
_KEY_ALIGNMENT = 16


@dataclass(frozen=True, slots=True)
class Bucket:
    queries: NDArray[np.intp]  # [groups, queries]: places in the packed tokens
    slots: NDArray[np.intp]  # [groups, keys]
    visible: NDArray[np.bool_]  # [groups, queries, keys]
    steering: Steering | None
    on_image: NDArray[np.bool_]  # [groups, keys]
    watched: list[tuple[Span, int, int, NDArray[np.intp]]]
    """A span, its group and query, and the keys of its sequence in order."""


@dataclass(frozen=True, slots=True)
class Layout:
    spans: list[Span]
    offsets: dict[Span, int]
    buckets: list[Bucket]
    results: NDArray[np.intp]
    """For each packed token, its place among the buckets' padded queries."""

    def last_token(self, span: Span) -> int:
        return self.offsets[span] + len(span.tokens) - 1


def unread_spans(contexts: Sequence[Context]) -> list[Span]:
    """Each once, and after its parent."""
    spans: dict[Span, None] = {}
    for context in contexts:
        chain, span = [], context.last
        while span and span.visible is not None and span not in spans:
            chain.append(span)
            span = span.parent
        spans |= dict.fromkeys(reversed(chain))
    return list(spans)


def lay_out(spans: list[Span]) -> Layout:
    starts = np.cumsum([0, *(len(span.tokens) for span in spans)]).tolist()
    offsets = dict(zip(spans, starts, strict=False))
    alike = defaultdict[tuple[object, ...], list[tuple[list[Span], Indices]]](list)
    for group in _groups(spans):
        seen = [_visible(span) for span in group]
        slots = seen[0] if len(seen) == 1 else np.unique(np.concatenate(seen))
        queries = sum(len(span.tokens) for span in group)
        sizes = (queries.bit_length() + 1) // 2, len(slots).bit_length()
        alike[group[0].steering, group[0].watched, *sizes].append((group, slots))
    results, buckets, done = np.empty(starts[-1], np.intp), [], 0
    for groups in alike.values():
        buckets.append(bucket := _bucket(groups, offsets))
        # A padded query repeats its group's first, so either copy serves.
        results[bucket.queries.ravel()] = done + np.arange(bucket.queries.size)
        done += bucket.queries.size
    return Layout(spans, offsets, buckets, results)


def _visible(span: Span) -> Indices:
    assert span.visible is not None
    return span.visible


def _groups(spans: list[Span]) -> Iterator[list[Span]]:
    kin = defaultdict[tuple[object, ...], list[Span]](list)
    for span in spans:
        kin[span.root, span.steering, span.watched].append(span)
    for members in kin.values():
        group, queries = list[Span](), 0
        for span in members:
            queries += len(span.tokens)
            if group and (queries > _GROUP_QUERIES or len(group) == _GROUP_SPANS):
                yield group
                group, queries = [], len(span.tokens)
            group.append(span)
        yield group


def _bucket(groups: list[tuple[list[Span], Indices]], offsets: dict[Span, int]) -> Bucket:
    height = max(sum(len(span.tokens) for span in group) for group, _ in groups)
    width = -(-max(len(slots) for _, slots in groups) // _KEY_ALIGNMENT) * _KEY_ALIGNMENT
    queries = np.empty((len(groups), height), np.intp)
    padded = np.empty((len(groups), width), np.intp)
    visible = np.zeros((len(groups), height, width), bool)
    on_image, watched = np.zeros((len(groups), width), bool), []
    for place, (group, slots) in enumerate(groups):
        # Padding points at a written slot: an unwritten one may hold NaN, which no mask removes.
        padded[place, : len(slots)], padded[place, len(slots) :] = slots, slots[0]
        row = 0
        for span in group:
            count, seen = len(span.tokens), _visible(span)
            keys = np.arange(len(seen)) if len(group) == 1 else slots.searchsorted(seen)
            queries[place, row : row + count] = offsets[span] + np.arange(count)
            own = visible[place, row : row + count]
            own[:, keys[: span.start]] = True
            own[:, keys[span.start :]] = np.tri(count, dtype=bool) if count > 1 else True
            if span.steering:
                on_image[place, keys[span.root.image_places]] = True
            if span.watched:
                watched.append((span, place, row + count - 1, keys))
            row += count
        queries[place, row:], visible[place, row:] = queries[place, 0], visible[place, 0]
    return Bucket(queries, padded, visible, groups[0][0][0].steering, on_image, watched)
