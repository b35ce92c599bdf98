"""askance's public API. Names load on first use, so importing it costs nothing."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from askance.engine.datasets.dataset import Dataset, Item
    from askance.engine.datasets.loading import open_dataset
    from askance.engine.design.design import Design, read_design
    from askance.engine.errors import AskanceError
    from askance.engine.images.reading import ImageSource
    from askance.engine.models.custom import add_model
    from askance.engine.models.local.masker import Masker
    from askance.engine.study import Study
    from askance.store.records import Answer, Condition, Setup, StoredItem, Task, Verdict

_HOMES = {
    "Answer": "store.records",
    "AskanceError": "engine.errors",
    "Condition": "store.records",
    "Dataset": "engine.datasets.dataset",
    "Design": "engine.design.design",
    "ImageSource": "engine.images.reading",
    "Item": "engine.datasets.dataset",
    "Masker": "engine.models.local.masker",
    "Setup": "store.records",
    "StoredItem": "store.records",
    "Study": "engine.study",
    "Task": "store.records",
    "Verdict": "store.records",
    "add_model": "engine.models.custom",
    "open_dataset": "engine.datasets.loading",
    "read_design": "engine.design.design",
}
__all__ = [
    "Answer",
    "AskanceError",
    "Condition",
    "Dataset",
    "Design",
    "ImageSource",
    "Item",
    "Masker",
    "Setup",
    "StoredItem",
    "Study",
    "Task",
    "Verdict",
    "add_model",
    "open_dataset",
    "read_design",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return resolve_name(f"askance.{_HOMES[name]}:{name}")
