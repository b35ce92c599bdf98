"""One row for each answer, as CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from askance.engine.errors import unknown
from askance.engine.files import check_target, replacing
from askance.store.file import Store
from askance.store.search import Where

FORMATS = ("csv", "jsonl")
COLUMNS = (
    *("dataset", "item", "image", "question", "task", "reference"),
    *("corruption", "severity", "seed", "model", "prompt", "mask", "decoder"),
    *("text", "follow_up", "outcome", "answer", "confidence", "token_confidence", "agreement"),
    *("interval", "verdict", "graded_by", "grader", "note", "soft_accuracy"),
    *("labels", "rulings", "vocabulary"),
    *("masked_fraction", "uncertainty", "mask_seconds"),
    *("error", "model_version", "cost", "seconds", "created"),
    *("final_rule", "confidence_source", "image_size", "settings", "source", "item_id", "trial"),
    *("status", "origin", "votes", "display_name"),
)

# A spreadsheet runs a cell that starts like this. A leading quote is guarded too, so it reverses.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_JSON = json.JSONEncoder(ensure_ascii=False)


def export_rows(store: Store, where: Where) -> Iterator[dict[str, Any]]:
    written = {None}
    for row in store.answers.results(where):
        # A vocabulary is long, so only the first row that uses it carries it.
        key = row["labels"].get("vocabulary")
        vocabulary = None if key in written else store.catalog.vocabulary(key)
        row["vocabulary"] = vocabulary and asdict(vocabulary)
        written.add(key)
        row["interval"] = None if row["low"] is None else [row["low"], row["high"]]
        row["votes"] = bool(row["votes"])
        yield {name: row[name] for name in COLUMNS}


def format_of(target: Path | None) -> str:
    return "jsonl" if target and target.suffix.lower() == ".jsonl" else "csv"


def write_export(store: Store, target: Path, format: str | None, where: Where) -> int:
    check_target(target, store.path)
    format = format or format_of(target)
    # Without the byte-order mark Excel misreads UTF-8.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    with replacing(target) as path, path.open("w", encoding=encoding, newline="") as file:
        return write_rows(export_rows(store, where), file, format)


def write_rows(rows: Iterable[dict[str, Any]], file: TextIO, format: str) -> int:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    # Quoted, so that a reply's leading space survives being read back.
    table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    if format == "csv":
        csv.writer(file).writerow(COLUMNS)
    written = 0
    for row in rows:
        if format == "csv":
            table.writerow(map(_cell, row.values()))
        else:
            file.write(json.dumps(row) + "\n")
        written += 1
    return written


def unguarded(cell: str) -> str:
    """A cell as it was before the export kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return _JSON.encode(value) if isinstance(value, (list, dict)) else value
