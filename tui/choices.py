"""What the user has picked so far."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from askance.engine import AskanceError, Dataset, Design, Item, Task
from askance.engine.design.design import DEFAULT_IMAGE_SIZE, PATH_FIELDS, checked
from askance.engine.design.options import DEFAULT_MODEL, DatasetChoice, ModelChoice
from askance.engine.images.conditions import DEFAULT_CORRUPTIONS

_DESIGNED = ("corruptions", "severities", "models", "masks", "decoders")


@dataclass
class Place:
    """Where the user is."""

    step: str = "explore"
    cursor: int = 0
    stored_cursor: int | None = None
    """Set while the explorer goes through the study's own items, and not the data set's."""
    corruption: str = DEFAULT_CORRUPTIONS[0]
    severity: int = 0
    answer: int = 0


@dataclass
class Choices:
    dataset: Dataset
    origin: DatasetChoice = field(default_factory=DatasetChoice)
    place: Place = field(default_factory=Place)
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
    carried: dict[str, Any] = field(default_factory=dict)
    """The latest run's other settings, which have no place in the app. They keep its trials."""
    lacks_dataset: bool = False
    """Whether the demo set stands in for the latest run's data set."""
    carried_models: list[ModelChoice] = field(default_factory=list)

    @property
    def image_size(self) -> int:
        return int(self.carried.get("image_size", DEFAULT_IMAGE_SIZE))

    @property
    def seed(self) -> int:
        return int(self.carried.get("seed", 0))

    @property
    def needs_server(self) -> bool:
        return any(name.lower().startswith("compatible/") for name in self.models)

    @property
    def previewed(self) -> Item:
        """The item under the cursor, unless others are ticked and it is not."""
        in_use = self.place.cursor in self.ticked or not self.ticked
        return self.dataset.items[self.place.cursor if in_use else min(self.ticked)]

    def open(self, origin: DatasetChoice, dataset: Dataset) -> None:
        self.origin, self.dataset, self.ticked = origin, dataset, set()
        self.place.cursor, self.place.stored_cursor = 0, None
        self.lacks_dataset = False

    def chosen_dataset(self, places: list[int] | None = None) -> Dataset:
        dataset = replace(self.dataset, chosen=places or sorted(self.ticked) or None)
        return dataset.asking(self.question, self.task) if self.question.strip() else dataset

    def asked_item(self, place: int) -> Item:
        item = self.dataset.items[place]
        if not self.question.strip():
            return item
        return replace(self.dataset, items=[item]).asking(self.question, self.task).items[0]

    def design(self, **changes: Any) -> Design:
        fields = self.carried | {name: getattr(self, name) for name in (*_DESIGNED, "max_cost")}
        server = {"base_url": self.base_url.strip() or None} if self.needs_server else {}
        fields |= server | changes
        models = [each for name in fields["models"] for each in self._with_options(name)]
        return checked(Design, fields | {"models": models})

    def _with_options(self, name: str) -> list[ModelChoice | str]:
        typed = {"base_url": None, "url_from_file": None} if self.base_url.strip() else {}
        carried = [each for each in self.carried_models if each.name == name]
        return [each.model_copy(update=typed) for each in carried] or [name]

    def as_study_file(self) -> Design:
        from askance.engine.design.saving import ids_of

        picked: dict[str, Any] = self.origin.model_dump()
        if self.ticked:
            picked["ids"] = ids_of(self.dataset, sorted(self.ticked))
        if self.question.strip():
            picked |= {"question": self.question.strip(), "task": self.task}
        return self.design(datasets=[picked])

    def remembered(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_DESIGNED, "question", "task")} | {
            # A URL can carry a password, which must not be left in a file.
            "base_url": "" if set(self.base_url) & set("@?") else self.base_url,
            "saved": datetime.now(UTC).isoformat(),
            "origin": absolute(self.origin),
            "items": len(self.dataset.items),
            "ticked": sorted(self.ticked),
            "place": vars(self.place),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """As far as it still holds. Ticks and places need the very same data set."""
        with suppress(AskanceError, ValidationError, KeyError):
            design = checked(Design, {name: state[name] for name in _DESIGNED})
            for name in _DESIGNED:
                setattr(self, name, list(getattr(design, name)))
            self.base_url = str(state["base_url"])
            self.models = [model.name for model in design.models]
        with suppress(ValidationError, KeyError):
            if (state["origin"], state["items"]) == (
                absolute(self.origin),
                len(self.dataset.items),
            ):
                self.place = TypeAdapter(Place).validate_python(state["place"])
                self.ticked, self.question = set(state["ticked"]), state["question"]
                self.task = state["task"]


def absolute(origin: DatasetChoice) -> dict[str, Any]:
    return {
        name: str(Path(value).expanduser().resolve())
        if name in PATH_FIELDS and value != "demo"
        else value
        for name, value in origin.model_dump(mode="json", exclude_none=True).items()
    }
