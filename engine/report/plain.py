"""Figures as JSON values."""

from dataclasses import fields, is_dataclass
from typing import Any

from askance.engine.metrics.bootstrap import Difference, Estimate

_FLATTENED = ("key", "tally", "sharing", "line", "view", "section", "scores", "figures")


def plain(value: Any) -> Any:
    """A group's key and counts stand beside its figures, and each figure has its `_ci`."""
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, dict):
        return value
    flat: dict[str, Any] = {}
    for name, inner in value.items():
        if isinstance(inner, Estimate):
            flat |= {name: inner.value, f"{name}_ci": plain(inner.interval)}
            if isinstance(inner, Difference):
                flat |= {f"{name}_p": inner.p, f"{name}_significant": inner.significant}
        elif name in _FLATTENED:
            flat |= plain(inner) or {}
        else:
            flat[name] = plain(inner)
    return flat
