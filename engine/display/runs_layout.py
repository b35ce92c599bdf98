"""The table of a study's runs."""

from collections.abc import Sequence
from datetime import datetime
from textwrap import wrap
from typing import Any

from askance.engine.display.sheet import Sheet
from askance.engine.shaping.runs import RunSummary
from askance.engine.text import one_line

_MOST_LISTED = 8
_WIDTH = 60
_USUAL: tuple[list[str], ...] = (["none"], ["greedy"], ["default"], ["unknown"], [])
_LISTED_APART = ("datasets", "models", "corruptions", "severities", "file")
_HOW_IT_RAN = ("limits", "providers", "max_cost", "price", "wait", "templates", "url_from_file")


def runs_sheet(runs: Sequence[RunSummary]) -> Sheet:
    """A run takes a line for each part of its design, so that the table stays narrow."""
    counts = [
        name
        for name in ("answers", "failed", "removed", "superseded")
        if name == "answers" or any(getattr(each.totals, name) for each in runs)
    ]
    rows = []
    for each in runs:
        started = datetime.fromisoformat(each.run.created).astimezone()
        first, *rest = (part for line in _design_lines(each) for part in _wrapped(line))
        totals = [f"{getattr(each.totals, name):,}" for name in counts]
        rows.append([str(each.run.id), f"{started:%Y-%m-%d %H:%M}", first, *totals])
        rows += [["", "", line, *[""] * len(counts)] for line in rest]
    notes = ["An answer that several runs share counts once. `--json` has each whole design."]
    return Sheet("Runs", "", 3, ["run", "started", "design", *counts], rows, notes)


def _wrapped(line: str) -> list[str]:
    return wrap(one_line(line), _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _design_lines(summary: RunSummary) -> list[str]:
    design = summary.run.design
    origin = {"import": f"imported from {design.get('file')}", "upgrade": "from an older askance"}
    chosen = [
        f"{name} {_written(value)}"
        for dataset in design.get("datasets", [])
        if isinstance(dataset, dict)
        for name, value in dataset.items()
        if name in ("question", "task", "limit", "ids", "final_rule", "benchmark")
    ]
    severities = design.get("severities", [])
    conditions = "clean"
    if any(severities):
        levels = ",".join(map(str, sorted(severities)))
        conditions = f"{_written(design['corruptions'])} at {levels}"
    lines = [
        " · ".join([_written(summary.datasets), *chosen]),
        _written(summary.models),
        conditions,
        " · ".join(other_settings(design)),
        origin.get(summary.run.kind, ""),
    ]
    return [line for line in lines if line]


def other_settings(design: dict[str, Any]) -> list[str]:
    """Whatever in a design's fields can change a reply, beyond what is asked of whom."""
    options = [
        (name, value)
        for model in design.get("models", [])
        if isinstance(model, dict)
        for name, value in model.items()
        if name != "name"
    ]
    settings = [
        f"{name} {_written(value)}"
        for name, value in [*design.items(), *options]
        if name not in _LISTED_APART + _HOW_IT_RAN and value not in (None, *_USUAL)
    ]
    return list(dict.fromkeys(settings))


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_written(inner)}" for name, inner in value.items())
    if not isinstance(value, list):
        return str(value)
    more = f" and {len(value) - _MOST_LISTED:,} more" if len(value) > _MOST_LISTED else ""
    return ", ".join(map(_written, value[:_MOST_LISTED])) + more
