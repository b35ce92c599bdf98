"""Reads the selected answers of a study into a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from askance.engine.browsing.selection import Selection
from askance.engine.grading.rules import true_count
from askance.engine.hallucination.answers import AnswerMarker
from askance.engine.metrics.bootstrap import Codes, Floats
from askance.engine.report.graders import grader_agreement
from askance.engine.report.table import OUTCOMES, VERDICTS, Rows, Table
from askance.engine.report.variants import variant_labels
from askance.engine.shaping.names import labels, short_model_labels
from askance.store.file import Store
from askance.store.records import Setup, StoredItem

_CODED = ("item_id", "setup_id", "model_version", "corruption", "outcome", "verdict", "graded_by")
_WHOLE = ("id", "severity", "seed")
_CONFIDENCES = ("confidence", "token_confidence", "agreement")
_REAL = (
    *("low", "high", "soft_accuracy"),
    *("masked_fraction", "uncertainty", "mask_seconds", "seconds"),
)
_ROWS_AT_ONCE = 2000

Codebook = dict[str, dict[Any, int]]


def load_table(store: Store, selection: Selection) -> Table:
    column, codes = _read_columns(store, selection)
    # Read after the answers, so that a run going on elsewhere cannot leave one without its item.
    all_items, all_setups = store.catalog.items(), store.catalog.setups()
    items = [all_items[key] for key in codes["item_id"]]
    setups, setup_codes = _by_version(
        [all_setups[key] for key in codes["setup_id"]],
        list(codes["model_version"]),
        column["setup_id"],
        column["model_version"],
    )
    # Numbered by hash, so that intervals do not depend on the order in which answers arrived.
    images = np.unique([item.source or item.id for item in items], return_inverse=True)[1]
    truths = [true_count(item.references) if item.task == "count" else None for item in items]
    is_exact = np.array([item.final_rule == "exact" for item in items], dtype=bool)
    item, judged = column["item_id"], column["graded_by"] == codes["graded_by"]["judge"]
    cases = _graded_cases(store, selection, column["id"])
    judge_correct, check_weight = _spot_checks(store, cases, len(item))
    rows = Rows(
        item=item,
        image=images[item],
        setup=setup_codes,
        judged=judged,
        judge_correct=judge_correct,
        check_weight=check_weight,
        confidences=np.column_stack([column[name] for name in _CONFIDENCES]),
        truth=np.array(truths, dtype=float)[item],
        exact_matching=is_exact[item],
        recalibrated=np.full(len(item), np.nan),
        **{name: column[name] for name in (*_WHOLE, *_REAL, "corruption", "outcome", "verdict")},
    )
    names = store.names.all("model")
    models, short = labels(names), short_model_labels(names)
    variants, marker = variant_labels(setups), AnswerMarker(store)
    case_images = {case: int(rows.image[places[0]]) for case, places in cases.items()}
    return Table(
        rows=rows,
        selection=selection,
        items=_with_dataset_labels(items, labels(store.names.all("dataset"))),
        setups=[replace(setup, model=models[setup.model]) for setup in setups],
        short_models={models[name]: label for name, label in short.items()},
        variants=[variants[setup.id] for setup in setups],
        corruptions=list(codes["corruption"]),
        agreement=grader_agreement(store.grades.opinions(), case_images),
        sections=[marker.sections(item) if item.labels else () for item in items],
        marked=marker.all(all_items, selection.where),
    )


def _read_columns(store: Store, selection: Selection) -> tuple[dict[str, Any], Codebook]:
    """Each column as an array, and for the columns of text, the number that stands for each."""
    codes: Codebook = {name: {} for name in _CODED}
    codes["outcome"] = {name: code for code, name in enumerate(OUTCOMES)}
    codes["verdict"] = {name: code for code, name in enumerate(VERDICTS)}
    codes["graded_by"] = {"judge": 0}
    names = (*_CODED, *_WHOLE, *_CONFIDENCES, *_REAL)
    parts: dict[str, list[Any]] = {name: [_array(name, (), codes)] for name in names}
    scan = store.answers.columns(names, selection.where)
    while block := list(islice(scan, _ROWS_AT_ONCE)):
        for name, values in zip(names, zip(*block, strict=True), strict=True):
            parts[name].append(_array(name, values, codes))
    return {name: np.concatenate(parts.pop(name)) for name in names}, codes


def _array(name: str, values: Sequence[Any], codes: Codebook) -> Any:
    if name in codes:
        known = codes[name]
        for value in dict.fromkeys(values):
            known.setdefault(value, len(known))
        return np.fromiter(map(known.__getitem__, values), np.intp, len(values))
    if values.count(None) == len(values) > 0:
        return np.full(len(values), np.nan)
    return np.array(values, dtype=np.intp if name in _WHOLE else float)


def _by_version(
    setups: list[Setup], versions: list[str | None], setup_codes: Codes, version_codes: Codes
) -> tuple[list[Setup], Codes]:
    """A server may put other weights behind one name. Each version is then a variant."""
    pairs, codes = np.unique(setup_codes * len(versions) + version_codes, return_inverse=True)
    met = [(setups[pair // len(versions)], versions[pair % len(versions)]) for pair in pairs]
    of_model, first = defaultdict[str, set[str]](set), dict[str, str]()
    for setup, version in met:
        if version and version != setup.settings.get("revision"):
            of_model[setup.model].add(version)
            first.setdefault(setup.id, version)
    found, places = dict[str, Setup](), []
    for setup, version in met:
        if len(of_model[setup.model]) > 1 and setup.id in first:
            # A failed or blocked request names no version.
            version = version or first[setup.id]
            settings = setup.settings | {"version": version}
            setup = replace(setup, id=f"{setup.id} {version}", settings=settings)
        places.append(found.setdefault(setup.id, setup).id)
    numbers = {key: number for number, key in enumerate(found)}
    return list(found.values()), np.array([numbers[key] for key in places], np.intp)[codes]


def _with_dataset_labels(items: list[StoredItem], names: dict[str, str]) -> list[StoredItem]:
    """A typed question is not pooled with a set's own, or with another that was typed."""
    is_renamed = any(name != label for name, label in names.items())
    if not is_renamed and all(item.origin != "typed" for item in items):
        return items
    wordings = defaultdict[str, set[str]](set)
    for item in items:
        # A report keeps captions apart by their wording anyway.
        if item.task != "caption":
            wordings[item.dataset].add(item.question if item.origin == "typed" else "")

    def labelled(item: StoredItem) -> StoredItem:
        label = names[item.dataset]
        if item.origin == "typed" and item.task != "caption" and len(wordings[item.dataset]) > 1:
            label = f"{label}: {item.question}"
        return item if label == item.dataset else replace(item, dataset=label)

    return [labelled(item) for item in items]


def _graded_cases(store: Store, selection: Selection, ids: Codes) -> dict[str, list[int]]:
    """The places of the answers of each case that a person or a judge has graded."""
    found: Iterable[Any] = store.answers.given_cases(selection.where)
    cases, answer_ids = [list(column) for column in zip(*found, strict=True)] or ([], [])
    places = np.searchsorted(ids, answer_ids).tolist()
    members = defaultdict[str, list[int]](list)
    for case, answer_id, place in zip(cases, answer_ids, places, strict=True):
        if place < len(ids) and ids[place] == answer_id:  # A run may have added it since.
            members[case].append(place)
    return members


def _spot_checks(store: Store, cases: dict[str, list[int]], count: int) -> tuple[Floats, Floats]:
    judge_correct, weights = np.full(count, np.nan), np.zeros(count)
    for case, checked, chance, verdict in store.grades.spot_checks():
        if verdict and chance and case in cases:
            judge_correct[cases[case]] = verdict == "correct"
            weights[cases[case]] = checked / chance
    return judge_correct, weights
