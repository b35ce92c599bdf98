"""Marks the differences in a table that stand after allowing for how many there are."""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from askance.engine.metrics.bootstrap import Difference
from askance.engine.metrics.multiplicity import holm

Row = TypeVar("Row")


def with_significance(rows: Sequence[Row]) -> list[Row]:
    """The rows, with each `Difference` in them marked. All of those are one family of tests."""
    p_values: list[float] = []

    def collect(difference: Difference, p: float) -> Difference:
        p_values.append(p)
        return difference

    for row in rows:
        _changed(row, collect)
    rejected = iter(holm(p_values))
    return [
        _changed(row, lambda each, _: replace(each, significant=next(rejected))) for row in rows
    ]


def _changed(value: Any, change: Callable[[Difference, float], Difference]) -> Any:
    if isinstance(value, Difference):
        return value if value.p is None else change(value, value.p)
    if isinstance(value, dict):
        return {name: _changed(inner, change) for name, inner in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        inner = {
            field.name: _changed(getattr(value, field.name), change) for field in fields(value)
        }
        return replace(value, **inner)
    return value
