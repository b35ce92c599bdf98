"""Recognises a data set from its path."""

from dataclasses import replace
from pathlib import Path

from askance.engine.datasets.dataset import Dataset
from askance.engine.datasets.demo import load_demo
from askance.engine.datasets.folder import image_items, is_image
from askance.engine.design.options import DatasetChoice
from askance.engine.errors import AskanceError
from askance.engine.text import storable


def open_dataset(location: str | Path) -> Dataset:
    """Open `demo` or a path, without reading any image."""
    if location == "demo":
        return load_demo()
    path = Path(location).expanduser()
    if not path.exists():
        raise AskanceError(f"{path} does not exist. Give an image, a folder of images, or `demo`.")
    if not path.is_dir() and not is_image(path):
        raise AskanceError(f"{path} is not an image. Give an image, a folder of images, or `demo`.")
    return Dataset(storable(path.resolve().stem), image_items(path))


def load_choice(choice: DatasetChoice, seed: int) -> Dataset:
    dataset = open_dataset(choice.path)
    if choice.question:
        dataset = dataset.asking(choice.question, choice.task or "open")
    elif choice.task:
        places = [place for place, item in enumerate(dataset.items) if item.task == choice.task]
        if not places:
            raise AskanceError(f"{dataset.name} has no {choice.task} items. Add --question.")
        dataset = replace(dataset, chosen=places)
    if choice.limit:
        dataset = dataset.sample(choice.limit, seed)
    return replace(dataset, name=choice.name or dataset.name)
