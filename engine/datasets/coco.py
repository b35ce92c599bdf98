"""COCO-format annotations, and CHAIR's items from them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance.engine.datasets.columns import CAPTION_QUESTION, file_image
from askance.engine.datasets.dataset import Item
from askance.engine.errors import AskanceError
from askance.engine.records_file import naming, read_json
from askance.store.records import Labels


@dataclass(frozen=True, slots=True)
class CocoImage:
    file_name: str
    objects: tuple[str, ...]
    captions: tuple[str, ...]
    instances_only: bool = False
    """There is no file of reference captions."""

    @property
    def labels(self) -> Labels:
        truth = {"objects": list(self.objects), "instances_only": self.instances_only}
        return {"benchmark": "chair", **truth}


def instance_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("instances*.json"), *folder.glob("annotations/instances*.json")])


def image_number(name: str) -> str:
    """The id in "139", or in "COCO_val2014_000000000139.jpg"."""
    number = re.search(r"(?<!\d)0*(\d+)(?:\.\w+)?$", name)
    return number[1] if number else name


def read_coco(path: Path) -> dict[str, CocoImage]:
    """By image id, from an instances file, or from all of those in a folder."""
    files = [path] if path.is_file() else instance_files(path)
    if not files:
        raise AskanceError(f"{path} has no instances*.json in COCO's format.")
    images: dict[str, CocoImage] = {}
    for file in files:
        with naming(file):
            images |= coco_images(read_json(file), file)
    return images


def coco_images(document: Any, path: Path) -> dict[str, CocoImage]:
    """With the reference captions of the captions*.json that lies beside `path`."""
    objects, captions = defaultdict[Any, set[str]](set), defaultdict[Any, list[str]](list)
    beside = path.with_name(path.name.replace("instances", "captions"))
    try:
        names = {category["id"]: category["name"] for category in document["categories"]}
        for annotation in document["annotations"]:
            objects[annotation["image_id"]].add(names[annotation["category_id"]])
        if beside != path and beside.exists():
            with naming(beside.name):
                for annotation in read_json(beside)["annotations"]:
                    captions[annotation["image_id"]].append(annotation["caption"].strip())
        instances_only = not captions
        return {
            str(key := image["id"]): CocoImage(
                image["file_name"],
                tuple(sorted(objects[key])),
                tuple(captions[key]),
                instances_only,
            )
            for image in document["images"]
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise AskanceError(f"not in COCO's format for instances ({error!r}).") from error


def image_folder(annotations: Path) -> Path:
    """COCO keeps the images of annotations/instances_val2014.json in val2014."""
    split, here = (
        annotations.stem.removeprefix("instances").strip("_") or "images",
        annotations.parent,
    )
    places = (
        root / name for root in (here, here.parent) for name in (split, f"images/{split}", "images")
    )
    return next((place for place in places if place.is_dir()), here)


def chair_items(images: dict[str, CocoImage], folder: Path) -> list[Item]:
    return [
        Item(
            file_image(image.file_name, folder),
            CAPTION_QUESTION,
            "caption",
            image.captions,
            key,
            image.labels,
        )
        for key, image in images.items()
    ]
