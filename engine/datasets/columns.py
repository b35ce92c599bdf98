"""From a row, under any of the usual column names, to an item."""

import ast
import json
import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any

from askance.engine.column_hints import task_word
from askance.engine.datasets import choices
from askance.engine.datasets.dataset import Item
from askance.engine.design.options import TASKS
from askance.engine.errors import AskanceError, unknown
from askance.engine.grading.rules import is_yes_or_no, true_count
from askance.engine.images.reading import ImageSource, read_file
from askance.engine.records_file import Record, bounded
from askance.engine.text import storable
from askance.store.records import Task

# In order of preference.
IMAGE = (
    "image",
    "image_path",
    "image_file",
    "file_name",
    "filename",
    "file",
    "path",
    "photo",
    "img",
)
QUESTION = ("question", "prompt", "query", "text")
REFERENCES = (
    *("answers", "references", "reference", "answer", "ground_truth", "truth", "gold"),
    *("expected", "correct_answer", "gt_answer", "gt_answers", "gt", "label"),
    "multiple_choice_answer",
)
NAME = ("question_id", "id", "index", "item")
ROLES = {
    "image": IMAGE,
    "question": QUESTION,
    "answers": REFERENCES,
    "id": NAME,
    "options": (choices.CHOSEN_OPTIONS,),
    **{name: (name,) for name in ("task", "objects", "votes", "hint", *choices.LETTERS)},
}

_YES_OR_NO = dict.fromkeys(["true", "y", "1"], "yes") | dict.fromkeys(["false", "n", "0"], "no")
# The second paper's prompt (Seo et al., 2025).
CAPTION_QUESTION = "Please describe this image in detail."


def item_of(record: Record, image: ImageSource) -> Item:
    question = clean_text(bounded("question", record.text(*QUESTION)))
    references = references_of(record.first(REFERENCES))
    is_caption = record.text("task").lower() == "caption" or not (record.text("task") or references)
    if "objects" in record.fields and is_caption:
        labels = {"benchmark": "chair", "objects": list(references_of(record.fields["objects"]))}
        return Item(
            image, question or CAPTION_QUESTION, "caption", references, record.text(*NAME), labels
        )
    if options := choices.listed_options(written_list(record.first([choices.CHOSEN_OPTIONS]))):
        references = tuple(choices.letter_of(each, options) for each in references)
    if options := options or choices.lettered_options(record):
        references = tuple(each for each in references if each != "nan")
        lines = [f"{letter}. {text}" for letter, text in options.items()]
        question = "\n".join(filter(None, [choices.cell_text(record, "hint"), question, *lines]))
        for letter in set(references) & options.keys():
            references += (options[letter], f"{letter}. {options[letter]}")
    task = task_of(record, references)
    name, votes = record.text(*NAME), flag(record, "votes")
    return Item(image, question, task, fitted(references, task), name, votes=votes)


def flag(record: Record, name: str) -> bool | None:
    """None if the cell is empty."""
    if not (written := record.text(name).lower()):
        return None
    if (said := yes_or_no_word(written)) is None:
        raise AskanceError(
            f"`{name}` is {written[:40]!r}. Write true or false, or pass --column ignore={name}."
        )
    return said == "yes"


def yes_or_no_word(written: str) -> str | None:
    return written if written in ("yes", "no") else _YES_OR_NO.get(written.removesuffix(".0"))


def fitted(references: tuple[str, ...], task: Task) -> tuple[str, ...]:
    """As the task reads them. A number that it cannot read would pass for "no true number"."""
    if task == "yesno":
        return tuple(_YES_OR_NO.get(each.lower(), each) for each in references)
    if task == "count" and (numeric := [each for each in references if re.search(r"\d", each)]):
        truth = true_count(references)
        if truth is None or any(re.fullmatch(r"\d+\.\d{3}", each) for each in numeric):
            raise AskanceError(
                f"the count {numeric[0]!r} is not one plain number. Write it as in 1200, "
                "or leave it empty if there is no true number."
            )
    return references


def clean_text(text: str) -> str:
    """The same words give the same trial, whichever program saved them."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", storable(text)).replace("\xa0", " ")
    return text.replace("\r\n", "\n").strip()


def task_of(record: Record, references: tuple[str, ...]) -> Task:
    written = task_word(record.text("task"))
    if not written:
        return "yesno" if is_yes_or_no(references) else "open"
    if written not in TASKS:
        mistake = unknown("task", record.text("task"), TASKS)
        raise AskanceError(f"{mistake} If the column means something else: --column ignore=task.")
    return TASKS[TASKS.index(written)]


def references_of(value: Any) -> tuple[str, ...]:
    """From a list, a list written out in a cell, or alternatives parted by |."""
    value = written_list(value)
    values = value if isinstance(value, list) else [value]
    return tuple(filter(None, map(_reference, values)))


def file_image(name: str, folder: Path) -> ImageSource:
    if not name:
        raise AskanceError("no image is named. Fill in its `image`, or remove the row.")
    name = storable(name.replace("\\", "/"))

    def read() -> bytes:
        places = (_existing(home, name) for home in (folder, folder / "images"))
        return read_file(next(filter(None, places), folder / name))

    return ImageSource(name, read)


def _existing(folder: Path, name: str) -> Path | None:
    """macOS writes an accent in a file's name as a character of its own, and editors do not."""
    if os.path.exists(folder / name):  # noqa: PTH110 (Path.exists fails on an overlong name.)
        return folder / name
    for part in Path(name).parts:
        forms = [part, unicodedata.normalize("NFC", part), unicodedata.normalize("NFD", part)]
        found = next(filter(os.path.exists, (folder / form for form in forms)), None)
        if found is None:
            return None
        folder = found
    return folder


def written_list(cell: Any) -> Any:
    """The list that a cell of text spells out. Any other value is left as it is."""
    if not isinstance(cell, str):
        return cell
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        for parse in (json.loads, ast.literal_eval):  # VLMEvalKit writes Python's lists.
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
                return parse(cell)
    return cell.split("|")


def _reference(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("answer", value.get("text"))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None or value != value else clean_text(bounded("reference", str(value)))
