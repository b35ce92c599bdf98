"""What answers refer to: images, items, model setups and uncertainty maps."""

import json
from collections.abc import Collection
from functools import cache, lru_cache
from typing import Any

from askance.store.connection import Connection
from askance.store.records import Condition, Rendition, Setup, StoredItem, Vocabulary

_ITEM = """id, dataset, name, image, source, question, task, reference, final_rule, labels,
    origin, votes"""


class Catalog:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.setup = cache(self._setup)  # A stored setup never changes.

    def image(self, source: str, size: int) -> bytes | None:
        png: bytes | None = self._connection.value(
            "SELECT png FROM images WHERE source = ? AND size = ?", (source, size)
        )
        return png

    def has_image(self, source: str, size: int) -> bool:
        sql = "SELECT 1 FROM images WHERE source = ? AND size = ?"
        return bool(self._connection.value(sql, (source, size)))

    def add_image(self, source: str, size: int, png: bytes) -> None:
        with self._connection.write(durable=False) as db:
            db.execute("INSERT OR IGNORE INTO images VALUES (?, ?, ?)", (source, size, png))

    def rendition(self, source: str, size: int, condition: Condition) -> Rendition | None:
        rows = self._connection.rows(
            """SELECT pixels, libraries FROM renditions
            WHERE corruption = ? AND severity = ? AND seed = ? AND source = ? AND size = ?""",
            (*_columns(condition), source, size),
        )
        return Rendition(*rows[0]) if rows else None

    def keep_rendition(
        self, source: str, size: int, condition: Condition, rendition: Rendition
    ) -> Rendition:
        """Record the rendition unless one is there, and return the one that is kept."""
        with self._connection.write(durable=False) as db:
            db.execute(
                "INSERT OR IGNORE INTO renditions VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*_columns(condition), source, size, rendition.pixels, rendition.libraries),
            )
            return self.rendition(source, size, condition) or rendition

    def rendered_elsewhere(self, condition: Condition, libraries: str) -> list[tuple[str, int]]:
        """One image for each other set of library versions that has rendered the condition."""
        rows = self._connection.rows(
            """SELECT source, size FROM renditions
            WHERE corruption = ? AND severity = ? AND seed = ? AND libraries != ?
            GROUP BY libraries""",
            (*_columns(condition), libraries),
        )
        return [(source, size) for source, size in rows]

    def rendering_libraries(self) -> list[str]:
        return [
            row[0] for row in self._connection.rows("SELECT DISTINCT libraries FROM renditions")
        ]

    def item(self, item_id: str) -> StoredItem | None:
        rows = self._connection.rows(f"SELECT {_ITEM} FROM items WHERE id = ?", (item_id,))
        return _recent_item(rows[0]) if rows else None

    def items(self) -> dict[str, StoredItem]:
        return {
            row["id"]: _item(row) for row in self._connection.scan(f"SELECT {_ITEM} FROM items")
        }

    def dataset_items(self, dataset: str) -> list[StoredItem]:
        sql = f"SELECT {_ITEM} FROM items WHERE dataset = ? ORDER BY rowid"
        return [_item(row) for row in self._connection.rows(sql, [dataset])]

    def superseded_ids(self, dataset: str) -> set[str]:
        sql = "SELECT id FROM items WHERE dataset = ? AND superseded"
        return {key for (key,) in self._connection.rows(sql, [dataset])}

    def once_superseded_ids(self) -> set[str]:
        return {key for (key,) in self._connection.rows("SELECT item_id FROM item_changes")}

    def questions_about(self, sources: Collection[str]) -> list[Any]:
        """The id, data set, source, question and task of each item about these images."""
        return self._connection.rows(
            """SELECT id, dataset, source, question, task FROM items
            WHERE source IN (SELECT value FROM json_each(?)) ORDER BY rowid""",
            [json.dumps(list(sources))],
        )

    def ordered_item_ids(self) -> list[str]:
        return [row[0] for row in self._connection.scan("SELECT id FROM items ORDER BY rowid")]

    def put_item(self, item: StoredItem) -> None:
        with self._connection.write(durable=False) as db:
            db.execute(
                f"""INSERT INTO items ({_ITEM}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE
                SET name = excluded.name, image = excluded.image, reference = excluded.reference,
                    final_rule = excluded.final_rule, labels = excluded.labels,
                    origin = excluded.origin, votes = excluded.votes""",
                (
                    *(item.id, item.dataset, item.name, item.image, item.source, item.question),
                    *(item.task, json.dumps(item.references), item.final_rule),
                    *(json.dumps(item.labels), item.origin, item.votes),
                ),
            )

    def _setup(self, setup_id: str) -> Setup:
        return _setup(self._connection.rows("SELECT * FROM setups WHERE id = ?", (setup_id,))[0])

    def setups(self) -> dict[str, Setup]:
        return {row["id"]: _setup(row) for row in self._connection.rows("SELECT * FROM setups")}

    def add_setup(self, setup: Setup) -> None:
        with self._connection.write(durable=False) as db:
            db.execute(
                "INSERT OR IGNORE INTO setups VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(setup.id, setup.model, setup.prompt, setup.mask, setup.decoder),
                    *(setup.confidence_source, setup.image_size, json.dumps(setup.settings)),
                ),
            )

    def vocabulary(self, key: str) -> Vocabulary | None:
        rows = self._connection.rows("SELECT name, words FROM vocabularies WHERE id = ?", (key,))
        return Vocabulary(key, rows[0][0], json.loads(rows[0][1])) if rows else None

    def add_vocabulary(self, vocabulary: Vocabulary) -> None:
        values = vocabulary.id, vocabulary.name, json.dumps(vocabulary.words)
        with self._connection.write(durable=False) as db:
            db.execute("INSERT OR IGNORE INTO vocabularies VALUES (?, ?, ?)", values)

    def map(self, key: str) -> bytes | None:
        arrays: bytes | None = self._connection.value(
            "SELECT arrays FROM maps WHERE key = ?", (key,)
        )
        return arrays

    def add_map(self, key: str, arrays: bytes) -> None:
        with self._connection.write() as db:
            db.execute("INSERT OR IGNORE INTO maps VALUES (?, ?)", (key, arrays))


def _columns(condition: Condition) -> tuple[str, int, int]:
    return condition.corruption, condition.severity, condition.seed


@lru_cache(maxsize=4096)  # Many items have the same.
def _references(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))


def _item(row: Any) -> StoredItem:
    key, dataset, name, image, source, question, task, reference, rule, labels, origin, votes = row
    truth = _references(reference), rule, {} if labels == "{}" else json.loads(labels)
    return StoredItem(
        key, dataset, name, image, source, question, task, *truth, origin, bool(votes)
    )


# By the row's contents, so a change is seen. An item's answers are mostly read together.
_recent_item = lru_cache(maxsize=256)(_item)


def _setup(row: Any) -> Setup:
    return Setup(**{**row, "settings": json.loads(row["settings"])})
