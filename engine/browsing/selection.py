"""The answers that a report or an export rests on, and those that it leaves out."""

from collections.abc import Iterator
from dataclasses import dataclass

from askance.engine.browsing.search import read_query, where_of
from askance.engine.text import counted
from askance.store.file import Store
from askance.store.records import Status
from askance.store.search import Where

_REASONS: dict[Status, str] = {
    "explored": "asked while exploring",
    "removed": "removed",
    "superseded": "to items that have left their data set",
}


@dataclass(frozen=True, slots=True)
class Selection:
    text: str
    where: Where
    depends_on_replies: bool
    included: dict[Status, int]
    left_out: dict[Status, int]
    """Answers that match the text, and that are not selected because of their status."""

    @classmethod
    def of(cls, store: Store, text: str) -> "Selection":
        """By default the answers of the study's runs, or while it has none, the explored ones."""
        query = read_query(text)
        matching = store.search.statuses(where_of(store, query))
        usual: Status = "counted" if store.runs.any() else "explored"
        where = store.search.where(query.among(usual))
        included = {s: n for s, n in matching.items() if query.names_status or s == usual}
        left_out = {status: n for status, n in matching.items() if status not in included}
        if query.runs and not query.names_status:
            # What was removed from this run alone still has its status from another.
            included = store.search.statuses(where)
            if removed := matching.get(usual, 0) - included.get(usual, 0):
                left_out["removed"] = left_out.get("removed", 0) + removed
        return cls(text.strip(), where, query.depends_on_replies, included, left_out)

    def remarks(self) -> Iterator[str]:
        if self.text:
            yield f"Only the answers that match: {self.text}"
        for status, reason in _REASONS.items():
            if count := self.included.get(status):
                yield f"This includes {counted(count, 'answer')} {reason} (is:{status})."
            if count := self.left_out.get(status):
                yield f"Left out: {counted(count, 'answer')} {reason} (is:{status})."
