"""Finds a table's header, and tells its rows from blank rows and from the header again."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from askance.engine.errors import AskanceError
from askance.engine.text import some_of

_LONGEST_NAME = 200


@lru_cache(maxsize=1024)
def column_name(written: str) -> str:
    return re.sub(r"[\s-]+", "_", written.replace("\ufeff", "").strip().lower())


class Header:
    def __init__(self, above: int, written: list[str], wanted: Collection[str]) -> None:
        self.above = above
        """The number of rows above it."""
        self.names: list[str] = []
        for number, name in enumerate(written, 1):
            if name in self.names and name in wanted:
                raise AskanceError(f"two columns are called {name!r}. Rename one.")
            is_new = name and name not in self.names
            self.names.append(name if is_new else f"{name or 'unnamed'}_{number}")
        self._written = written
        # A single letter is left out, since it may well be an answer or an option.
        self._named = {name for name in written if len(name) > 1}
        self._first = next(index for index, name in enumerate(written) if name in wanted)

    def notes(self, rows: Sequence[Sequence[str]], noun: str) -> list[str]:
        above = enumerate(rows[: self.above], 1)
        places = [f"{noun} {number}" for number, cells in above if _has_text(cells)]
        return [f"what stands above the header is not used: {some_of(places)}."] if places else []

    def is_data(self, cells: list[str], place: str) -> bool:
        """Tables that were joined end to end repeat their header."""
        if len(cells) > self._first and _name(cells[self._first]) in self._named:
            names = list(map(_name, cells))
            if all(name in ("", own) for name, own in zip(names, self._written, strict=False)):
                return sum(map(bool, names)) < min(2, len(self._named))
            if len(self._named.intersection(names)) > max(1, len(self._named) / 2):
                raise AskanceError(
                    f"{place} is a second header, with other columns. Give each table its own file."
                )
        return _has_text(cells)


def find_header(
    candidates: Mapping[str, Sequence[Sequence[str]]], wanted: Collection[str]
) -> tuple[str, Header]:
    """The first rows of each sheet, or as each separator parts them, give the candidates.

    Returns the one with the row that names the most wanted columns, and that row.
    """
    best: tuple[str, int, list[str]] | None = None
    best_rank = (0, 0)
    for key, rows in candidates.items():
        for above, cells in enumerate(rows):
            names = list(map(_name, cells))
            if (rank := (len(set(names).intersection(wanted)), -above)) > best_rank:
                best, best_rank = (key, above, names), rank
    if best is None:
        raise AskanceError(
            f"no header row names a column such as {', '.join(list(wanted)[:3])}. "
            "Add one, or say which column is which with --column ROLE=NAME."
        )
    return best[0], Header(best[1], best[2], wanted)


def _name(cell: str) -> str:
    return column_name(cell) if len(cell) < _LONGEST_NAME else ""


def _has_text(cells: Sequence[str]) -> bool:
    return any(cell.strip(" \t\r\n`") for cell in cells)
