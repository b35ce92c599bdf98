"""Keeps grades in step with an item's references."""

from askance.engine.grading.rules import case_of
from askance.store.file import Store
from askance.store.records import StoredItem


def put_item(store: Store, item: StoredItem) -> None:
    """Store an item. If it has changed, its answers are graded again."""
    if store.catalog.item(item.id) != item:
        store.catalog.put_item(item)
        for answer in store.answers.of_item(item.id):
            store.grades.file_under(answer.id, case_of(answer))
