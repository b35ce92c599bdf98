"""Data sets with a row for each question: tables, JSON, imagefolder and VLMEvalKit."""

import base64
import binascii
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from askance.engine.datasets.columns import IMAGE, NAME, file_image, item_of, written_list
from askance.engine.datasets.dataset import Item
from askance.engine.errors import AskanceError, ImageError
from askance.engine.images.reading import ImageSource
from askance.engine.records_file import Record
from askance.engine.text import counted, some_of

_SEVERAL_IMAGES = "several images, since askance asks about one at a time"
_NO_IMAGE = "no image"
_LONGEST_PATH = 260


def row_items(records: Iterable[Record], path: Path, notes: list[str]) -> list[Item]:
    """Rows that cannot be used are named in `notes`."""
    items: list[Item] = []
    embedded = _EmbeddedImages(path.name)
    left_out = defaultdict[str, list[str]](list)
    blank: list[str] = []
    for record in records:
        image = record.first(IMAGE)
        if not isinstance(image, ImageSource):
            cells = _image_cells(image)
            blank += [record.place] if image is None else []
            if len(cells) != 1:
                left_out[_SEVERAL_IMAGES if cells else _NO_IMAGE].append(record.place)
                continue
            is_path = len(cells[0]) <= _LONGEST_PATH or "." in cells[0][-6:]
            image = file_image(cells[0], path.parent) if is_path else embedded.add(record, cells[0])
        try:
            items.append(item_of(record, image))
        except AskanceError as error:
            raise AskanceError(f"{record.place}: {error}") from error
    # A published benchmark may have rows of text alone. In one's own table they are a mistake.
    if blank and not embedded.by_index:
        raise AskanceError(
            f"{blank[0]}: no image is named. Fill in its `image`, remove the row, "
            "or name the column with --column image=NAME."
        )
    for cause, places in left_out.items():
        notes.append(f"left out {counted(len(places), 'row')} with {cause}: {some_of(places)}.")
    # VLMEvalKit stores a repeated image once, and elsewhere gives the index of that row.
    return [
        replace(item, image=shared) if (shared := embedded.by_index.get(item.image.name)) else item
        for item in items
    ]


def _image_cells(cell: Any) -> list[str]:
    if isinstance(cell, str) and cell.startswith(("['", '["', "[]")):
        cell = written_list(cell)
    cells = cell if isinstance(cell, list) else [cell]
    texts = [str(each).strip() for each in cells if each is not None]
    return [text for text in texts if text not in ("", "nan")]


class _EmbeddedImages:
    """A table's images in base64, which are read again when they are wanted."""

    def __init__(self, file_name: str) -> None:
        self.by_index: dict[str, ImageSource | None] = {}
        """None where rows with different images share an index."""
        self._file_name = file_name
        self._texts: dict[str, Callable[[], str]] = {}

    def add(self, record: Record, written: str) -> ImageSource:
        name = f"{self._file_name}#{record.text(*NAME) or record.place}"
        # A run tells images apart by name, and an id may be repeated.
        if name in self._texts and self._texts[name]() != written:
            name = f"{name} ({record.place})"
        again = record.read_again
        text = self._texts.setdefault(
            name, partial(_cell_again, again) if again else partial(str, written)
        )
        image = ImageSource(name, partial(_decoded, text, name))
        index = record.text("index", *NAME) or record.place
        earlier = self.by_index.setdefault(index, image)
        if earlier and earlier.name != name:
            self.by_index[index] = None
        return image


def _cell_again(read_again: Callable[[], dict[str, Any]]) -> str:
    return "".join(_image_cells(Record("", read_again()).first(IMAGE)))


def _decoded(text: Callable[[], str], name: str) -> bytes:
    try:
        return base64.b64decode(text().rpartition(",")[2])
    except (binascii.Error, ValueError) as error:
        raise ImageError(f"{name}: its image is not valid base64.") from error
