"""The names of a study's data sets and models, and the display names that a user gave them."""

from typing import Literal

from askance.store.connection import Connection

Named = Literal["dataset", "model"]

_NAMES = {
    "dataset": "SELECT DISTINCT dataset FROM items",
    "model": "SELECT DISTINCT model FROM setups",
}


class Names:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def all(self, kind: Named) -> dict[str, str | None]:
        """Each name, with its display name if it has one."""
        sql = "SELECT name, display_name FROM display_names WHERE kind = ?"
        given = dict(self._connection.rows(sql, [kind]))
        return {name: given.get(name) for (name,) in self._connection.rows(_NAMES[kind])}

    def set_display_name(self, kind: Named, name: str, display_name: str) -> None:
        with self._connection.write() as db:
            db.execute("DELETE FROM display_names WHERE kind = ? AND name = ?", (kind, name))
            if display_name != name:
                sql = "INSERT OR IGNORE INTO display_names VALUES (?, ?, ?)"
                db.execute(sql, (kind, name, display_name))

    def location(self, dataset: str) -> str | None:
        """Where the data set was last read from, as seen from the study file."""
        sql = "SELECT location FROM datasets WHERE name = ?"
        location: str | None = self._connection.value(sql, [dataset])
        return location

    def set_location(self, dataset: str, location: str | None) -> None:
        with self._connection.write(durable=False) as db:
            db.execute(
                """INSERT INTO datasets (name, location) VALUES (?1, ?2)
                ON CONFLICT (name) DO UPDATE SET location = ?2""",
                (dataset, location),
            )
