"""Finds the same question about the same image in another data set, so it is bought once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from askance.store.catalog import Catalog
from askance.store.records import StoredItem


@dataclass(frozen=True, slots=True)
class Twins:
    """The items whose answers serve another item too."""

    ids: list[str]
    asked_first: bool
    """Whether one of them comes earlier in this plan, which then asks on behalf of both."""


def find_twins(catalog: Catalog, items: Sequence[StoredItem]) -> dict[str, Twins]:
    """By item id, for the items that have any.

    A row that one data set repeats is asked again on purpose. So the nth repeat in one set is
    matched with the nth in another.
    """
    planned = [(item.id, item.dataset, item.source, item.question, item.task) for item in items]
    stored = catalog.questions_about({item.source for item in items})
    places = {item.id: place for place, item in enumerate(items)}
    twins = {}
    for by_dataset in _by_question([*stored, *planned]):
        for ids in by_dataset:
            for repeat, item_id in enumerate(ids):
                others = [own[repeat] for own in by_dataset if own is not ids and repeat < len(own)]
                if others and item_id in places:
                    first = min(places.get(other, len(items)) for other in others)
                    twins[item_id] = Twins(others, first < places[item_id])
    return twins


def _by_question(rows: Iterable[Sequence[str]]) -> Iterable[list[list[str]]]:
    """For each question that several data sets share, each set's item ids."""
    found = defaultdict[tuple[str, ...], dict[str, dict[str, None]]](dict)
    for item_id, dataset, *question in rows:
        found[tuple(question)].setdefault(dataset, {})[item_id] = None
    return ([list(ids) for ids in sets.values()] for sets in found.values() if len(sets) > 1)
