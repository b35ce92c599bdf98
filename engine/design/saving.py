"""Writes a design as a study file for `askance run`."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import tomli_w

from askance.engine.datasets.dataset import Dataset
from askance.engine.datasets.subsets import listed_items
from askance.engine.design.design import PATH_FIELDS, Design
from askance.engine.errors import AskanceError
from askance.engine.files import check_target, replacing

_ALWAYS_WRITTEN = ("corruptions", "severities", "masks", "decoders")


def write_design(design: Design, target: Path) -> None:
    """Its paths are written as seen from the file, so that both can move together."""
    check_target(target, suffix=".toml")
    with replacing(target) as path:
        fields = design_fields(design, target.resolve().parent)
        path.write_text(tomli_w.dumps(fields), encoding="utf-8")


def design_fields(design: Design, folder: Path) -> dict[str, Any]:
    """The fields of its TOML file, with paths as seen from the folder."""
    fields = design.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    fields |= design.model_dump(mode="json", include=set(_ALWAYS_WRITTEN))
    fields["models"] = [
        each.model_dump(mode="json", exclude_none=True, exclude={"url_from_file"})
        if each.given() or each.revision
        else each.name
        for each in design.models
    ]
    fields["datasets"] = [
        each.model_dump(mode="json", exclude_none=True) for each in design.datasets
    ]
    for dataset in fields["datasets"]:
        for name in PATH_FIELDS & dataset.keys():
            if dataset[name] != "demo":
                path = Path(dataset[name]).expanduser().resolve()
                relative = Path(os.path.relpath(path, folder)).as_posix()
                dataset[name] = "./demo" if relative == "demo" else relative
    return fields


def ids_of(dataset: Dataset, places: list[int]) -> list[str]:
    """Ids that pick just these items."""
    names = Counter(item.name for item in dataset.items)
    images = Counter(item.image.name for item in dataset.items)
    ids = []
    for item in (dataset.items[place] for place in places):
        if item.name and names[item.name] == 1:
            ids.append(item.name)
        else:
            ids.append(
                item.image.name + (f": {item.question}" if images[item.image.name] > 1 else "")
            )
    if listed_items(dataset, ids).chosen != places:
        raise AskanceError(
            "Some ticked items cannot be told from others by id, image and question. "
            "Give the data set an `id` column."
        )
    return ids
