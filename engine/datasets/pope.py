"""POPE's questions: from its files, or built from COCO-format annotations."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from pathlib import Path

from askance.engine.column_map import ColumnMap, quoted
from askance.engine.datasets.coco import CocoImage
from askance.engine.datasets.columns import file_image
from askance.engine.datasets.dataset import Item
from askance.engine.errors import AskanceError
from askance.engine.records_file import Record, naming, read_records
from askance.store.records import fingerprint

SPLITS = ("random", "popular", "adversarial")
OBJECTS_ASKED = 3
_ROLES = {"text": ("text", "question")} | {n: (n,) for n in ("label", "image", "question_id")}


@dataclass(frozen=True, slots=True)
class PopeQuestion:
    id: int
    image: str
    text: str
    label: str


def split_of(name: str) -> str | None:
    named = [split for split in SPLITS if split in name.lower()]
    return named[0] if len(named) == 1 else None


def question_files(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.glob("*pope*.json*")) if split_of(path.name))
    return sorted(files, key=lambda path: SPLITS.index(str(split_of(path.name))))


def yes_or_no(record: Record) -> str:
    label = record.text("label").lower()
    if label not in ("yes", "no", "1", "0"):
        raise AskanceError(f"{record.place}: its label is {label!r}, and must be yes or no.")
    return "yes" if label in ("yes", "1") else "no"


def read_questions(path: Path, notes: list[str]) -> list[PopeQuestion]:
    """Columns that are not used are named in `notes`."""
    questions, columns = [], ColumnMap(_ROLES)
    with naming(path):
        rows = columns.mapped(read_records(path, columns.wanted, notes))
        for number, row in enumerate(rows, 1):
            key = row.text("question_id")
            text = row.text("text", "question")
            questions.append(
                PopeQuestion(
                    int(key) if key.isdecimal() else number, row.text("image"), text, yes_or_no(row)
                )
            )
    if unused := columns.unused():
        notes.append(f"in {path.name}, nothing is read from {quoted(unused)}.")
    return questions


def build_questions(images: Mapping[str, CocoImage], seed: int) -> dict[str, list[PopeQuestion]]:
    """Three present and three absent objects, for each image that has more than three classes."""
    frequency = Counter(name for image in images.values() for name in image.objects)
    together = Counter(pair for image in images.values() for pair in permutations(image.objects, 2))
    splits: dict[str, list[PopeQuestion]] = {split: [] for split in SPLITS}
    for image in images.values():
        shuffled = partial(fingerprint, seed, image.file_name)
        absent = sorted(frequency.keys() - image.objects, key=shuffled)
        if len(image.objects) <= OBJECTS_ASKED or len(absent) < OBJECTS_ASKED:
            continue
        present = sorted(image.objects, key=shuffled)[:OBJECTS_ASKED]
        adversarial: list[str] = []
        for name in present:
            # Its commonest companion that is absent here, and has not been asked about.
            left = [other for other in absent if other not in adversarial]
            adversarial.append(
                max(left, key={other: together[name, other] for other in left}.__getitem__)
            )
        chosen = absent, sorted(absent, key=lambda name: -frequency[name]), adversarial
        for questions, negatives in zip(splits.values(), chosen, strict=True):
            for pair in zip(present, negatives, strict=False):
                for name, label in zip(pair, ("yes", "no"), strict=True):
                    article = "an" if re.match("[aeiou]", name) else "a"
                    text = f"Is there {article} {name} in the image?"
                    questions.append(PopeQuestion(len(questions) + 1, image.file_name, text, label))
    if not splits["random"]:
        raise AskanceError(f"POPE needs images with more than {OBJECTS_ASKED} kinds of object.")
    return splits


def pope_items(splits: Mapping[str, Sequence[PopeQuestion]], folder: Path) -> list[Item]:
    """The splits share their present objects, so each distinct question is one item."""
    places = defaultdict[tuple[str, str, str], list[list[object]]](list)
    for split, questions in splits.items():
        for question in questions:
            places[question.image, question.text, question.label].append([split, question.id])
    return [
        Item(
            file_image(image, folder),
            text,
            "yesno",
            (label,),
            "",
            {"benchmark": "pope", "splits": within},
        )
        for (image, text, label), within in places.items()
    ]
