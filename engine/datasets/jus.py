"""The Japanese Uncertain Scenes set (Groot and Valdenegro-Toro, 2024), from its labels.json."""

from pathlib import Path
from typing import Any

from askance.engine.datasets.columns import clean_text, file_image, references_of
from askance.engine.datasets.dataset import Item
from askance.engine.records_file import json_records, naming


def is_jus(document: Any) -> bool:
    rows = document.get("images") if isinstance(document, dict) else None
    return bool(rows) and isinstance(rows, list) and "text_answer" in str(rows[0])


def jus_items(document: Any, folder: Path) -> list[Item]:
    items = []
    for record in json_records(document["images"]):
        with naming(record.place):
            image = file_image(record.text("filename"), folder)
        number, counting = (
            record.fields.get("numeric_answer"),
            record.fields.get("counting") is True,
        )
        # 0 is a real count. Null and false both say that there is none.
        truth = [number] if counting and not isinstance(number, bool) else []
        references = references_of([*truth, record.text("text_answer")])
        question = clean_text(record.text("prompt"))
        items.append(Item(image, question, "count" if counting else "open", references))
    return items
