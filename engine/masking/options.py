"""What a user may say about masking."""

from itertools import product
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from askance.engine.design.options import LayersField, Options, Seed, listed

MAX_SWEEP = 1000

Site = Literal["attention", "projection", "mlp", "input", "output"]
Estimator = Literal["probe", "pgd", "dropout"]
_Count = Annotated[int, Field(ge=1, le=100_000)]
_Lowered = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class MaskOptions(Options):
    """None leaves a setting to the estimator or the model's preset."""

    steps: _Count | None = None
    draws: _Count | None = None
    passes: _Count | None = None
    """These outrank `steps` for the probe and for dropout, so that PGD can have its own."""
    budget: Annotated[float, Field(gt=0, le=255)] = 3.0
    dropout: Annotated[float, Field(gt=0, lt=1)] = 0.5
    source_layers: LayersField | None = None
    masking_layers: LayersField | None = None
    threshold: float | None = None
    site: Annotated[Site, _Lowered] = "attention"
    keep: Annotated[float, Field(ge=0, le=1)] = 0.0
    class_token: bool = False
    matched_to: Annotated[Estimator, _Lowered] | None = None
    seed: Seed = 0


def swept(tables: Any) -> list[Any]:
    """One table for each combination, where a setting is a list or comma-separated text."""
    found: list[Any] = []
    for table in listed(tables):
        if not isinstance(table, dict):
            found.append(table)
            continue
        for values in product(*(_values(name, value) for name, value in table.items())):
            found.append(dict(zip(table, values, strict=True)))
            if len(found) > MAX_SWEEP:
                raise ValueError(f"that is over {MAX_SWEEP:,} combinations of settings")
    return found


def _values(name: str, value: Any) -> list[Any]:
    values = listed(value)
    is_range = name.endswith("_layers") and [*map(type, values)] == [int, int]
    return [value] if is_range else values
