"""What data sets and models are called in tables and plots. No two models share a label."""

from collections import Counter
from collections.abc import Iterable, Mapping

from askance.engine.errors import AskanceError, unknown
from askance.engine.text import one_line
from askance.store.file import Store
from askance.store.names import Named

KINDS: dict[Named, str] = {"dataset": "data set", "model": "model"}
MAX_LENGTH = 80


def rename(store: Store, old: str, new: str) -> tuple[Named, str]:
    """Give a display name. Returns what was renamed, and the name that it keeps inside."""
    new = new.strip()
    if not new or len(new) > MAX_LENGTH or one_line(new) != new:
        raise AskanceError(f"A display name is one line of 1 to {MAX_LENGTH} characters.")
    kind, name = _find(store, old)
    for other, shown in store.names.all(kind).items():
        in_use = {each.casefold() for each in (other, shown or "", *_endings(other))}
        if other != name and new != name and new.casefold() in in_use:
            raise AskanceError(f"{new!r} already names the {KINDS[kind]} {other}. Choose another.")
    store.names.set_display_name(kind, name, new)
    return kind, name


def labels(names: Mapping[str, str | None]) -> dict[str, str]:
    """Display names. One that a later data set or model has as its own name gains its original."""
    return {
        name: f"{shown} ({name})" if shown in names else shown or name
        for name, shown in names.items()
    }


def model_labels(store: Store) -> dict[str, str]:
    return labels(store.names.all("model"))


def short_model_labels(names: Mapping[str, str | None]) -> dict[str, str]:
    """For narrow places: a display name, or as little of the name's end as tells it apart."""
    full = labels(names)
    endings = Counter(each for name, shown in names.items() for each in {*_endings(name), shown})
    return {
        name: full[name] if shown else next((e for e in _endings(name) if endings[e] == 1), name)
        for name, shown in names.items()
    }


def _endings(name: str) -> Iterable[str]:
    parts = name.split("/")
    return ("/".join(parts[first:]) for first in reversed(range(len(parts))) if parts[first])


def _find(store: Store, written: str) -> tuple[Named, str]:
    """By its name, display name or short label. `dataset:` or `model:` may come before it."""
    prefix, _, rest = written.partition(":")
    kinds = [kind for kind in KINDS if kind == prefix]
    wanted = rest if kinds else written
    known = {kind: store.names.all(kind) for kind in kinds or KINDS}
    found = [
        (kind, name)
        for kind, names in known.items()
        for name, shown in names.items()
        if wanted in (name, shown)
    ] or [("model", name) for name in known.get("model", ()) if wanted in _endings(name)]
    if len(found) > 1:
        choices = " or ".join(f"{kind}:{name}" for kind, name in found)
        raise AskanceError(f"{wanted!r} names more than one. Write {choices}.")
    if not found:
        shown = [label for names in known.values() for label in labels(names).values()]
        if not shown:
            raise AskanceError(f"{store.path} has no data set or model yet.")
        raise unknown("data set or model", wanted, shown)
    return found[0]
