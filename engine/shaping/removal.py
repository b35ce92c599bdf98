"""Takes answers out of the figures and brings them back, without asking any model."""

from collections.abc import Sequence
from dataclasses import dataclass

from askance.engine.browsing.search import read_query, where_of
from askance.engine.errors import AskanceError
from askance.engine.shaping.names import model_labels
from askance.engine.text import counted
from askance.store.file import Store
from askance.store.search import Query, Term

_MOST_MODELS_NAMED = 5

Chosen = str | Sequence[int]
"""A query in the search language, or answers' ids."""


@dataclass(frozen=True, slots=True)
class Removal:
    """What a removal would touch. Nothing has changed yet."""

    ids: list[int]
    runs: list[int]
    """The runs that the query names. The answers leave only these."""
    forever: bool
    answers: int
    grades: int
    """People's and judges' grades on those answers."""
    models: dict[str, int]
    shared: int
    """Matching answers that stay, because another run has them too."""

    def describe(self) -> list[str]:
        lines = [f"{counted(self.answers, 'answer')}, with {counted(self.grades, 'grade')}."]
        if 0 < len(self.models) <= _MOST_MODELS_NAMED:
            lines.append(", ".join(f"{name}: {count:,}" for name, count in self.models.items()))
        if self.shared:
            lines.append(
                f"Not counted here: {counted(self.shared, 'answer')} that other runs keep."
            )
        return lines


def plan_removal(store: Store, chosen: Chosen, *, forever: bool) -> Removal:
    query = _query(chosen)
    if not query.terms:
        raise AskanceError("Say which answers, as in run:2 or model:NAME. is:any names them all.")
    where, removal = where_of(store, query), store.removal
    ids = store.search.ids(where) if forever else removal.matching(where, query.runs, removed=False)
    if not ids:
        already = " that is not removed already" if store.search.ids(where) else ""
        raise AskanceError(f"No answer{already} matches.")
    shared = removal.in_other_runs(ids, query.runs, forever=forever)
    leaving = [each for each in ids if each not in shared]
    labels = model_labels(store)
    models = {labels[name]: count for name, count in removal.models_of(leaving).items()}
    grades = removal.grades_on(leaving)
    return Removal(ids, query.runs, forever, len(leaving), grades, models, len(shared))


def remove(store: Store, removal: Removal) -> None:
    if removal.forever:
        if store.claims().any_run_is_alive():
            raise AskanceError("A run is using this study, so nothing was erased. Let it finish.")
        store.removal.erase(removal.ids, removal.runs)
    else:
        store.removal.remove(removal.ids, removal.runs)


def restore(store: Store, chosen: Chosen) -> int:
    """Returns how many answers had been removed."""
    query = _query(chosen)
    ids = store.removal.matching(where_of(store, query), query.runs, removed=True)
    return store.removal.restore(ids, query.runs)


def _query(chosen: Chosen) -> Query:
    return read_query(chosen) if isinstance(chosen, str) else Query((Term("id", (list(chosen),)),))
