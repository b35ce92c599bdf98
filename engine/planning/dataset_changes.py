"""Finds how a data set differs from what the study holds of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.errors import ImageError
from askance.engine.images.reading import source_hash
from askance.engine.planning.dataset_names import location_from
from askance.engine.text import counted
from askance.store.file import Store
from askance.store.records import StoredItem


@dataclass(frozen=True, slots=True)
class DatasetUpdate:
    """What a run changes in the study, so that it holds the data set as it now is."""

    name: str
    new_display_name: str | None
    location: str | None
    changed: list[StoredItem]
    """Stored items that the run does not ask about, and whose references or labels have changed."""
    missing: list[str]
    """Stored items that the data set no longer has."""
    newly_missing: int
    present: list[str]
    """Items that it has, among those that some run has found missing."""


def with_sources_met_before(
    dataset: Dataset, earlier: dict[str, StoredItem], set_apart: set[str], sources: dict[str, str]
) -> dict[str, str]:
    """Adds the images that this run leaves out, if the study may have items about them."""
    by_image = {item.image: item.source for item in earlier.values()}
    by_name = {item.name: item.source for item in earlier.values() if item.name}
    sources = dict(sources)

    def identify(item: Item, if_unreadable: str | None) -> None:
        if item.image.name not in sources:
            try:
                sources[item.image.name] = source_hash(item.image.read())
            except ImageError:
                if if_unreadable:  # Its row is still there, so its answers still count.
                    sources[item.image.name] = if_unreadable

    for item in dataset.items if earlier else ():
        if before := by_image.get(item.image.name) or by_name.get(item.name):
            identify(item, before)
    # An image that was not found by its name may have been moved.
    found = set(sources.values())
    sought = {
        (item.question, item.task)
        for key, item in earlier.items()
        if item.source not in found and key not in set_apart and _belongs(item, dataset)
    }
    for item in dataset.items if sought else ():
        if (item.question, item.task) in sought:
            identify(item, None)
    return sources


def is_outdated(item: StoredItem, earlier: dict[str, StoredItem]) -> bool:
    return earlier.get(item.id, item).references != item.references


def dataset_update(
    store: Store,
    dataset: Dataset,
    name: str,
    renamed: bool,
    earlier: dict[str, StoredItem],
    current: dict[int, StoredItem],
    chosen: set[int],
) -> DatasetUpdate:
    ids, set_apart = {item.id for item in current.values()}, store.catalog.superseded_ids(name)
    gone = [key for key, item in earlier.items() if key not in ids and _belongs(item, dataset)]
    if dataset.location is None:
        # A list made in Python may be only a part, so an item goes only if another replaces it.
        replaced = {item.source for item in current.values() if item.id not in earlier}
        replaced |= {earlier[key].source for key in set_apart & ids}
        gone = [key for key in gone if earlier[key].source in replaced or key in set_apart]
    others = [item for place, item in current.items() if place not in chosen]
    return DatasetUpdate(
        name=name,
        new_display_name=dataset.name if renamed else None,
        location=location_from(store.path, dataset),
        changed=[item for item in others if earlier.get(item.id, item) != item],
        missing=gone,
        newly_missing=len(set(gone) - set_apart),
        present=sorted(store.catalog.once_superseded_ids() & ids),
    )


def _belongs(item: StoredItem, dataset: Dataset) -> bool:
    """Whether the data set would hold this stored item, had nothing changed."""
    if dataset.typed:
        asked = dataset.items[0]
        return (item.origin, item.question, item.task) == ("typed", asked.question, asked.task)
    # POPE and AMBER come in several files, and a run may read only some of them.
    return item.origin == "dataset" and not dataset.by_image


def update_notes(
    update: DatasetUpdate,
    dataset: Dataset,
    earlier: dict[str, StoredItem],
    current: dict[int, StoredItem],
) -> Iterator[str]:
    if update.new_display_name:
        yield f"{dataset.name} has the items of {update.name}, and takes its place and its answers."
    if update.newly_missing:
        yield (
            f"{dataset.name} no longer has {counted(update.newly_missing, 'item')} of the "
            "study's. Their answers leave the figures; `--where is:superseded` finds them."
        )
    if regraded := sum(is_outdated(item, earlier) for item in current.values()):
        yield f"New references in {dataset.name}: {counted(regraded, 'item')} will be graded again."
    ids = {item.id for item in current.values()}
    unknown = [key for key, item in earlier.items() if item.origin == "unknown" and key not in ids]
    if unknown and not dataset.typed:
        yield (
            f"The study has {counted(len(unknown), 'other item')} under the name {dataset.name}, "
            "from before it kept runs. They stay in the figures until you `askance remove` them."
        )
