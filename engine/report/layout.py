"""A report's tables as text cells, the same in the terminal, the app and a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from askance.engine.metrics.bootstrap import Estimate
from askance.engine.report.comparisons import Comparison
from askance.engine.report.graders import GraderAgreement
from askance.engine.report.grouping import Key
from askance.engine.report.groups import CalibrationGroup, CountingGroup, Group
from askance.engine.report.report import Report
from askance.engine.report.trends import Trend
from askance.engine.text import one_line, percent

SOURCE_NAMES = {
    "stated": "stated confidence",
    "token": "token probability",
    "agreement": "agreement among samples",
}
_MISSING = percent(None)

Cells = dict[str, Callable[[Any], str]]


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


def shown(estimate: Estimate, form: str = ".0f", scale: float = 100, unit: str = "%") -> str:
    if estimate.value is None:
        return _MISSING
    sign, digits = ("+", form[1:]) if form.startswith("+") else ("", form)
    value = f"{estimate.value * scale:{sign}z{digits}}"
    if estimate.interval is None:
        return value + unit
    low, high = (f"{end * scale:z{digits}}" for end in estimate.interval)
    return f"{value}{unit} [{low}, {high}]"


def _decimal(estimate: Estimate, form: str = ".2f") -> str:
    return shown(estimate, form, 1, "")


def _points(estimate: Estimate) -> str:
    return shown(estimate, "+.1f", 100, "")


def _accuracy(group: CalibrationGroup) -> str:
    if group.accuracy.value is None and group.accuracy_range:
        return "{:.0%} to {:.0%}".format(*group.accuracy_range)
    return shown(group.accuracy)


def _count(name: str) -> Callable[[Any], str]:
    return lambda row: f"{getattr(row, name, None) or getattr(getattr(row, 'tally', 0), name, 0):,}"


_ANSWERS: Cells = {"answers": _count("answers")}
_REFUSED: Cells = {"refused": lambda group: percent(group.refusal_rate.value)}
_APART: Cells = {
    name: _count(name) for name in ("ungraded", "blocked", "truncated", "empty", "failed")
}
_CALIBRATION: Cells = {
    "accuracy": _accuracy,
    "confidence": lambda group: percent(group.confidence.value),
    "ECE": lambda group: shown(group.ece),
}
_FURTHER: Cells = {
    "Brier": lambda group: _decimal(group.brier),
    "AUROC": lambda group: _decimal(group.auroc),
    "AURC": lambda group: percent(group.aurc),
    "ECE floor": lambda group: percent(group.ece_floor),
    "recalibrated": lambda group: shown(group.recalibrated_ece),
    "removed": lambda group: percent(group.ece_removed),
    "VQA soft": lambda group: shown(group.soft_accuracy, ".1f"),
}
_COUNTING: Cells = {
    "intervals": _count("with_interval"),
    "coverage": lambda group: shown(group.coverage),
    "width": lambda group: _decimal(Estimate(group.width.value), ",.0f"),
    "Winkler": lambda group: _decimal(Estimate(group.winkler.value), ",.0f"),
}
_BARE: Cells = {
    "bare": _count("without_interval"),
    "exact": lambda group: percent(group.exact.value),
    "no truth": lambda group: (
        f"{percent(group.unanswerable_declined.value)} of {group.unanswerable:,}"
        if group.unanswerable
        else _MISSING
    ),
}
_TREND: Cells = {
    "points a step": lambda trend: _points(trend.line.slope),
    "at 0": lambda trend: percent(trend.line.intercept),
    "R²": lambda trend: _decimal(Estimate(trend.line.r_squared)),
}
_COMPARISON: Cells = {
    "accuracy": lambda pair: _points(pair.accuracy),
    "confidence": lambda pair: _points(pair.confidence),
    "ECE": lambda pair: _points(pair.ece),
    "Brier": lambda pair: _decimal(pair.brier, "+.2f"),
    "AUROC": lambda pair: _decimal(pair.auroc, "+.2f"),
}
_AGREEMENT: Cells = {
    "cases": _count("cases"),
    "agreed": lambda pair: shown(pair.agreed),
    "kappa": lambda pair: _decimal(pair.kappa),
}


def sheets(report: Report) -> list[Sheet]:
    groups = report.calibration
    found = [
        calibration_sheet(groups, report.view.graded_only),
        _sheet("Beyond ECE", groups, _source_keys(groups), {}, _FURTHER),
        counting_sheet(report.counting),
        _sheet(
            "Captions",
            report.hallucination,
            _source_keys(report.hallucination),
            _ANSWERS | _REFUSED,
            _APART,
        ),
        _trend_sheet(report.trends),
        _comparison_sheet(report.comparisons),
        _agreement_sheet(report.agreement),
    ]
    return [sheet for sheet in found if sheet.rows and len(sheet.headers) > sheet.labels]


def calibration_sheet(groups: Sequence[CalibrationGroup], graded_only: bool) -> Sheet:
    notes = []
    if any(group.ungraded for group in groups):
        notes.append(
            "Graded answers only. Rules grade the easy ones first, so accuracy is too high."
            if graded_only
            else "While a group has ungraded answers its accuracy is a range, and it has no ECE."
        )
    if any(group.exact_matching for group in groups):
        notes.append("Exact matching: text that matches no reference counts as wrong.")
    if any(group.with_confidence < group.tally.attempted for group in groups):
        notes.append("Some answers have no readable confidence, and count in accuracy only.")
    figures = _ANSWERS | _CALIBRATION | _REFUSED
    return _sheet("Calibration", groups, _source_keys(groups), figures, _APART, notes)


def counting_sheet(groups: Sequence[CountingGroup], *, brief: bool = False) -> Sheet:
    notes = ["Coverage is the share of 95% intervals that hold the true number."]
    if not brief:
        notes.append(
            "Bare: gave no interval. No truth: unanswerable questions, and the share refused."
        )
    optional = _APART if brief else _BARE | _APART
    return _sheet(
        "Counting", groups, _source_keys(groups), _ANSWERS | _COUNTING | _REFUSED, optional, notes
    )


def remarks(report: Report) -> list[str]:
    """What a reader must know that belongs to no table."""
    found = []
    if report.pooled:
        found.append(f"These groups pool different values of: {', '.join(report.pooled)}.")
    if report.view.compare and not report.comparisons:
        found.append(
            f"No two sets of answers to the same items differ in {report.view.compare} alone."
        )
    return found


def describe_keys(keys: Sequence[Key]) -> tuple[str, dict[str, list[str]]]:
    """What the keys share, as a line, and the values of the fields in which they differ."""
    names = dict.fromkeys(name for key in keys for name in key)
    values = {name: [one_line(str(key.get(name, ""))) for key in keys] for name in names}
    varying = {name: cells for name, cells in values.items() if len(set(cells)) > 1}
    shared = [
        f"{name} {cells[0]}" for name, cells in values.items() if name not in varying and cells[0]
    ]
    return " · ".join(shared), varying


def _source_keys(groups: Sequence[Group | Trend]) -> list[Key]:
    sources = [getattr(group, "confidence_source", None) for group in groups]
    return [
        group.key | ({"confidence from": SOURCE_NAMES[source]} if source else {})
        for group, source in zip(groups, sources, strict=True)
    ]


def _trend_sheet(trends: Sequence[Trend]) -> Sheet:
    names = {"ece": "ECE", "coverage": "coverage"}
    keys = [
        {"figure": names[t.figure]} | key
        for t, key in zip(trends, _source_keys(trends), strict=True)
    ]
    return _sheet("Trends with severity", trends, keys, _TREND, {})


def _comparison_sheet(pairs: Sequence[Comparison]) -> Sheet:
    def key(pair: Comparison) -> Key:
        sides = {
            name.replace("_", " "): value
            if value == pair.second[name]
            else f"{value} → {pair.second[name]}"
            for name, value in pair.first.items()
        }
        return sides | pair.key

    notes = [
        "The second minus the first, on trials that both attempted. Percentages are in points."
    ]
    figures = {"pairs": _count("pairs")} | _COMPARISON
    return _sheet("Paired differences", pairs, [*map(key, pairs)], figures, _APART, notes)


def _agreement_sheet(pairs: Sequence[GraderAgreement]) -> Sheet:
    keys = [
        {
            "between": " and ".join(
                f"{each.name} ({each.kind})" for each in (pair.first, pair.second)
            )
        }
        for pair in pairs
    ]
    return _sheet("Agreement of graders", pairs, keys, _AGREEMENT, {})


def _sheet(
    title: str,
    subjects: Sequence[object],
    keys: Sequence[Key],
    always: Cells,
    optional: Cells,
    notes: Sequence[str] = (),
) -> Sheet:
    """An optional column is left out if it holds nothing but zeros and gaps."""
    subtitle, varying = describe_keys(keys)
    columns = {
        name: [cell(each) for each in subjects] for name, cell in (always | optional).items()
    }
    columns = {
        n: cells for n, cells in columns.items() if n in always or set(cells) - {"0", _MISSING}
    }
    rows = [list(row) for row in zip(*varying.values(), *columns.values(), strict=True)]
    return Sheet(title, subtitle, len(varying), [*varying, *columns], rows, list(notes))
