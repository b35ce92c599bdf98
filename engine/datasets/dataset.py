"""Items and data sets, before any image has been read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from askance.engine.images.reading import ImageSource
from askance.store.records import FinalRule, Task, fingerprint


@dataclass(frozen=True, slots=True)
class Item:
    image: ImageSource
    question: str = ""
    task: Task = "open"
    references: tuple[str, ...] = ()
    name: str = ""
    """The item's id in its data set, if it has one."""


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    items: Sequence[Item]
    chosen: Sequence[int] | None = None
    """The places of the items to ask about, if not all."""
    final_rule: FinalRule | None = None
    """None keeps whichever the study file has for each item."""

    @property
    def places(self) -> Sequence[int]:
        return range(len(self.items)) if self.chosen is None else self.chosen

    @property
    def chosen_items(self) -> Sequence[Item]:
        return self.items if self.chosen is None else [self.items[place] for place in self.chosen]

    def sample(self, count: int, seed: int) -> "Dataset":
        """A seeded subset, the same on every machine and inside every larger one."""

        def rank(place: int) -> str:
            item = self.items[place]
            return fingerprint(seed, item.name, item.image.name, item.question)

        return replace(self, chosen=sorted(sorted(self.places, key=rank)[:count]))

    def asking(self, question: str, task: Task = "open") -> "Dataset":
        """The same question about each chosen image. The references were for other questions."""
        images = {item.image.name: item.image for item in self.items}
        places = {name: place for place, name in enumerate(images)}
        return Dataset(
            self.name,
            [Item(image, question.strip(), task) for image in images.values()],
            sorted({places[item.image.name] for item in self.chosen_items}),
        )
