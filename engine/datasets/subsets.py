"""Picks listed items from a data set."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from askance.engine.datasets.coco import image_number
from askance.engine.datasets.dataset import Dataset
from askance.engine.errors import AskanceError
from askance.engine.replies.normal_form import normal_form


def listed_items(dataset: Dataset, ids: Sequence[str]) -> Dataset:
    """An id is an item's own, an image's name or number, or "IMAGE: QUESTION"."""
    by_name, by_image = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for place, item in enumerate(dataset.items):
        by_name[item.name].append(place)
        for name in _image_names(_composed(item.image.name)):
            by_image[name].append(place)

    def find(wanted: str) -> list[int]:
        if places := by_name.get(wanted) or by_image.get(_composed(wanted)):
            return places
        image, _, question = wanted.partition(":")
        about = by_image.get(_composed(image.strip()), [])
        return [
            p for p in about if normal_form(dataset.items[p].question) == normal_form(question)
        ][:1]

    found = {wanted: find(wanted) for wanted in ids if wanted}
    if missing := [wanted for wanted, places in found.items() if not places]:
        shown = "; ".join(missing[:5]) + (" …" if len(missing) > 5 else "")
        raise AskanceError(f"{dataset.name} lacks {len(missing)} of the listed ids: {shown}")
    return replace(dataset, chosen=sorted({place for places in found.values() for place in places}))


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _image_names(name: str) -> set[str]:
    stem = PurePosixPath(name).stem
    return {name, stem, image_number(name)}
