"""One question at every severity, with whatever has been answered. It asks no model."""

import threading
from dataclasses import dataclass
from functools import lru_cache

from askance.engine.datasets.dataset import Item
from askance.engine.design.design import DEFAULT_IMAGE_SIZE
from askance.engine.images.conditions import SEVERITIES, make_condition
from askance.engine.images.corruption import corrupt
from askance.engine.images.gallery import Gallery
from askance.engine.images.picture import Picture
from askance.engine.images.reading import read_picture, source_hash
from askance.engine.report.variants import variant_labels
from askance.store.file import Store
from askance.store.records import Answer, Condition, Setup, StoredItem

_PICTURES_KEPT = 24


@dataclass(frozen=True, slots=True)
class Line:
    """One way of asking one model."""

    setup: Setup
    variant: str
    answers: dict[int, Answer]
    """By severity."""


@dataclass(frozen=True, slots=True)
class Ladder:
    item: Item | StoredItem
    source: str
    corruption: str
    size: int
    seed: int
    lines: list[Line]

    def condition(self, severity: int) -> Condition:
        return make_condition(self.corruption, severity, self.seed)


class Browser:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store = store
        self._gallery = gallery
        self._source = lru_cache(maxsize=8)(lambda image: source_hash(image.read()))
        self._decoded = lru_cache(maxsize=3)(read_picture)
        self._pictures: dict[tuple[str, int, Condition], tuple[Picture, bool]] = {}
        self._lock = threading.Lock()

    def item_ids(self) -> list[str]:
        return self._store.catalog.ordered_item_ids()

    def item(self, item_id: str) -> StoredItem:
        item = self._store.catalog.item(item_id)
        assert item is not None
        return item

    def ladder(
        self,
        item: Item | StoredItem,
        corruption: str,
        like: Answer | None = None,
        usual: tuple[int, int] = (DEFAULT_IMAGE_SIZE, 0),
    ) -> Ladder:
        """At the image size and seed of `like` or the latest answer, or else the `usual` ones."""
        if isinstance(item, StoredItem):
            source, found = item.source, self._store.answers.of_item(item.id)
        else:
            source = self._source(item.image)
            found = self._store.answers.of_question(source, item.question, item.task)
            # Another data set may hold another truth for the same question.
            found = [each for each in found if each.item.references == item.references]
        found = [each for each in found if each.condition.corruption in ("none", corruption)]
        if like:
            found = [each for each in found if each.setup.image_size == like.setup.image_size]
        damaged = [each for each in found if each.condition.severity]
        latest = (
            like if like and like.condition.severity else next(reversed(damaged or found), None)
        )
        size = latest.setup.image_size if latest else usual[0]
        seed = latest.condition.seed if latest and latest.condition.severity else usual[1]
        shown = [make_condition(corruption, severity, seed) for severity in SEVERITIES]
        found = [a for a in found if a.setup.image_size == size and a.condition in shown]
        setups = {each.setup.id: each.setup for each in found}
        variants = variant_labels(setups.values())
        lines = {key: Line(setup, variants[key], {}) for key, setup in setups.items()}
        for answer in found:
            lines[answer.setup.id].answers[answer.condition.severity] = answer
        ordered = sorted(lines.values(), key=_order)
        return Ladder(item, source, corruption, size, shown[-1].seed, ordered)

    def ready(self, ladder: Ladder, severity: int) -> tuple[Picture, bool] | None:
        return self._pictures.get((ladder.source, ladder.size, ladder.condition(severity)))

    def picture(self, ladder: Ladder, severity: int) -> tuple[Picture, bool]:
        """The pixels, and False if answers about them were given other pixels."""
        made = self.ready(ladder, severity) or self._make(ladder, severity)
        key = ladder.source, ladder.size, ladder.condition(severity)
        with self._lock:
            self._pictures.pop(key, None)
            self._pictures[key] = made
            for oldest in list(self._pictures)[:-_PICTURES_KEPT]:
                del self._pictures[oldest]
        return made

    def _make(self, ladder: Ladder, severity: int) -> tuple[Picture, bool]:
        item, condition = ladder.item, ladder.condition(severity)
        if isinstance(item, Item) and not self._store.catalog.has_image(ladder.source, ladder.size):
            return corrupt(self._decoded(item.image, ladder.size), condition), True
        picture, faithful = self._gallery.for_viewer(ladder.source, ladder.size, condition)
        return picture, faithful or not any(severity in line.answers for line in ladder.lines)


def _order(line: Line) -> tuple[object, ...]:
    setup = line.setup
    return setup.model, setup.prompt, setup.decoder != "greedy", setup.decoder, setup.mask != "none"
