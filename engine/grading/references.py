"""Keeps grades in step with an item's references."""

from dataclasses import replace

from askance.engine.grading.rereading import reread
from askance.engine.grading.rules import case_of
from askance.store.file import Store
from askance.store.records import Answer, StoredItem


def put_item(store: Store, item: StoredItem) -> None:
    """Store an item. If its truth has changed, its answers are graded again."""
    before = store.catalog.item(item.id)
    if before != item:
        store.catalog.put_item(item)
    if before and _truth(before) != _truth(item):
        for answer in store.answers.of_item(item.id):
            regrade(store, answer, keep_grades=before.references == item.references)


def regrade(store: Store, answer: Answer, *, keep_grades: bool) -> None:
    """It is read again too, since "Unknown" is no refusal where that is the reference."""
    case = case_of(reread(store, answer))
    if case and answer.case_key and keep_grades and answer.graded_by in ("person", "judge"):
        # An import or an upgrade may have given it a case of its own, to keep its grade.
        case = replace(case, key=answer.case_key)
    store.grades.file_under(answer.id, case)


def _truth(item: StoredItem) -> object:
    return item.references, item.votes, item.final_rule
