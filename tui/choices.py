"""What the user has picked so far."""

from dataclasses import dataclass, field, replace

from askance.engine import Dataset, Design, Item, Task
from askance.engine.design.design import checked
from askance.engine.design.options import DEFAULT_MODEL
from askance.engine.images.conditions import DEFAULT_CORRUPTIONS


@dataclass
class Choices:
    dataset: Dataset
    cursor: int = 0
    ticked: set[int] = field(default_factory=set)
    """With none ticked, every item is asked."""
    corruptions: list[str] = field(default_factory=lambda: list(DEFAULT_CORRUPTIONS))
    severities: list[int] = field(default_factory=lambda: [0, 3, 5])
    models: list[str] = field(default_factory=lambda: [DEFAULT_MODEL])
    masks: list[str] = field(default_factory=lambda: ["none"])
    decoders: list[str] = field(default_factory=lambda: ["greedy"])
    question: str = ""
    task: Task = "open"
    base_url: str = ""
    max_cost: float | None = None

    @property
    def needs_server(self) -> bool:
        return any(name.lower().startswith("compatible/") for name in self.models)

    @property
    def previewed(self) -> Item:
        """The item under the cursor, unless others are ticked and it is not."""
        in_use = self.cursor in self.ticked or not self.ticked
        return self.dataset.items[self.cursor if in_use else min(self.ticked)]

    def open(self, dataset: Dataset) -> None:
        self.dataset, self.cursor, self.ticked = dataset, 0, set()

    def chosen_dataset(self) -> Dataset:
        dataset = replace(self.dataset, chosen=sorted(self.ticked) or None)
        return dataset.asking(self.question, self.task) if self.question.strip() else dataset

    def design(self) -> Design:
        names = ("corruptions", "severities", "models", "masks", "decoders", "max_cost")
        server = {"base_url": self.base_url.strip() or None} if self.needs_server else {}
        return checked(Design, {name: getattr(self, name) for name in names} | server)
