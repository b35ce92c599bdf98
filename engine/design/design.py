"""A whole design, and how it is read."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    ValidationError,
)

from askance.engine.decoding.catalog import DECODERS
from askance.engine.design.options import (
    DatasetChoice,
    Limits,
    ModelChoice,
    ModelOptions,
    Seed,
    Template,
    listed,
)
from askance.engine.errors import AskanceError, unknown
from askance.engine.images.conditions import (
    CORRUPTIONS,
    DEFAULT_CORRUPTIONS,
    SEVERITIES,
    corruption_name,
)
from askance.engine.masking.options import MaskOptions, swept
from askance.engine.masking.settings import MASK_NAMES

DEFAULT_IMAGE_SIZE = 640
MAX_IMAGE_SIZE = 4096
PATH_FIELDS = {"path", "synonyms", "data", "images"}
MASKS = ("none", *MASK_NAMES)

Checked = TypeVar("Checked", bound=BaseModel)


def _tables(key: str) -> Callable[[Any], list[Any]]:
    def convert(value: Any) -> list[Any]:
        is_a_path = key == "path" and isinstance(value, str) and Path(value).exists()
        entries = [value] if is_a_path else listed(value)
        return [{key: str(each)} if isinstance(each, str | Path) else each for each in entries]

    return convert


def _corruptions(value: Any) -> list[str]:
    names = [str(name) for name in listed(value)]
    return list(CORRUPTIONS) if names == ["all"] else [corruption_name(name) for name in names]


def _severities(value: Any) -> list[int]:
    severities: list[int] = []
    for part in listed(value):
        match = re.fullmatch(r"([0-5])(?: ?[-–] ?([0-5]))?", str(part))
        if not match or match[1] > (match[2] or match[1]):
            raise ValueError(f"{part!r} is not a severity; write 0 to 5, as in 3, 0,3,5 or 0-5")
        severities += range(int(match[1]), int(match[2] or match[1]) + 1)
    return severities


def _among(kind: str, known: tuple[str, ...]) -> Callable[[Any], list[str]]:
    def convert(value: Any) -> list[str]:
        names = [str(name).lower() for name in listed(value)]
        for name in names:
            if name not in known:
                raise unknown(kind, name, known)
        return names

    return convert


def _decoder_settings(tables: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Only the settings that were given, so that a model's preset can supply the rest."""
    names = _among("decoder", (*DECODERS,))(list(tables))
    return {
        name: checked(DECODERS[name], table).model_dump(exclude_unset=True)
        for name, table in zip(names, tables.values(), strict=True)
    }


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values:
        raise ValueError("choose at least one")
    return tuple(dict.fromkeys(values))


_Entry = TypeVar("_Entry")
_Some = Annotated[tuple[_Entry, ...], AfterValidator(_distinct)]
ImageSize = Annotated[int, Field(ge=32, le=MAX_IMAGE_SIZE)]


class Design(ModelOptions):
    """Every data set is crossed with every condition, model, decoder, mask and prompt."""

    datasets: Annotated[_Some[DatasetChoice], BeforeValidator(_tables("path"))] = (DatasetChoice(),)
    models: Annotated[_Some[ModelChoice], BeforeValidator(_tables("name"))] = (ModelChoice(),)
    corruptions: Annotated[_Some[str], BeforeValidator(_corruptions)] = DEFAULT_CORRUPTIONS
    severities: Annotated[_Some[int], BeforeValidator(_severities)] = SEVERITIES
    prompts: Annotated[_Some[str], BeforeValidator(listed)] = ("default",)
    masks: Annotated[_Some[str], BeforeValidator(_among("mask", MASKS))] = ("none",)
    decoders: Annotated[_Some[str], BeforeValidator(_among("decoder", (*DECODERS,)))] = ("greedy",)
    templates: dict[str, Template] = {}
    samples: Annotated[int, Field(ge=2, le=100)] | None = None
    masking: Annotated[_Some[MaskOptions], BeforeValidator(swept)] = (MaskOptions(),)
    decoding: Annotated[dict[str, dict[str, Any]], AfterValidator(_decoder_settings)] = {}
    image_size: ImageSize = DEFAULT_IMAGE_SIZE
    seed: Seed = 0
    max_cost: NonNegativeFloat | None = None
    wait: bool = False
    """Whether a run stays until its batch jobs end."""
    limits: Limits = Limits()
    providers: dict[str, Limits] = {}


def checked(kind: type[Checked], fields: Mapping[str, Any]) -> Checked:
    """Build a design or one of its parts. A field that is None keeps its default."""
    try:
        return kind.model_validate(_given(fields))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(part for part in first["loc"] if isinstance(part, str))
        reason = first["msg"].removeprefix("Value error, ")
        raise AskanceError(f"{place}: {reason[0].lower()}{reason[1:]}.") from error


def with_decoding(design: Design, settings: str) -> Design:
    """The design with text such as "vcd.alpha=0.5,pai.layers=3-20" laid over its decoders."""
    tables = {name: dict(table) for name, table in design.decoding.items()}
    for setting in listed(settings):
        match = re.fullmatch(r"(\w+)\.([\w-]+) *= *(.+)", setting.lower())
        if not match:
            raise AskanceError(f"Write {setting!r} as DECODER.SETTING=VALUE, such as vcd.alpha=1.")
        tables.setdefault(match[1], {})[match[2].replace("-", "_")] = match[3]
    return overridden(design, {"decoding": tables})


def overridden(design: Design, fields: Mapping[str, Any], **parts: Mapping[str, Any]) -> Design:
    """The design with flags laid over it. `parts` reach into its tables, or lists of tables."""
    given = _given(fields)
    merged = checked(Design, design.model_dump(exclude_none=True) | given).model_dump()
    # A flag also outranks what the file says about one model or one provider.
    for model in merged["models"]:
        model |= dict.fromkeys(given.keys() & ModelOptions.model_fields.keys())
        if "base_url" in given:
            model["url_from_file"] = None
        elif "models" in given:
            model["url_from_file"] = design.base_url
    for limits in merged["providers"].values():
        limits |= dict.fromkeys(_given(parts.get("limits", {})))
    for name, changes in parts.items():
        for table in listed(merged[name]):
            table |= _given(changes)
    return checked(Design, merged)


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def read_design(path: str | Path) -> Design:
    """Read a study's TOML file. Its paths are taken from where the file lies."""
    path = Path(path)
    try:
        if not (text := path.read_text(encoding="utf-8-sig")).strip():
            raise AskanceError("it is empty. `askance example` lists designs to start from.")
        design = checked(Design, tomllib.loads(text))
    except OSError as error:
        raise AskanceError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise AskanceError(f"{path}: not UTF-8 text. Save it as UTF-8 TOML.") from error
    except (tomllib.TOMLDecodeError, AskanceError) as error:
        raise AskanceError(f"{path}: {error}") from error
    return with_paths_from(design, path.parent)


def with_paths_from(design: Design, folder: Path) -> Design:
    """For a design from a file in that folder. A server that a file names gets no key."""
    datasets = tuple(_rooted(choice, folder) for choice in design.datasets)
    models = tuple(
        model.model_copy(update={"url_from_file": model.base_url or design.base_url})
        for model in design.models
    )
    return design.model_copy(update={"datasets": datasets, "models": models})


def _rooted(choice: DatasetChoice, folder: Path) -> DatasetChoice:
    paths = choice.model_dump(include=PATH_FIELDS, exclude_none=True)
    moved = {
        name: str(folder / Path(path).expanduser())
        for name, path in paths.items()
        if path != "demo"
    }
    return choice.model_copy(update=moved)
