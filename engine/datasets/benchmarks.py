"""Recognises CHAIR, POPE and AMBER from a path, or makes them from it on request."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from askance.engine.datasets import amber, coco, pope
from askance.engine.datasets.dataset import Dataset
from askance.engine.design.options import DatasetChoice
from askance.engine.errors import AskanceError
from askance.engine.hallucination.official import find_in, official_file
from askance.engine.hallucination.vocabulary import amber_vocabulary, chair_vocabulary


def open_benchmark(path: Path, choice: DatasetChoice, seed: int) -> Dataset | None:
    """None if the path holds no benchmark and none was asked for."""
    wanted, data = choice.benchmark, _path(choice.data)
    queries = _amber_queries(path)
    if wanted == "amber" or (queries and not wanted):
        return _amber(path, queries, data, _path(choice.images))
    files = pope.question_files(path) if path.is_dir() else [path] * _is_pope_file(path)
    if files and wanted in (None, "pope"):
        return _pope(files, _path(choice.images) or files[0].parent)
    if instances := _instances(path, wanted):
        return _from_coco(instances, choice, seed)
    if wanted == "pope":
        names = (f"coco_pope_{split}.json" for split in pope.SPLITS)
        return _pope([official_file(name, data) for name in names], _path(choice.images) or path)
    return None


def with_chair_vocabulary(dataset: Dataset, choice: DatasetChoice) -> Dataset:
    """It is loaded when a run is planned, so that browsing needs no download."""
    return replace(
        dataset, vocabulary=partial(chair_vocabulary, _path(choice.synonyms), _path(choice.data))
    )


def _path(text: str | None) -> Path | None:
    if text and not Path(text).expanduser().exists():
        raise AskanceError(f"{text} does not exist.")
    return Path(text).expanduser() if text else None


def _is_pope_file(path: Path) -> bool:
    return (
        path.suffix.startswith(".json")
        and "pope" in path.name.lower()
        and bool(pope.split_of(path.name))
    )


def _pope(files: list[Path], images: Path) -> Dataset:
    notes: list[str] = []
    splits = {str(pope.split_of(file.name)): pope.read_questions(file, notes) for file in files}
    if len(splits) < len(files):
        raise AskanceError(f"{files[0].parent} has two files for one split of POPE. Name one file.")
    name = "pope" if len(splits) > 1 else f"pope-{next(iter(splits))}"
    return Dataset(name, pope.pope_items(splits, images), by_image=True, notes=notes)


def _instances(path: Path, wanted: str | None) -> Path | None:
    if path.is_file():
        return path if path.suffix == ".json" and (wanted or "instances" in path.name) else None
    files = coco.instance_files(path)
    if len(files) > 1:
        raise AskanceError(f"{path} has several instances files, such as {files[-1]}. Name one.")
    return files[0] if files else None


def _from_coco(instances: Path, choice: DatasetChoice, seed: int) -> Dataset:
    images, folder = coco.read_coco(instances), _path(choice.images) or coco.image_folder(instances)
    home = instances.resolve().parent
    name = (home.parent if home.name == "annotations" else home).name
    if choice.benchmark == "pope":
        items = pope.pope_items(pope.build_questions(images, seed), folder)
        # Another seed asks other questions, which must not be pooled with these.
        return Dataset(f"{name}-pope" + (f"-{seed}" if seed else ""), items, by_image=True)
    return with_chair_vocabulary(Dataset(name, coco.chair_items(images, folder)), choice)


def _amber_queries(path: Path) -> list[Path]:
    patterns = (f"{within}query_*.json" for within in ("", "query/", "data/query/"))
    files = (
        [path] if path.is_file() else sorted(file for each in patterns for file in path.glob(each))
    )
    homes = [
        home
        for file in files
        if file.name.startswith("query_")
        for home in file.resolve().parents[:2]
    ]
    return files if any(find_in(home, "relation.json") for home in homes) else []


def _amber(path: Path, queries: list[Path], data: Path | None, images: Path | None) -> Dataset:
    if queries:
        homes = queries[0].resolve().parents[:3]
        data = data or next(home for home in homes if find_in(home, "relation.json"))
        places = (home / name for home in homes for name in ("image", "images"))
        images = images or next((place for place in places if place.is_dir()), queries[0].parent)
    elif path.is_file():
        queries, images = [path], images or path.parent
    else:
        queries = [official_file(name, data) for name in amber.PAPERS_QUERIES]
    vocabulary = amber_vocabulary(data)
    items = amber.amber_items(queries, data, vocabulary.id, images or path)
    return Dataset("amber", items, vocabulary=lambda: vocabulary, by_image=True)
