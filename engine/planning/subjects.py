"""Identifies a data set's images and items by their content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.errors import AskanceError, ImageError
from askance.engine.grading.vqa_score import VQA_ANSWERS, look_like_votes
from askance.engine.hallucination.marking import Marker
from askance.engine.images.checking import check_images
from askance.engine.images.reading import source_hash
from askance.engine.monitor import Monitor
from askance.engine.planning.dataset_names import location_from, stored_name
from askance.engine.planning.trials import Subject
from askance.engine.text import counted
from askance.store.file import Store
from askance.store.records import StoredItem, Vocabulary, fingerprint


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


@dataclass
class Gathered:
    subjects: dict[str, Subject] = field(default_factory=dict)
    updates: list[DatasetUpdate] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """A message for each unusable image."""
    notes: list[str] = field(default_factory=list)
    vocabularies: list[Vocabulary] = field(default_factory=list)


def gather_subjects(
    datasets: Sequence[Dataset], store: Store, size: int, monitor: Monitor, *, is_run: bool
) -> Gathered:
    """Only a run looks at the rest of each data set, to see what has changed."""
    found, names = Gathered(), list[str]()
    for dataset in datasets:
        found.notes += [*dataset.notes, *_checked_questions(dataset)]
        vocabulary = _vocabulary(dataset)
        found.vocabularies += [vocabulary] if vocabulary else []
        images = {item.image.name: item.image for item in dataset.chosen_items}
        checked = check_images(images, size, store.catalog, monitor)
        found.skipped += checked.skipped
        found.notes += checked.notes
        sources = checked.sources
        name, renamed = stored_name(store, dataset, set(sources.values()), names)
        names.append(name)
        earlier = {item.id: item for item in store.catalog.dataset_items(name)}
        # A study that already has the data set must be able to resume.
        if dataset.refusal and is_run and not earlier:
            raise AskanceError(" ".join([dataset.refusal, *dataset.notes]))
        found.notes += [dataset.refusal] if dataset.refusal else []
        chosen = {p for p in dataset.places if dataset.items[p].image.name in sources}
        if is_run:
            set_apart = store.catalog.superseded_ids(name)
            sources = _with_sources_met_before(dataset, earlier, set_apart, sources)
        current = dict(_stored(replace(dataset, name=name), sources, vocabulary, earlier))
        for place in sorted(chosen):
            item = current[place]
            subject = Subject(item.source, dataset.items[place].image)
            found.subjects.setdefault(item.source, subject).items.append(item)
        if not is_run and any(_is_outdated(current[place], earlier) for place in chosen):
            found.notes.append(
                "Its reference has changed. The study takes that up in the next run."
            )
        if is_run:
            update = _update(store, dataset, name, renamed, earlier, current, chosen)
            found.updates.append(update)
            found.notes += _update_notes(update, dataset, earlier, current)
    if not found.subjects:
        raise AskanceError(f"No image can be used. {' '.join(found.skipped[:3])}")
    return found


def _checked_questions(dataset: Dataset) -> Iterator[str]:
    for item in dataset.chosen_items:
        if not item.question:
            cure = "Add one, or give --question or --column question=NAME."
            raise AskanceError(
                " ".join([f"{item.image.name} has no question.", cure, *dataset.notes])
            )
    asked = [item for item in dataset.chosen_items if item.task != "caption"]
    if asked and not any(item.references for item in asked):
        yield f"{dataset.name} has no reference answers, so no rule can grade it."


def _stored(
    dataset: Dataset,
    sources: dict[str, str],
    vocabulary: Vocabulary | None,
    earlier: dict[str, StoredItem],
) -> Iterator[tuple[int, StoredItem]]:
    """Each item whose image is identified, with its place in the data set."""
    repeats = Counter[tuple[str, ...]]()
    has_votes = any(look_like_votes(item.references) for item in dataset.items)
    for place, item in enumerate(dataset.items):
        if not (source := sources.get(item.image.name)):
            continue
        # Not its id, references, file name or row: changing those costs no new answer.
        identity = (dataset.name, source, item.question, item.task)
        repeats[identity] += 1
        before = earlier.get(item_id := fingerprint(identity, repeats[identity]))
        labels = item.labels
        if "objects" in labels:
            kept = before.labels.get("vocabulary") if before else None
            labels = labels | {"vocabulary": vocabulary.id if vocabulary else kept}
        is_typed = dataset.typed and not (before and before.origin == "dataset")
        stored = StoredItem(
            id=item_id,
            dataset=dataset.name,
            name=item.name,
            image=item.image.name,
            source=source,
            question=item.question,
            task=item.task,
            references=item.references,
            final_rule=dataset.final_rule or (before.final_rule if before else "queue"),
            labels=labels,
            origin="typed" if is_typed else "dataset",
            votes=_are_votes(item, has_votes),
        )
        yield place, stored


def _are_votes(item: Item, has_votes: bool) -> bool:
    if item.task == "caption" or not item.references:
        return False
    return has_votes and len(item.references) == VQA_ANSWERS if item.votes is None else item.votes


def _with_sources_met_before(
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


def _is_outdated(item: StoredItem, earlier: dict[str, StoredItem]) -> bool:
    return earlier.get(item.id, item).references != item.references


def _update(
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


def _update_notes(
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
    ids = {item.id for item in current.values()}
    unknown = [key for key, item in earlier.items() if item.origin == "unknown" and key not in ids]
    if unknown and not dataset.typed:
        yield (
            f"The study has {counted(len(unknown), 'other item')} under the name {dataset.name}, "
            "from before it kept runs. They stay in the figures until you `askance remove` them."
        )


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
