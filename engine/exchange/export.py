"""One row for each answer, as CSV, TSV, JSON or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from askance.engine import records_file
from askance.engine.errors import AskanceError, unknown
from askance.engine.files import check_target, replacing
from askance.engine.records_file import SHEET_SUFFIXES
from askance.store.file import Store
from askance.store.search import Where

FORMATS = ("csv", "jsonl", "tsv", "json")
_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl"}
_OTHER_FORMATS = (
    *SHEET_SUFFIXES,
    *(".parquet", ".feather", ".arrow", ".db", ".sqlite", ".pkl", ".h5", ".rds", ".sav", ".dta"),
    *(".html", ".xml", ".yaml", ".toml", ".md", ".tex", ".pdf", ".gz", ".zip", ".bz2", ".xz"),
)
COLUMNS = (
    *("dataset", "item", "image", "question", "task", "reference"),
    *("corruption", "severity", "seed", "model", "prompt", "mask", "decoder"),
    *("text", "follow_up", "outcome", "answer", "confidence", "token_confidence", "agreement"),
    *("interval", "verdict", "graded_by", "grader", "note", "soft_accuracy"),
    *("labels", "rulings", "vocabulary"),
    *("masked_fraction", "uncertainty", "mask_seconds"),
    *("error", "model_version", "cost", "seconds", "created"),
    *("final_rule", "confidence_source", "image_size", "settings", "source", "item_id", "trial"),
    *("status", "origin", "votes", "display_name", "stored_dataset"),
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


def write_export(store: Store, target: Path, format: str | None, where: Where) -> int:
    check_target(target, store.path)
    format = _format_for(target, format)
    # Without the byte-order mark Excel misreads UTF-8.
    encoding = "utf-8-sig" if format in ("csv", "tsv") else "utf-8"
    with replacing(target) as path:
        with path.open("w", encoding=encoding, newline="") as file:
            written = write_rows(export_rows(store, where), file, format)
        if target.suffix.lower() == ".json" and not records_file.fits_json(path, written):
            raise AskanceError(f"{target} would be too large to import. End its name in .jsonl.")
    return written


def write_rows(rows: Iterable[dict[str, Any]], file: TextIO, format: str) -> int:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    written = 0
    if format == "json":
        file.write("[")
        for written, row in enumerate(rows, 1):
            file.write(("\n" if written == 1 else ",\n") + json.dumps(row))
        file.write("\n]\n")
    elif format == "jsonl":
        for row in rows:
            file.write(json.dumps(row) + "\n")
            written += 1
    else:
        separator = "\t" if format == "tsv" else ","
        csv.writer(file, delimiter=separator).writerow(COLUMNS)
        # Quoted, so that a reply's leading space survives being read back.
        table = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        for row in rows:
            table.writerow(map(_cell, row.values()))
            written += 1
    return written


def _format_for(target: Path, asked: str | None) -> str:
    """A file must hold what its name promises."""
    suffix = target.suffix.lower()
    named = _BY_SUFFIX.get(suffix)
    if suffix in _OTHER_FORMATS or not (asked or named or suffix in ("", ".txt")):
        endings = ", ".join(f".{name}" for name in FORMATS)
        raise AskanceError(f"askance cannot export to {suffix}. End the name in one of {endings}.")
    # JSON Lines are often named .json, and are read as such.
    if asked in FORMATS and named and asked != named and (asked, named) != ("jsonl", "json"):
        raise AskanceError(f"{target} would hold {asked}. End it in .{asked}, or drop --format.")
    return asked or named or "csv"


def unguarded(cell: str) -> str:
    """A cell as it was before the export kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return _JSON.encode(value) if isinstance(value, (list, dict)) else value
