"""VQAv2's official question files, with their annotations if those lie beside them."""

from functools import cache, partial
from pathlib import Path
from typing import Any

from askance.engine.datasets.dataset import Item
from askance.engine.errors import AskanceError
from askance.engine.images.reading import ImageSource, read_file
from askance.engine.records_file import naming, read_json
from askance.store.records import Task


def is_vqa(document: Any) -> bool:
    return isinstance(document, dict) and "questions" in document and "data_subtype" in document


def vqa_name(document: Any) -> str:
    return f"vqa-{document['data_subtype']}"


def vqa_items(document: Any, path: Path) -> list[Item]:
    split = str(document["data_subtype"]).replace("test-dev", "test")
    places = [path.parent / split, path.parent / "images" / split, path.parent.parent / split]
    folder = next(
        (place for place in [*places, path.parent / "images"] if place.is_dir()), path.parent
    )

    @cache
    def image(number: int) -> ImageSource:
        name = f"COCO_{split}_{number:012}.jpg"
        return ImageSource(name, partial(_read, folder, name))

    try:
        answers = _annotations(path.parent, str(document["data_subtype"]))
        items = []
        for row in document["questions"]:
            references, kind = answers.get(row["question_id"], ((), ""))
            # Its number questions get a percentage like the rest, as in the paper.
            task: Task = "yesno" if kind == "yes/no" else "open"
            picture, name = image(int(row["image_id"])), str(row["question_id"])
            items.append(Item(picture, row["question"].strip(), task, references, name, votes=True))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise AskanceError(f"not in VQA's layout ({error!r}). Use the official files.") from error
    return items


def _read(folder: Path, name: str) -> bytes:
    return read_file(folder / name)


def _annotations(folder: Path, split: str) -> dict[int, tuple[tuple[str, ...], str]]:
    found = sorted(folder.glob(f"*_{split}_annotations.json"))
    if len(found) > 1:
        raise AskanceError(f"both {found[0].name} and {found[1].name} lie beside it. Move one.")
    if not found:
        return {}
    with naming(found[0].name):
        rows = read_json(found[0])["annotations"]
    return {
        row["question_id"]: (tuple(each["answer"] for each in row["answers"]), row["answer_type"])
        for row in rows
    }
