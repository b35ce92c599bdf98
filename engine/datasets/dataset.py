"""Items and data sets, before any image has been read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import get_args

from askance.engine.design.options import TASKS
from askance.engine.errors import AskanceError, unknown
from askance.engine.images.reading import ImageSource
from askance.store.records import FinalRule, Labels, Task, Vocabulary, fingerprint


@dataclass(frozen=True, slots=True)
class Item:
    image: ImageSource
    question: str = ""
    task: Task = "open"
    references: tuple[str, ...] = ()
    name: str = ""
    """The item's id in its data set, if it has one."""
    labels: Labels = field(default_factory=dict, hash=False)
    votes: bool | None = None
    """Whether the references are people's votes, as in VQA, and not each right by itself.

    By default ten references are votes if, in some item of the data set, they repeat each other.
    """

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise unknown("task", str(self.task), TASKS)
        if not isinstance(self.image, ImageSource):
            raise AskanceError("Make an item's image with ImageSource.from_path or from_pil.")
        if not isinstance(self.question, str):
            raise AskanceError(f"An item's question is text, and not {self.question!r}.")
        # A bare string would be read letter by letter.
        given: object = self.references
        references = [given] if isinstance(given, str | int | float) else self.references or ()
        object.__setattr__(self, "references", tuple(map(str, references)))


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    items: Sequence[Item]
    chosen: Sequence[int] | None = None
    """The places of the items to ask about, if not all."""
    final_rule: FinalRule | None = None
    """None keeps whichever the study file has for each item."""
    vocabulary: Callable[[], Vocabulary] | None = None
    """For captions whose objects are known."""
    by_image: bool = False
    """Whether a sample takes whole images, as a benchmark's balance of yes and no needs."""
    typed: bool = False
    """Whether its one question was given by the user, in place of the set's own."""
    location: str | None = None
    """The absolute path that it was read from."""
    notes: Sequence[str] = ()
    """Names the columns, rows and files that are not used."""
    refusal: str | None = None
    """Why its figures would mislead, so that no study should begin to run it as it is."""

    def __post_init__(self) -> None:
        if self.final_rule not in (None, *get_args(FinalRule)):
            raise unknown("final rule", str(self.final_rule), get_args(FinalRule))

    @property
    def places(self) -> Sequence[int]:
        return range(len(self.items)) if self.chosen is None else self.chosen

    @property
    def chosen_items(self) -> Sequence[Item]:
        return self.items if self.chosen is None else [self.items[place] for place in self.chosen]

    def sample(self, count: int, seed: int) -> "Dataset":
        """A seeded subset, the same on every machine and inside every larger one."""

        if self.by_image:
            names = {self.items[place].image.name for place in self.places}
            kept = set(sorted(names, key=partial(fingerprint, seed))[:count])
            return replace(
                self, chosen=[p for p in self.places if self.items[p].image.name in kept]
            )

        def rank(place: int) -> str:
            item = self.items[place]
            return fingerprint(seed, item.name, item.image.name, item.question)

        return replace(self, chosen=sorted(sorted(self.places, key=rank)[:count]))

    def asking(self, question: str, task: Task | None = None) -> "Dataset":
        """The same question about each chosen image. The set's truth stays where it still holds."""
        task = task or ("caption" if all(item.task == "caption" for item in self.items) else "open")
        items = {item.image.name: Item(item.image, question.strip(), task) for item in self.items}
        for item in self.items:
            if item.task == task and (task == "caption" or item.question == question.strip()):
                items[item.image.name] = replace(item, question=question.strip())
        places = {name: place for place, name in enumerate(items)}
        chosen = sorted({places[item.image.name] for item in self.chosen_items})
        return replace(self, items=list(items.values()), chosen=chosen, typed=True)
