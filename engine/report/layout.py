"""A report's tables as text cells, the same in the terminal, the app and a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from askance.engine.metrics.bootstrap import Estimate
from askance.engine.report.groups import CalibrationGroup, CountingGroup, Group
from askance.engine.report.report import Report
from askance.engine.text import one_line, percent

SOURCE_NAMES = {
    "stated": "stated confidence",
    "token": "token probability",
    "agreement": "agreement among samples",
}

Cell = Callable[[Any], str]


@dataclass(frozen=True, slots=True)
class Sheet:
    title: str
    subtitle: str
    """What every row has in common."""
    labels: int
    """How many leading columns name the group."""
    headers: list[str]
    rows: list[list[str]]
    notes: list[str]


def with_interval(estimate: Estimate) -> str:
    if estimate.interval is None:
        return percent(estimate.value)
    low, high = estimate.interval
    return f"{percent(estimate.value)} [{low * 100:.0f}, {high * 100:.0f}]"


def _accuracy(group: CalibrationGroup) -> str:
    if group.accuracy.value is None and group.accuracy_range:
        return "{:.0%} to {:.0%}".format(*group.accuracy_range)
    return with_interval(group.accuracy)


def _count(name: str) -> Cell:
    return lambda group: f"{getattr(group, name, None) or getattr(group.tally, name, 0):,}"


_ANSWERS: dict[str, Cell] = {"answers": _count("answers")}
_ENDINGS: dict[str, Cell] = {"refused": lambda group: percent(group.refusal_rate.value)} | {
    name: _count(name) for name in ("ungraded", "blocked", "truncated", "empty", "failed")
}
_CALIBRATION: dict[str, Cell] = {
    "accuracy": _accuracy,
    "confidence": lambda group: percent(group.confidence.value),
    "ECE": lambda group: with_interval(group.ece),
}
_COUNTING: dict[str, Cell] = {
    "intervals": _count("with_interval"),
    "coverage": lambda group: with_interval(group.coverage),
    "bare": _count("without_interval"),
    "exact": lambda group: percent(group.exact.value),
}


def calibration_sheet(groups: Sequence[CalibrationGroup], graded_only: bool) -> Sheet:
    notes = []
    if any(group.ungraded for group in groups):
        notes.append(
            "Partial figures, over graded answers only. Rules grade the easy ones first, "
            "so accuracy is too high."
            if graded_only
            else "While a group has ungraded answers its accuracy is a range, and it has no ECE."
        )
    if any(group.with_confidence < group.tally.attempted for group in groups):
        notes.append("Some answers have no readable confidence, and count in accuracy only.")
    keys = [
        group.key | {"confidence from": SOURCE_NAMES[group.confidence_source]} for group in groups
    ]
    return _sheet("Calibration", groups, _CALIBRATION, notes, keys)


def counting_sheet(groups: Sequence[CountingGroup]) -> Sheet:
    notes = ["Coverage is the share of 95% intervals that hold the true number."]
    figures = dict(_COUNTING)
    if any(group.unanswerable for group in groups):
        figures["no truth"] = lambda group: (
            f"{percent(group.unanswerable_declined.value)} of {group.unanswerable:,}"
        )
        notes.append("No truth: the share of unanswerable questions that the model refused.")
    return _sheet("Counting", groups, figures, notes)


def sheets(report: Report) -> list[Sheet]:
    found = [
        calibration_sheet(report.calibration, report.graded_only),
        counting_sheet(report.counting),
        _sheet("Captions", report.hallucination, {}, []),
    ]
    return [sheet for sheet in found if sheet.rows]


def pooling_note(report: Report) -> str | None:
    if not report.pooled:
        return None
    return f"These groups pool different values of: {', '.join(report.pooled)}."


def _sheet(
    title: str,
    groups: Sequence[Group],
    figures: dict[str, Cell],
    notes: list[str],
    keys: list[dict[str, Any]] | None = None,
) -> Sheet:
    keys = keys or [group.key for group in groups]
    values = {name: [one_line(str(key[name])) for key in keys] for name in (keys or [{}])[0]}
    varying = {name: cells for name, cells in values.items() if len(set(cells)) > 1}
    shared = [
        f"{name} {cells[0]}" for name, cells in values.items() if name not in varying and cells[0]
    ]
    columns = {
        name: [cell(group) for group in groups] for name, cell in (_ANSWERS | figures).items()
    }
    for name, cell in _ENDINGS.items():
        if set(cells := [cell(group) for group in groups]) != {"0"}:
            columns[name] = cells
    rows = [list(row) for row in zip(*varying.values(), *columns.values(), strict=True)]
    return Sheet(title, " · ".join(shared), len(varying), [*varying, *columns], rows, notes)
