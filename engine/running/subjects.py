"""Identifies a data set's images and items by their content."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from askance.engine.datasets.dataset import Dataset
from askance.engine.errors import AskanceError, ImageError
from askance.engine.hallucination.marking import Marker
from askance.engine.images.reading import ImageSource, check_header, source_hash
from askance.engine.monitor import Monitor
from askance.engine.running.trials import Subject
from askance.store.catalog import Catalog
from askance.store.records import StoredItem, Vocabulary, fingerprint


def gather_subjects(
    datasets: Sequence[Dataset], catalog: Catalog, size: int, monitor: Monitor
) -> tuple[list[Subject], list[str], list[Vocabulary]]:
    """The usable images with their items, a message for each unusable one, and the vocabularies."""
    vocabularies: list[Vocabulary] = []
    subjects: dict[str, Subject] = {}
    skipped: list[str] = []
    names: list[str] = []
    for dataset in datasets:
        items = dataset.chosen_items
        for item in items:
            if not item.question:
                raise AskanceError(
                    f"{item.image.name} has no question. Add one, or give --question."
                )
        scored_with = _vocabulary(dataset)
        vocabularies += [scored_with] if scored_with else []
        images = {item.image.name: item.image for item in items}
        sources = _identify(images, size, skipped, monitor)
        name = _own_name(dataset, set(sources.values()), catalog, names)
        names.append(name)
        repeats = Counter[tuple[str, ...]]()
        for item in items:
            if source := sources.get(item.image.name):
                # Not the references, the file name or the row: fixing those costs no new answer.
                identity = (name, item.name, source, item.question, item.task)
                repeats[identity] += 1
                item_id = fingerprint(identity, repeats[identity])
                earlier = catalog.item(item_id)
                final_rule = dataset.final_rule or (earlier.final_rule if earlier else "queue")
                stored = StoredItem(
                    item_id,
                    *(name, item.name, item.image.name, source),
                    *(item.question, item.task, item.references, final_rule),
                    item.labels | {"vocabulary": scored_with.id}
                    if scored_with and "objects" in item.labels
                    else item.labels,
                )
                subjects.setdefault(source, Subject(source, item.image)).items.append(stored)
    if not subjects:
        raise AskanceError(f"No image can be used. {' '.join(skipped[:3])}")
    return list(subjects.values()), skipped, vocabularies


def _vocabulary(dataset: Dataset) -> Vocabulary | None:
    """Loaded and checked now, so that no caption is paid for that cannot be scored."""
    captions = [item for item in dataset.chosen_items if "objects" in item.labels]
    if not captions:
        return None
    if dataset.vocabulary is None:
        raise AskanceError(f"{dataset.name} lists objects, but has no vocabulary.")
    vocabulary = dataset.vocabulary()
    marker = Marker(lambda _: vocabulary)
    for item in captions:
        if item.labels["benchmark"] == "chair":
            marker.truth(item.labels | {"vocabulary": vocabulary.id})
    return vocabulary


def _identify(
    images: dict[str, ImageSource], size: int, skipped: list[str], monitor: Monitor
) -> dict[str, str]:
    sources = {}
    for place, (name, image) in enumerate(images.items()):
        monitor.report("Checking images", place / len(images))
        try:
            data = image.read()
            check_header(data, name, size)
            sources[name] = source_hash(data)
        except ImageError as error:
            skipped.append(str(error))
    return sources


def _own_name(dataset: Dataset, sources: set[str], catalog: Catalog, taken: list[str]) -> str:
    """Two folders called `images` are not one data set; a folder that has moved still is."""
    name, number = dataset.name, 1
    while name in taken or not _continues(dataset, sources, catalog.dataset_images(name)):
        number += 1
        name = f"{dataset.name}-{number}"
    return name


def _continues(dataset: Dataset, sources: set[str], stored: list[tuple[str, str]]) -> bool:
    if not stored or any(source in sources for _, source in stored):
        return True
    images = {item.image.name: item.image for item in dataset.items}
    for name, source in stored:
        with suppress(ImageError):
            if name in images and source_hash(images[name].read()) == source:
                return True
    return False
