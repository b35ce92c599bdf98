"""Recognises a data set from its path."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from askance.engine.column_map import ColumnMap
from askance.engine.datasets.benchmarks import open_benchmark, with_chair_vocabulary
from askance.engine.datasets.dataset import Dataset
from askance.engine.datasets.demo import load_demo
from askance.engine.datasets.folder import image_dataset, is_image
from askance.engine.datasets.jus import is_jus, jus_items
from askance.engine.datasets.shards import split_files, unsharded
from askance.engine.datasets.subsets import listed_items
from askance.engine.datasets.table_sets import table_dataset
from askance.engine.datasets.vqa import is_vqa, vqa_items, vqa_name
from askance.engine.design.design import checked
from askance.engine.design.options import DatasetChoice
from askance.engine.errors import AskanceError, check_exists
from askance.engine.records_file import Record, json_records, naming, read_json, read_records
from askance.engine.text import storable

_NOT_DATA = {
    ".db": "Open a study with `askance --db FILE`.",
    ".toml": "Run a design with `askance run FILE`.",
}


def open_dataset(location: str | Path, *, split: str | None = None, columns: Any = None) -> Dataset:
    """Open `demo` or a path, without reading any image.

    `columns` says which column holds what, as in {"question": "Frage"}.
    """
    fields = {"path": str(location), "split": split, "columns": columns}
    return load_choice(checked(DatasetChoice, fields), seed=0)


def _open(choice: DatasetChoice, seed: int) -> Dataset:
    if choice.path == "demo" and choice.benchmark in (None, "chair"):
        _refuse_options(choice, "split", "columns")
        return with_chair_vocabulary(load_demo(), choice) if choice.synonyms else load_demo()
    path = Path(choice.path).expanduser()
    check_exists(path)
    if cure := _NOT_DATA.get(path.suffix.lower()):
        raise AskanceError(f"{path} is not a data set. {cure}")
    if benchmark := open_benchmark(path, choice, seed):
        _refuse_options(choice, "split", "columns")
        return benchmark
    is_one_image = is_image(path) and not path.is_dir()
    files, notes = ([], []) if is_one_image else split_files(path, choice.split)
    if not files:
        _refuse_options(choice, "split", "columns")
    dataset = _open_files(files, choice) if files else image_dataset(path)
    notes += dataset.notes
    if not dataset.items:
        raise AskanceError(f"{path} has no rows that can be used. {' '.join(notes)}".strip())
    if choice.images:
        notes.append("--images is not used, since it is for COCO, POPE and AMBER.")
    dataset = replace(dataset, notes=notes)
    has_objects = any(item.labels for item in dataset.items)
    return with_chair_vocabulary(dataset, choice) if has_objects else dataset


def _refuse_options(choice: DatasetChoice, *names: str) -> None:
    for name in names:
        if getattr(choice, name):
            flag = f"--{name.removesuffix('s')}"
            raise AskanceError(f"{flag} does not apply to {choice.path}. Leave it out.")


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
    return replace(
        dataset,
        name=name,
        final_rule=choice.final_rule,
        location=location,
        notes=[f"{name}: {note}" for note in dataset.notes],
        refusal=dataset.refusal and f"{name}: {dataset.refusal}",
    )


def _open_files(files: list[Path], choice: DatasetChoice) -> Dataset:
    first, documents = files[0], {}
    name = storable(_name(first.resolve()))
    if first.suffix.lower() == ".json":
        with naming(first):
            document = documents[first] = read_json(first)
            if is_vqa(document):
                _refuse_options(choice, "columns")
                return Dataset(vqa_name(document), vqa_items(document, first))
            if is_jus(document):
                _refuse_options(choice, "columns")
                return Dataset(name, jus_items(document, first.parent))
    elif first.suffix.lower() == ".parquet":
        from askance.engine.datasets.parquet import check_size

        check_size(files)
    return table_dataset(name, files, partial(_records, documents), choice.columns or ())


def _records(
    documents: dict[Path, Any], path: Path, columns: ColumnMap, notes: list[str]
) -> Iterable[Record]:
    """`documents` are the JSON files that have been parsed already."""
    if path in documents:
        return json_records(documents[path])
    if path.suffix.lower() == ".parquet":
        from askance.engine.datasets.parquet import parquet_records

        return parquet_records(path, columns)
    return read_records(path, columns.wanted, notes)


def _name(path: Path) -> str:
    """The file's name, or its folder's where the file's says nothing."""
    name = path.parent.name if path.stem in ("labels", "metadata") else unsharded(path.stem)
    if name not in ("train", "val", "validation", "test"):
        return name
    above = (folder.name for folder in path.parents if folder.name not in (name, "data"))
    return f"{next(above, '')}-{name}"
