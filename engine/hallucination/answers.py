"""Marks a study's stored answers."""

import json
from collections import defaultdict

from askance.engine.hallucination.marking import Marked, Marker, Section, mark_yes_no
from askance.engine.hallucination.marks import Ruling, Rulings
from askance.engine.hallucination.yes_no import read_yes_no
from askance.store.file import Store
from askance.store.records import Answer, GraderKind, Outcome, StoredItem, Verdict
from askance.store.search import Where

_OTHER = {"yes": "no", "no": "yes"}


class AnswerMarker:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._marker = Marker(store.catalog.vocabulary)

    def one(self, answer: Answer) -> Marked | None:
        reading = answer.reading
        reply = answer.text, reading.answer, reading.outcome, answer.verdict, answer.graded_by
        return self._mark(answer.item, *reply, self.rulings(answer))

    def all(self, items: dict[str, StoredItem], where: Where) -> dict[int, Marked]:
        """By answer id, for every matching answer that belongs to a benchmark."""
        if not any(item.labels for item in items.values()):
            return {}
        remarks = defaultdict[int, list[str]](list)
        for answer_id, text in self._store.grades.rulings():
            remarks[answer_id].append(text)
        names = ("id", "item_id", "text", "answer", "outcome", "verdict", "graded_by")
        marked = {}
        for answer_id, item_id, *reply in self._store.answers.columns(names, where):
            item = items.get(item_id)
            reply.append(standing(remarks.get(answer_id, [])))
            if item and (found := self._mark(item, *reply)):
                marked[answer_id] = found
        return marked

    def sections(self, item: StoredItem) -> tuple[Section, ...]:
        return self._marker.sections(item.labels) if item.labels else ()

    def rulings(self, answer: Answer) -> Rulings:
        return standing([text for _, text in self._store.grades.rulings(answer.id)])

    def _mark(
        self,
        item: StoredItem,
        text: str,
        answer: str,
        outcome: Outcome,
        verdict: Verdict | None,
        graded_by: GraderKind | None,
        rulings: Rulings,
    ) -> Marked | None:
        if not item.labels or outcome == "failed":
            return None
        if item.task == "caption":
            return self._marker.caption(item.labels, item.references, answer, outcome, rulings)
        label = item.references[0]
        # Some official scripts allow only ten tokens, so a reply that was cut off counts.
        said = read_yes_no(text) if outcome in ("answered", "truncated") else None
        # A grader has read what the rules could not.
        if verdict and graded_by != "rule":
            said = {"correct": label, "incorrect": _OTHER[label]}.get(verdict)
        return mark_yes_no(item.labels, label, text, said)


def ruling_text(start: int, ruling: Ruling | None) -> str:
    return json.dumps([start, ruling])


def standing(remarks: list[str]) -> Rulings:
    """The latest ruling on each mention. A null one withdraws those before it."""
    return {start: ruling for start, ruling in dict(map(json.loads, remarks)).items() if ruling}
