"""Paired differences between two models, prompts, masks, decoders or kinds of confidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from askance.engine.errors import unknown
from askance.engine.masking.settings import CONTROLS
from askance.engine.metrics.bootstrap import (
    Clusters,
    Codes,
    Difference,
    Flags,
    Floats,
    Resampled,
    change,
)
from askance.engine.metrics.calibration import brier, ece, overconfidence
from askance.engine.metrics.ranking import auroc
from askance.engine.report.grades import (
    corrected_alike,
    outcomes_of,
    share_correct,
    too_many_truncated,
    truncated_share,
)
from askance.engine.report.grouping import SERIES_FIELDS, Key, column, combine, split
from askance.engine.report.groups import CONFIDENCE_SPAN
from askance.engine.report.table import CONFIDENCE_SOURCES, Rows, Table
from askance.engine.report.variants import PLAIN_DECODERS
from askance.store.records import ConfidenceSource, Setup

COMPARABLE = ("model", "prompt", "mask", "decoder", "confidence")
# The settings that may differ within a pair. Precision and device must match for a mask.
_MAY_DIFFER = {"prompt": ("prompt", "max_tokens"), "mask": ("mask",), "decoder": ("decoder",)}


@dataclass(frozen=True, slots=True)
class Side:
    setup: int
    source: ConfidenceSource


Pairing = tuple[Key, Side, Side, Rows, Rows]


@dataclass(frozen=True, slots=True)
class Comparison:
    """Each figure is the second side's minus the first's, on trials that both attempted."""

    key: Key
    first: Key
    second: Key
    pairs: int
    items: int
    ungraded: int
    truncated: int
    judged: int
    accuracy: Difference
    confidence: Difference
    overconfidence: Difference
    ece: Difference
    brier: Difference
    auroc: Difference


def compare(
    table: Table,
    rows: Rows,
    field: str,
    by: Sequence[str],
    confidence: ConfidenceSource | None,
    bins: int,
    graded_only: bool,
) -> list[Comparison]:
    found = []
    for key, first, second, one, other in pair_up(table, tried(rows), field, by, confidence):
        both = one.attempted & other.attempted
        waiting, kept = waiting_and_usable(one, other, graded_only)
        sides = corrected_alike([one[kept], other[kept]])
        clusters = Clusters.of(one.image[kept])
        has_confidence = ~np.isnan(one.confidence(first.source) + other.confidence(second.source))
        before, after = (
            _figures(
                side,
                clusters,
                side.confidence(source),
                has_confidence[kept],
                bins,
                truncated_share(both, ~both),
            )
            for side, source in zip(sides, (first.source, second.source), strict=True)
        )
        found.append(
            Comparison(
                key,
                describe_side(table, first),
                describe_side(table, second),
                pairs=int(both.sum()),
                items=len(np.unique(table.questions[one.item[both]])),
                ungraded=int(waiting.sum()),
                truncated=int((~both).sum()),
                judged=int((one.judged | other.judged).sum()),
                **{name: change(before[name], after[name]) for name in before},
            )
        )
    return found


def tried(rows: Rows) -> Rows:
    return rows[rows.attempted | rows.ended("truncated")]


def waiting_and_usable(one: Rows, other: Rows, graded_only: bool) -> tuple[Flags, Flags]:
    """The pairs that lack a grade, and those that figures may use: none if they are no sample."""
    both = one.attempted & other.attempted
    waiting = both & (one.graded(None) | other.graded(None))
    is_fair = not waiting.any() and not too_many_truncated(both, ~both)
    return waiting, both & ~waiting & (graded_only or is_fair)


def pair_up(
    table: Table,
    rows: Rows,
    field: str,
    by: Sequence[str],
    confidence: ConfidenceSource | None,
) -> Iterator[Pairing]:
    """For each two sides that differ in `field` alone, and each group, their answers in step."""
    if field not in COMPARABLE:
        raise unknown("thing to compare", field, COMPARABLE)
    within = [name for name in by if name == "dataset" or name not in SERIES_FIELDS]
    for first, second in _sides(table, rows, field, confidence):
        either = rows[(rows.setup == first.setup) | (rows.setup == second.setup)]
        for key, group in split(table, either, within):
            one, other = _paired(table, group, first.setup, second.setup)
            if len(one):
                yield key, first, second, one, other


def _sides(
    table: Table, rows: Rows, field: str, confidence: ConfidenceSource | None
) -> Iterator[tuple[Side, Side]]:
    def baseline_first(place: int) -> tuple[bool | str, ...]:
        setup = table.setups[place]
        later = setup.mask != "none", setup.mask in CONTROLS, setup.decoder not in PLAIN_DECODERS
        return *later, setup.model, setup.prompt, setup.decoder, table.variants[place], setup.id

    places = sorted(np.unique(rows.setup).tolist(), key=baseline_first)
    if field == "confidence":
        for place in places:
            own = rows[rows.setup == place]
            kinds = [
                kind for kind in CONFIDENCE_SOURCES if not np.isnan(own.confidence(kind)).all()
            ]
            yield from combinations([Side(place, kind) for kind in kinds], 2)
        return
    setups = [table.setups[place] for place in places]
    sides = [Side(p, confidence or table.setups[p].confidence_source) for p in places]
    for first, second in combinations(sides, 2):
        if _differ_only_in(field, table.setups[first.setup], table.setups[second.setup], setups):
            yield first, second


def _differ_only_in(field: str, one: Setup, other: Setup, everyone: list[Setup]) -> bool:
    # Another working size means other pixels, and another strength of the same corruption.
    if getattr(one, field) == getattr(other, field) or one.image_size != other.image_size:
        return False
    if field == "model":
        # Like with like, unless the two were never asked the same way.
        alike = [each for each in everyone if each.image_size == one.image_size]
        prompts = [{s.prompt for s in alike if s.model == each.model} for each in (one, other)]
        decoders = {one.decoder, other.decoder}
        same = one.mask == other.mask and (len(decoders) == 1 or decoders <= {*PLAIN_DECODERS})
        return same and (one.prompt == other.prompt or not prompts[0] & prompts[1])

    def rest(setup: Setup) -> object:
        settings = {k: v for k, v in setup.settings.items() if k not in _MAY_DIFFER[field]}
        names = [getattr(setup, name) for name in _MAY_DIFFER if name != field]
        return setup.model, names, settings

    return rest(one) == rest(other)


def _paired(table: Table, rows: Rows, first: int, second: int) -> tuple[Rows, Rows]:
    """The two setups' answers to the same question about the same pixels, in step."""
    trial = combine(
        [column(table, rows, name).codes for name in ("corruption", "severity", "seed")]
        + [table.questions[rows.item]],
        len(rows),
    )
    one, other = rows.setup == first, rows.setup == second
    # Repeated answers to one question are paired in the order that they came in.
    trial = combine([trial, _repeats(trial * 2 + other)], len(rows))
    _, here, there = np.intersect1d(trial[one], trial[other], return_indices=True)
    return rows[one][here], rows[other][there]


def _repeats(codes: Codes) -> Codes:
    """How many times each code has occurred before."""
    order = np.argsort(codes, kind="stable")
    counts = np.empty_like(codes)
    counts[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return counts


def _figures(
    rows: Rows,
    clusters: Clusters,
    confidence: Floats,
    has_confidence: Flags,
    bins: int,
    truncated: float,
) -> dict[str, Resampled]:
    all_outcomes = outcomes_of(rows, clusters)
    confidence, outcomes = confidence[has_confidence], all_outcomes[has_confidence]
    return {
        "accuracy": share_correct(all_outcomes, truncated),
        "confidence": outcomes.clusters.mean(confidence, CONFIDENCE_SPAN),
        "overconfidence": overconfidence(confidence, outcomes),
        "ece": ece(confidence, outcomes, bins),
        "brier": brier(confidence, outcomes),
        "auroc": auroc(confidence, outcomes),
    }


def describe_side(table: Table, side: Side, *, with_source: bool = True) -> Key:
    setup = table.setups[side.setup]
    return {
        "model": setup.model,
        "variant": table.variants[side.setup],
        "prompt": setup.prompt,
        "mask": setup.mask,
        "decoder": setup.decoder,
        # A local model's processor resizes again, which weakens noise.
        "input_size": setup.settings.get("input_size") or setup.image_size,
    } | ({"confidence_source": side.source} if with_source else {})
