"""The parts of a design: data sets, models and prompts."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from askance.engine.errors import AskanceError, unknown
from askance.store.records import FinalRule, Task

DEFAULT_MODEL = "hf/HuggingFaceTB/SmolVLM-500M-Instruct"
TASKS: tuple[Task, ...] = get_args(Task)
CALIBRATED_TASKS: tuple[Task, ...] = ("open", "yesno")
"""Those whose answers have a confidence. A count has an interval, and a caption nothing."""


def _split_layers(value: object) -> object:
    if isinstance(value, str | int) and (
        match := re.fullmatch(r"(\d+)(?: ?[-–] ?(\d+))?", str(value))
    ):
        return match[1], match[2] or match[1]
    return value


def _ordered(layers: tuple[int, int]) -> tuple[int, int]:
    if not 1 <= layers[0] <= layers[1]:
        raise ValueError("write layers from first to last, counting from 1, such as 1-5")
    return layers


def listed(value: Any) -> list[Any]:
    """A list, from a list, one value or comma-separated text."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _as_ids(value: Any) -> list[str] | None:
    return None if value is None else [str(each).strip() for each in listed(value)]


def column_choices(value: Any) -> tuple[str, ...]:
    """Each as ROLE=NAME, from a table of roles, from a list, or from comma-separated text."""
    if isinstance(value, Mapping):
        value = [
            f"{role}={name}"
            for role, names in value.items()
            for name in (names if isinstance(names, list | tuple) else [names])
        ]
    texts = value if isinstance(value, list | tuple) else [value] if value else []
    # A column's name may have a comma of its own.
    choices = [each for text in texts for each in re.split(r",(?=\s*[\w-]+\s*=)", str(text))]
    for choice in choices:
        if not all(part.strip() for part in choice.partition("=")):
            raise AskanceError(f"Write the column {choice!r} as ROLE=NAME: question=Frage.")
    return tuple(choices)


def _has_question(template: str) -> str:
    if "{question}" not in template:
        raise ValueError("a template needs {question} where the question goes")
    return template


Layers = tuple[int, int]
"""The first and the last layer, counted from 1, both included."""
LayersField = Annotated[Layers, BeforeValidator(_split_layers), AfterValidator(_ordered)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]


def scaled_layers(layers: Layers, of_depth: int, to_depth: int) -> Layers:
    """The layers that lie as deep in another network."""
    return math.ceil(layers[0] * to_depth / of_depth), math.ceil(layers[1] * to_depth / of_depth)


class Options(BaseModel):
    """Refuses a field that it does not know, and suggests the nearest."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, fields: Any) -> Any:
        for name in fields if isinstance(fields, dict) else ():
            if name not in cls.model_fields:
                raise unknown("field", name, cls.model_fields)
        return fields


class Price(Options):
    """US dollars for a million tokens."""

    input: Annotated[float, Field(ge=0)]
    output: Annotated[float, Field(ge=0)]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        rate, _, other = value.partition(",")
        return {"input": rate, "output": other}


class Limits(Options):
    """How hard one provider is pressed."""

    concurrency: Annotated[int, Field(ge=1, le=1000)] | None = None
    requests_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat | None = None


class ModelOptions(Options):
    """Settings for one model, or for every model of a study that takes them."""

    max_tokens: PositiveInt | None = None
    tiles: bool | None = None
    preset: str | None = None
    batch_size: Annotated[int, Field(ge=1, le=1024)] | None = None
    device: Annotated[str, Field(pattern=r"^(cpu|mps|cuda(:\d+)?)$")] | None = None
    precision: Literal["float32", "bfloat16", "float16"] | None = None
    ray: bool | None = None
    workers: Annotated[int, Field(ge=1, le=256)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    reasoning_effort: str | None = None
    logprobs: bool | None = None
    base_url: str | None = None
    price: Price | None = None
    batch_api: bool | None = None

    def given(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in ModelOptions.model_fields}
        return {name: value for name, value in options.items() if value is not None}


class ModelChoice(ModelOptions):
    name: str = DEFAULT_MODEL
    revision: str | None = None
    url_from_file: str | None = None
    """Set by `read_design`: a URL that a file chose, and which therefore gets no key."""

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0].lower()

    @property
    def model_id(self) -> str:
        model_id = self.name.partition("/")[2]
        if not model_id:
            raise AskanceError(f"Write the model {self.name!r} as PROVIDER/NAME: {DEFAULT_MODEL}.")
        return model_id


class DatasetChoice(Options):
    path: str = "demo"
    name: str | None = None
    question: str | None = None
    task: Task | None = None
    limit: PositiveInt | None = None
    ids: Annotated[tuple[str, ...], BeforeValidator(_as_ids)] | None = None
    final_rule: FinalRule | None = None
    benchmark: Literal["chair", "pope", "amber"] | None = None
    synonyms: str | None = None
    data: str | None = None
    images: str | None = None
    split: str | None = None
    columns: Annotated[tuple[str, ...], BeforeValidator(column_choices)] | None = None


class Template(Options):
    """The user's own way of asking."""

    answer: Annotated[str, AfterValidator(_has_question)]
    count: Annotated[str, AfterValidator(_has_question)] | None = None
    answer_follow_up: str | None = None
    count_follow_up: str | None = None
