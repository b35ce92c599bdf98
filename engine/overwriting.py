"""Decides whether an output may take the place of a file that exists."""

import re
from collections.abc import Iterable
from pathlib import Path

from askance.engine.design.design import PATH_FIELDS
from askance.engine.errors import AskanceError
from askance.engine.images.reading import MAX_MEGABYTES, SUFFIXES, source_hash
from askance.engine.records_file import SHEET_SUFFIXES, TEXT_SUFFIXES
from askance.store import snapshot

_HEAD_BYTES = 4096
# How an export begins, and how the files for each benchmark's own scorer do.
_EXPORT = re.compile(
    rb"""(\xef\xbb\xbf)?dataset[,\t]item[,\t]image[,\t]question[,\t]task[,\t]reference[,\t]
        corruption[,\t]severity[,\t]seed[,\t]model[,\t]prompt[,\t]mask[,\t]decoder
        [,\t][\w,\t]*[,\t](trial|stored_dataset)\r?\n
    | (\[\r?\n)?\{"dataset":\ "[^\n]*?",\ "item":\ "[^\n]*?",\ "image":\ "
    | \{"image_id":\ [^,]+,\ "caption":\ "([^"\\]|\\.)*(",\ "objects":\ \[|\\?\Z)
    | \{"question_id":\ [^,]+,\ "image":\ "[^"]*",\ "question":\ "[^"]*",\ "answer":
        \ "([^"\\]|\\.)*(",\ "label":\ "(yes|no)"\}|\\?\Z)
    | \[\{"id":\ [^,]+,\ "response":\ "
    | \[\s*\]\s*\Z""",
    re.VERBOSE,
)
_PAGE = re.compile("<!doctype html>.*?<title>[^<]* · askance</title>".encode(), re.DOTALL)
# The header of an 8-bit RGB file with no metadata, at the fastest compression.
_PICTURE = re.compile(rb"\x89PNG.{20}\x08\x02.{11}IDAT.[\x00-\x3f]", re.DOTALL)


def check_not_data(target: Path, inputs: Iterable[Path]) -> None:
    """Refuse a file that a study has read, or that is plainly not an earlier output.

    The studies are those among `inputs`, and those in the working folder or beside the target.
    """
    folders = dict.fromkeys([Path.cwd(), target.resolve().parent])
    studies = [*inputs, *(path for folder in folders for path in sorted(folder.glob("*.db")))]
    is_image = target.suffix.lower() in SUFFIXES and target.stat().st_size <= MAX_MEGABYTES * 1e6
    source = source_hash(target.read_bytes()) if is_image else None
    for study in filter(snapshot.is_database, studies):
        if _is_listed(target, study) or (source and snapshot.has_image(study, source)):
            raise AskanceError(
                f"{target} is data that {study.name} has read. Choose another name for the output."
            )
    if kind := _foreign_kind(target):
        raise AskanceError(
            f"{target} is {kind} that askance did not write. "
            "Choose another name for the output, or delete the file first."
        )


def _is_listed(target: Path, study: Path) -> bool:
    names = snapshot.dataset_locations(study)
    for design in snapshot.run_designs(study):
        for dataset in design.get("datasets", []):
            names += [dataset[field] for field in PATH_FIELDS & dataset.keys()]
    paths = (study.resolve().parent / name for name in set(names))
    return any(path.exists() and path.samefile(target) for path in paths)


def _foreign_kind(target: Path) -> str | None:
    with target.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    suffix = target.resolve().suffix.lower()
    if not head or _EXPORT.match(head) or _PAGE.match(head):
        return None
    if suffix in (".html", ".htm"):
        return "a page"
    if suffix in SUFFIXES:
        is_plot = head.startswith(b"\x89PNG") and b"Matplotlib" in head
        return None if is_plot or _PICTURE.match(head) else "an image"
    has_rows = suffix in TEXT_SUFFIXES and re.search(rb"[,;\t|{]|[\r\n]\S", head)
    return "a table" if has_rows or suffix in (*SHEET_SUFFIXES, ".parquet") else None
