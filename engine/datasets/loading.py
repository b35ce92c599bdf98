"""Recognises a data set from its path."""

import re
from dataclasses import replace
from pathlib import Path

from askance.engine.datasets.benchmarks import open_benchmark, with_chair_vocabulary
from askance.engine.datasets.columns import KNOWN
from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.datasets.demo import load_demo
from askance.engine.datasets.folder import image_items, is_image
from askance.engine.datasets.jus import is_jus, jus_items
from askance.engine.datasets.subsets import listed_items
from askance.engine.datasets.tables import row_items
from askance.engine.datasets.vqa import is_vqa, vqa_items, vqa_name
from askance.engine.design.options import DatasetChoice
from askance.engine.errors import AskanceError, check_exists
from askance.engine.records_file import json_records, naming, read_json, read_records
from askance.engine.text import storable

# What marks a folder as more than a folder of images, in order of preference.
_INDEXES = (
    "labels.json",
    "*_questions.json",
    *(f"{within}metadata.{kind}" for within in ("", "*/") for kind in ("jsonl", "csv", "parquet")),
    "*.parquet",
    "data/*.parquet",
)
_NOT_DATA = {
    ".db": "Open a study with `askance --db FILE`.",
    ".toml": "Run a design with `askance run FILE`.",
}
_SHARD = re.compile(r"-\d+-of-\d+.*")


def open_dataset(location: str | Path) -> Dataset:
    """Open `demo` or a path, without reading any image."""
    return load_choice(DatasetChoice(path=str(location)), seed=0)


def _open(choice: DatasetChoice, seed: int) -> Dataset:
    if choice.path == "demo" and choice.benchmark in (None, "chair"):
        return with_chair_vocabulary(load_demo(), choice) if choice.synonyms else load_demo()
    path = Path(choice.path).expanduser()
    check_exists(path)
    if cure := _NOT_DATA.get(path.suffix.lower()):
        raise AskanceError(f"{path} is not a data set. {cure}")
    if benchmark := open_benchmark(path, choice, seed):
        return benchmark
    files = _index_files(path) if path.is_dir() else [] if is_image(path) else [path]
    if not files:
        own = path.resolve()
        return Dataset(storable(own.name if path.is_dir() else own.stem), image_items(path))
    if files[0].suffix.lower() == ".parquet":
        from askance.engine.datasets.parquet import check_size

        check_size(files)
    parts = [_open_file(file) for file in files]
    items = [item for part in parts for item in part.items]
    if not items:
        raise AskanceError(f"{path} has no rows.")
    dataset = Dataset(parts[0].name, items)
    return with_chair_vocabulary(dataset, choice) if any(item.labels for item in items) else dataset


def load_choice(choice: DatasetChoice, seed: int) -> Dataset:
    dataset = _open(choice, seed)
    if choice.benchmark == "chair" and not dataset.vocabulary:
        raise AskanceError(
            f"CHAIR needs COCO annotations, or a table with `objects`, in {choice.path}."
        )
    if choice.ids:
        dataset = listed_items(dataset, choice.ids)
    if choice.question:
        dataset = dataset.asking(choice.question, choice.task)
    elif choice.task:
        places = [place for place in dataset.places if dataset.items[place].task == choice.task]
        if not places:
            raise AskanceError(f"{dataset.name} has no {choice.task} items. Add --question.")
        dataset = replace(dataset, chosen=places)
    if choice.limit:
        dataset = dataset.sample(choice.limit, seed)
    location = None if choice.path == "demo" else str(Path(choice.path).expanduser().resolve())
    name = choice.name or dataset.name
    return replace(dataset, name=name, final_rule=choice.final_rule, location=location)


def _index_files(folder: Path) -> list[Path]:
    for pattern in _INDEXES:
        files = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        if len({_SHARD.sub("", str(file)) for file in files}) > 1:
            names = ", ".join(file.relative_to(folder).as_posix() for file in files[:4])
            raise AskanceError(f"{folder} holds several data sets ({names}). Name one of them.")
        if files:
            return files
    return []


def _open_file(path: Path) -> Dataset:
    with naming(path):
        if path.suffix.lower() == ".json":
            document = read_json(path)
            if is_vqa(document):
                return Dataset(vqa_name(document), vqa_items(document, path))
            items = (
                jus_items(document, path.parent)
                if is_jus(document)
                else row_items(json_records(document), path)
            )
        else:
            items = _rows(path)
    return Dataset(storable(_name(path.resolve())), items)


def _rows(path: Path) -> list[Item]:
    if path.suffix.lower() == ".parquet":
        from askance.engine.datasets.parquet import parquet_items

        return parquet_items(path)
    return row_items(read_records(path, KNOWN), path)


def _name(path: Path) -> str:
    """The file's name, or its folder's where the file's says nothing."""
    name = path.parent.name if path.stem in ("labels", "metadata") else _SHARD.sub("", path.stem)
    if name not in ("train", "val", "validation", "test"):
        return name
    above = (folder.name for folder in path.parents if folder.name not in (name, "data"))
    return f"{next(above, '')}-{name}"
