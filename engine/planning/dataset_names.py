"""Decides which of a study's data sets a run continues."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.errors import ImageError
from askance.engine.images.reading import source_hash
from askance.store.file import Store
from askance.store.records import StoredItem


def stored_name(
    store: Store, dataset: Dataset, sources: Collection[str], taken: Collection[str]
) -> tuple[str, bool]:
    """The name that the study keeps the data set under, and whether the set has been renamed.

    Two folders called `images` are not one data set; a folder that has moved still is.
    """
    known = store.names.all("dataset")
    by_display_name = {shown: name for name, shown in known.items() if shown}
    if dataset.name not in known.keys() | by_display_name.keys():
        for name in known:
            if name not in taken and _was_renamed(store, name, dataset, sources):
                return name, True
    name, number = by_display_name.get(dataset.name, dataset.name), 1
    while name in taken or not _continues(dataset, sources, store.catalog.dataset_items(name)):
        number += 1
        name = f"{dataset.name}-{number}"
    return name, False


def location_from(study: Path, dataset: Dataset) -> str | None:
    """Relative, so that both can move together and the file shows nobody's home folder."""
    return dataset.location and os.path.relpath(dataset.location, study.resolve().parent)


def _was_renamed(store: Store, name: str, dataset: Dataset, sources: Collection[str]) -> bool:
    """Whether the set holds all of those items, and they are no longer anywhere else."""
    before = store.names.location(name)
    moved = before != location_from(store.path, dataset)
    if before and moved and (store.path.resolve().parent / before).exists():
        return False
    superseded = store.catalog.superseded_ids(name)
    stored = [item for item in store.catalog.dataset_items(name) if item.id not in superseded]
    rule = dataset.final_rule or "queue"
    if not stored or any(item.origin == "import" or item.final_rule != rule for item in stored):
        return False
    # Under the same path, a new name for other items is a second subset.
    items = dataset.items if moved and before else dataset.chosen_items
    return _contents(stored) <= _contents(items) and _continues(dataset, sources, stored)


def _contents(items: Iterable[Item | StoredItem]) -> Counter[object]:
    return Counter((item.question, item.task, item.references) for item in items)


def _continues(dataset: Dataset, sources: Collection[str], stored: list[StoredItem]) -> bool:
    if not stored or any(item.source in sources for item in stored):
        return True
    images = {item.image.name: item.image for item in dataset.items}
    for name, source in {(item.image, item.source) for item in stored}:
        with suppress(ImageError):
            if name in images and source_hash(images[name].read()) == source:
                return True
    return False
