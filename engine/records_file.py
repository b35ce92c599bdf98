"""Reads rows from CSV, TSV, JSON, JSON Lines and workbooks, as people and programs save them."""

import csv
import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from askance.engine.errors import AskanceError
from askance.engine.table_header import column_name, find_header
from askance.engine.text import some_of

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
TEXT_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl", ".ndjson")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_JSON_MEGABYTES = 1000
MAX_ROWS = 2_000_000
MAX_LINE_MEGABYTES = 300  # A line may hold the largest image in base64.
MAX_CHARACTERS = 1_000_000

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_BOM = "\ufeff"
_BYTES_AT_ONCE = 100_000

csv.field_size_limit(MAX_LINE_MEGABYTES * 10**6)


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    """Where it stands, for messages: "line 4"."""
    fields: dict[str, Any]
    """By column name, in lower case with underscores."""
    read_again: Callable[[], dict[str, Any]] | None = None
    """For a table, so that large cells need not be kept."""

    def first(self, names: Iterable[str]) -> Any:
        """The first of these fields that is not blank, or None."""
        for name in names:
            if name in self.fields and not is_blank(self.fields[name]):
                return self.fields[name]
        return None

    def text(self, *names: str) -> str:
        for name in names:
            value = self.fields.get(name)
            if value is not None and value != [] and (text := str(value).strip()):
                return text
        return ""


def is_blank(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def record_of(place: str, row: object) -> Record:
    if not isinstance(row, dict):
        raise AskanceError(f"{place} is not an object with named fields.")
    fields = {column_name(name): value for name, value in row.items()}
    if len(fields) < len(row):
        # Of names that differ only in case the last is read. The rest stay, to be reported.
        last = {column_name(name): name for name in row}
        fields |= {f"{column_name(n)}_({n})": row[n] for n in row if n not in last.values()}
    return Record(place, fields)


def read_records(
    path: Path, wanted: Collection[str], notes: list[str], most_rows: int = 0
) -> Iterator[Record]:
    """In a table, the header is the row that names the most `wanted` columns.

    Rows and sheets that are passed over are named in `notes`.
    `most_rows` is for a reader that keeps no rows, and so can take more than `MAX_ROWS`.
    """
    suffix, most_rows = path.suffix.lower(), most_rows or MAX_ROWS
    if suffix in SHEET_SUFFIXES:
        return _workbook(path, wanted, notes)
    if suffix not in TEXT_SUFFIXES:
        raise AskanceError(
            "this kind of file cannot be read. Save it as CSV (UTF-8), .xlsx or JSON Lines."
        )
    if suffix == ".json":
        document = read_json(path)
        is_one_line = isinstance(document, dict) and bool(document.keys() & set(wanted))
        return json_records([document] if is_one_line else document)
    _check_lines(path, most_rows)
    return _table(path, wanted, notes) if suffix in TABLE_SUFFIXES else _json_lines(path)


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise AskanceError(f"its {count:,} rows pass the limit of {MAX_ROWS:,}. Use a part of it.")


def fits_json(path: Path, rows: int) -> bool:
    return rows <= MAX_ROWS and path.stat().st_size <= MAX_JSON_MEGABYTES * 1e6


def bounded(name: str, text: str) -> str:
    """A question or a reply, whose every word will be gone through."""
    if len(text) > MAX_CHARACTERS:
        raise AskanceError(
            f"its {name} passes the limit of {MAX_CHARACTERS:,} characters. Shorten it."
        )
    return text


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put the file or the place in front of an error's message."""
    try:
        yield
    except AskanceError as error:
        raise AskanceError(f"{subject}: {error}") from error


def read_text(path: Path) -> str:
    with _text(path) as file:
        if path.stat().st_size > MAX_JSON_MEGABYTES * 1e6:
            raise AskanceError(f"over the limit of {MAX_JSON_MEGABYTES} MB. Use JSON Lines.")
        return file.read().removeprefix(_BOM)


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSON Lines are often named .json.
            return [record.fields for record in _json_lines(path)]
        raise AskanceError(f"line {error.lineno} is not valid JSON: {error.msg}.") from error


def json_records(document: Any) -> Iterator[Record]:
    if isinstance(document, dict):
        lists = [
            v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)
        ]
        document = lists[0] if len(lists) == 1 else None
    if not isinstance(document, list):
        raise AskanceError("expected one list of objects.")
    check_rows(len(document))
    return (record_of(f"entry {number}", row) for number, row in enumerate(document, 1))


@contextmanager
def _text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            yield file
    except OSError as error:
        raise AskanceError(f"{error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise AskanceError('not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).') from error


def _check_lines(path: Path, most: int) -> None:
    """On the bytes, since parsing as far as a limit would take minutes."""
    feeds = returns = length = 0
    is_counted = False
    with _text(path) as file:
        while chunk := file.buffer.read(_BYTES_AT_ONCE):
            feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
            # A table's header is no row.
            if max(feeds, returns) > most + 1 and not is_counted:
                if _lines_outside_quotes(path) > most + 1:
                    raise AskanceError(f"it passes the limit of {most:,} lines. Split it.")
                is_counted = True
            last_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            length = length + len(chunk) if last_end < 0 else len(chunk) - last_end
            if length > MAX_LINE_MEGABYTES * 1e6:
                raise AskanceError(
                    f"line {max(feeds, returns) + 1} passes the limit of {MAX_LINE_MEGABYTES} MB. "
                    "Write each row on a line of its own."
                )


def _lines_outside_quotes(path: Path) -> float:
    """A table's quoted cell may span lines. Infinite if the quotes do not tell."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return math.inf
    feeds = returns = quotes = 0
    with _text(path) as file:
        while chunk := file.buffer.read(_BYTES_AT_ONCE):
            outside = b"".join(chunk.split(b'"')[quotes % 2 :: 2])
            feeds, returns = feeds + outside.count(b"\n"), returns + outside.count(b"\r")
            quotes += chunk.count(b'"')
    return math.inf if quotes % 2 else max(feeds, returns)


def _json_lines(path: Path) -> Iterator[Record]:
    with _text(path) as file:
        for number, line in enumerate(file, 1):
            if line := line.removeprefix(_BOM).strip():
                try:
                    yield record_of(f"line {number}", json.loads(line))
                except json.JSONDecodeError as error:
                    raise AskanceError(f"line {number} is not valid JSON: {error.msg}.") from error


class _Lines:
    """Counts the bytes that it hands out, so that a row can be found again."""

    def __init__(self, file: TextIO) -> None:
        self.offset = self.number = 0
        self._file = file

    def __iter__(self) -> Iterator[str]:
        for line in self._file:
            self.offset += len(line) if line.isascii() else len(line.encode())
            self.number += 1
            yield line.removeprefix(_BOM) if self.number == 1 else line


def _cells(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _table(path: Path, wanted: Collection[str], notes: list[str]) -> Iterator[Record]:
    with _text(path) as file:
        top = list(islice(_Lines(file), _HEADER_WITHIN))
    splits = {
        each: [next(csv.reader([line], delimiter=each, skipinitialspace=True), []) for line in top]
        for each in _SEPARATORS
    }
    separator, header = find_header(splits, wanted)
    notes += header.notes(splits[separator], "line")
    width = len(header.names)
    with _text(path) as file:
        lines = _Lines(file)
        rows = _cells(islice(lines, header.above, None), separator)
        place = f"line {header.above + 1}"
        try:
            next(rows)
            offset, place = lines.offset, f"line {lines.number + 1}"
            for cells in rows:
                if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                    raise AskanceError(
                        f"{place} has more cells than the header. Quote text with a {separator!r}."
                    )
                if header.is_data(cells, place):
                    again = partial(_row_at, path, offset, separator, header.names)
                    yield Record(place, dict(zip(header.names, cells, strict=False)), again)
                offset, place = lines.offset, f"line {lines.number + 1}"
        except csv.Error as error:
            raise AskanceError(f"{place} has a stray or unclosed quote ({error}).") from error


def _row_at(path: Path, offset: int, separator: str, names: list[str]) -> dict[str, Any]:
    with _text(path) as file:
        file.seek(offset)
        return dict(zip(names, next(_cells(file, separator), []), strict=False))


def _workbook(path: Path, wanted: Collection[str], notes: list[str]) -> Iterator[Record]:
    from askance.engine.spreadsheets import read_sheets

    sheets = read_sheets(path)
    sheet, header = find_header({name: sheets[name][:_HEADER_WITHIN] for name in sheets}, wanted)
    if others := [repr(name) for name in sheets if name != sheet]:
        notes.append(f"only the sheet {sheet!r} is read, and not {some_of(others)}.")
    notes += header.notes(sheets[sheet], "row")
    for number, cells in enumerate(sheets[sheet], 1):
        if number > header.above + 1 and header.is_data(cells, place := f"row {number}"):
            yield Record(place, dict(zip(header.names, cells, strict=False)))
