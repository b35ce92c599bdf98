"""AMBER's queries and annotations."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from askance.engine.datasets.columns import file_image
from askance.engine.datasets.dataset import Item
from askance.engine.errors import AskanceError
from askance.engine.hallucination.amber import QUESTION_KINDS
from askance.engine.hallucination.official import official_file
from askance.engine.records_file import json_records, naming, read_json
from askance.store.records import Labels, Task

# The second paper's protocol: the captions and the existence questions.
PAPERS_QUERIES = ("query_generative.json", "query_discriminative-existence.json")


def read_annotations(data: Path | None) -> dict[str, dict[str, Any]]:
    path = official_file("annotations.json", data)
    with naming(path):
        return {record.text("id"): record.fields for record in json_records(read_json(path))}


def amber_labels(
    annotations: Mapping[str, Mapping[str, Any]], key: str, vocabulary: str
) -> tuple[Labels, tuple[str, ...]]:
    """An id's labels, and for a question its reference."""
    if key not in annotations:
        raise AskanceError(f"AMBER's annotations have no id {key!r}.")
    kind, truth, tempting = (annotations[key].get(name) for name in ("type", "truth", "hallu"))
    if kind == "generative" and isinstance(truth, list) and isinstance(tempting, list):
        return {
            "benchmark": "amber",
            "vocabulary": vocabulary,
            "objects": truth,
            "tempting": tempting,
        }, ()
    if kind in QUESTION_KINDS and truth in ("yes", "no"):
        return {"benchmark": "amber", "splits": [[QUESTION_KINDS[kind], key]]}, (truth,)
    raise AskanceError(f"The annotation of id {key} is not in AMBER's format.")


def amber_items(
    queries: Iterable[Path], data: Path | None, vocabulary: str, folder: Path
) -> list[Item]:
    annotations, items = read_annotations(data), {}
    for path in queries:
        with naming(path):
            for record in json_records(read_json(path)):
                key, image = record.text("id"), file_image(record.text("image"), folder)
                labels, references = amber_labels(annotations, key, vocabulary)
                task: Task = "yesno" if references else "caption"
                items[key] = Item(image, record.text("query"), task, references, key, labels)
    return list(items.values())
