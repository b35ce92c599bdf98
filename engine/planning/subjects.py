"""Identifies a data set's images and items by their content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.errors import AskanceError
from askance.engine.grading.vqa_score import VQA_ANSWERS, look_like_votes
from askance.engine.hallucination.marking import Marker
from askance.engine.images.checking import check_images
from askance.engine.monitor import Monitor
from askance.engine.planning.dataset_changes import (
    DatasetUpdate,
    dataset_update,
    is_outdated,
    update_notes,
    with_sources_met_before,
)
from askance.engine.planning.dataset_names import stored_name
from askance.engine.planning.trials import Subject
from askance.store.file import Store
from askance.store.records import StoredItem, Vocabulary, fingerprint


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
            sources = with_sources_met_before(dataset, earlier, set_apart, sources)
        current = dict(_stored(replace(dataset, name=name), sources, vocabulary, earlier))
        for place in sorted(chosen):
            item = current[place]
            subject = Subject(item.source, dataset.items[place].image)
            found.subjects.setdefault(item.source, subject).items.append(item)
        if not is_run and any(is_outdated(current[place], earlier) for place in chosen):
            found.notes.append(
                "Its reference has changed. The study takes that up in the next run."
            )
        if is_run:
            update = dataset_update(store, dataset, name, renamed, earlier, current, chosen)
            found.updates.append(update)
            found.notes += update_notes(update, dataset, earlier, current)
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
