"""A report's tables."""

from collections.abc import Sequence

from askance.engine.display.hallucination_layout import comparison_sheets, hallucination_sheets
from askance.engine.display.masking_table import masking_sheets
from askance.engine.display.notes import judge_notes, sharing_notes
from askance.engine.display.sheet import (
    MARKS_NOTE,
    MISSING,
    Cells,
    Sheet,
    count_of,
    make_sheet,
    shown,
    sides_key,
)
from askance.engine.display.uncertainty_layout import uncertainty_sheets
from askance.engine.metrics.bootstrap import Estimate
from askance.engine.report.comparisons import Comparison
from askance.engine.report.graders import GraderAgreement
from askance.engine.report.grouping import Key
from askance.engine.report.groups import CalibrationGroup, CountingGroup, Group
from askance.engine.report.report import Report, View
from askance.engine.report.trends import Trend
from askance.engine.text import counted, percent
from askance.store.records import Interval

SOURCE_NAMES = {
    "stated": "stated confidence",
    "token": "token probability",
    "agreement": "agreement among samples",
}
_UNEVEN = {
    "corruption": "These rows pool different corruptions, so they do not compare. Add corruption "
    "to --by, or narrow them with --where.",
    "severity": "These rows pool different severities, so they do not compare. Add severity to "
    "--by, or narrow them with --where.",
    "item": "Some rows about one data set rest on different items. --compare pairs shared ones.",
}


def _decimal(estimate: Estimate, form: str = ".2f") -> str:
    return shown(estimate, form, 1, "")


def _points(estimate: Estimate) -> str:
    return shown(estimate, "+.1f", 100, "")


def _rate(estimate: Estimate, bounds: Interval | None) -> str:
    if estimate.value is None and bounds:
        return "{:.0%} to {:.0%}".format(*bounds)
    return shown(estimate)


_ANSWERS: Cells = {"answers": count_of("answers")}
_REFUSED: Cells = {"refused": lambda group: percent(group.refusal_rate.value)}
_APART: Cells = {
    name: count_of(name) for name in ("ungraded", "blocked", "truncated", "empty", "failed")
} | {"left out": lambda group: f"{group.sharing.left_out:,}"}
_CALIBRATION: Cells = {
    "accuracy": lambda group: _rate(group.accuracy, group.accuracy_range),
    "confidence": lambda group: percent(group.confidence.value),
    "ECE": lambda group: shown(group.ece),
}
_FURTHER: Cells = {
    "overconfidence": lambda group: shown(group.overconfidence, "+.0f", 100, ""),
    "Brier": lambda group: _decimal(group.brier),
    "AUROC": lambda group: _decimal(group.auroc),
    "AURC": lambda group: percent(group.aurc),
    "ECE floor": lambda group: percent(group.ece_floor),
    "recalibrated": lambda group: shown(group.recalibrated_ece),
    "removed": lambda group: percent(group.ece_removed),
    "VQA soft": lambda group: shown(group.soft_accuracy, ".1f"),
}
_REMOVED = ["Removed: ECE's share that recalibration takes away. With few images it may add to it."]
_COUNTING: Cells = {
    "intervals": count_of("with_interval"),
    "coverage": lambda group: _rate(group.coverage, group.coverage_range),
    "width": lambda group: _decimal(Estimate(group.width.value), ",.0f"),
    "Winkler": lambda group: _decimal(Estimate(group.winkler.value), ",.0f"),
}
_BARE: Cells = {
    "bare": count_of("without_interval"),
    "exact": lambda group: percent(group.exact.value),
    "no truth": lambda group: (
        f"{percent(group.unanswerable_declined.value)} of {group.unanswerable:,}"
        if group.unanswerable
        else MISSING
    ),
}
_TREND: Cells = {
    "items": count_of("items"),
    "points a step": lambda trend: _points(trend.line.slope),
    "at 0": lambda trend: percent(trend.line.intercept),
    "R²": lambda trend: _decimal(Estimate(trend.line.r_squared)),
}
_COMPARISON: Cells = {
    "accuracy": lambda pair: _points(pair.accuracy),
    "confidence": lambda pair: _points(pair.confidence),
    "overconfidence": lambda pair: _points(pair.overconfidence),
    "ECE": lambda pair: _points(pair.ece),
    "Brier": lambda pair: _decimal(pair.brier, "+.2f"),
    "AUROC": lambda pair: _decimal(pair.auroc, "+.2f"),
}
_AGREEMENT: Cells = {
    "cases": count_of("cases"),
    "agreed": lambda pair: shown(pair.agreed),
    "kappa": lambda pair: _decimal(pair.kappa),
}


def sheets(report: Report) -> list[Sheet]:
    groups = report.calibration
    found = [
        *masking_sheets(report.hallucination_comparisons),
        calibration_sheet(groups, report.view),
        make_sheet("Beyond ECE", groups, _source_keys(groups), {}, _FURTHER, _REMOVED),
        counting_sheet(report.counting),
        *hallucination_sheets(report.hallucination),
        _trend_sheet(report.trends),
        _comparison_sheet(report.comparisons),
        *comparison_sheets(report.hallucination_comparisons),
        *uncertainty_sheets(report.uncertainty),
        _agreement_sheet(report.agreement),
    ]
    return [sheet for sheet in found if sheet.rows and len(sheet.headers) > sheet.labels]


def calibration_sheet(groups: Sequence[CalibrationGroup], view: View) -> Sheet:
    notes = []
    if any(group.ungraded for group in groups):
        notes.append(
            "Graded answers only. Rules grade the easy ones first, so accuracy is too high."
            if view.graded_only
            else "While a group has ungraded answers its accuracy is a range, and it has no ECE."
        )
    if any(group.too_many_truncated for group in groups):
        notes.append(
            "Finished replies only. Truncated ones may be the wrong ones: raise --max-tokens."
            if view.graded_only
            else "Over 5% truncated leaves only a range, and no ECE. Raise --max-tokens."
        )
    if any(group.exact_matching for group in groups):
        notes.append("Exact matching: text that matches no reference counts as wrong.")
    if any(group.with_confidence < group.tally.attempted for group in groups):
        notes.append("Some answers have no readable confidence, and count in accuracy only.")
    notes += [*judge_notes(groups), *sharing_notes(groups)]
    figures = _ANSWERS | _CALIBRATION | _REFUSED
    keys = [key | {"ECE over": counted(view.bins, "bin")} for key in _source_keys(groups)]
    return make_sheet("Calibration", groups, keys, figures, _APART, notes)


def counting_sheet(groups: Sequence[CountingGroup], *, brief: bool = False) -> Sheet:
    notes = ["Coverage is the share of 95% intervals that hold the true number."]
    if not brief and any(group.without_interval or group.unanswerable for group in groups):
        notes.append(
            "Bare: gave no interval. No truth: unanswerable questions, and the share refused."
        )
    notes += [*judge_notes(groups), *sharing_notes(groups)]
    optional = _APART if brief else _BARE | _APART
    return make_sheet(
        "Counting", groups, _source_keys(groups), _ANSWERS | _COUNTING | _REFUSED, optional, notes
    )


def remarks(report: Report) -> list[str]:
    """What a reader must know that belongs to no table."""
    found = list(report.selection)
    found += [_UNEVEN[name] for name in report.uneven]
    if report.pooled:
        found.append(f"These groups pool different values of: {', '.join(report.pooled)}.")
    if report.view.compare and not (report.comparisons or report.hallucination_comparisons):
        found.append(
            f"No two sets of answers to the same items, at the same --image-size, differ in "
            f"{report.view.compare} alone."
        )
    return found


def source_key(group: Group | Trend) -> Key:
    """The group's key, with its kind of confidence if it has one."""
    source = getattr(group, "confidence_source", None)
    return group.key | ({"confidence from": SOURCE_NAMES[source]} if source else {})


def _source_keys(groups: Sequence[Group | Trend]) -> list[Key]:
    return [source_key(group) for group in groups]


def _trend_sheet(trends: Sequence[Trend]) -> Sheet:
    names = {"ece": "ECE", "overconfidence": "overconfidence", "coverage": "coverage"}
    keys = [
        {"figure": names[t.figure]} | key
        for t, key in zip(trends, _source_keys(trends), strict=True)
    ]
    return make_sheet("Trends with severity", trends, keys, _TREND, {}, [MARKS_NOTE])


def _comparison_sheet(pairs: Sequence[Comparison]) -> Sheet:
    notes = [
        "The second minus the first, on trials that both attempted. Percentages are in points.",
        MARKS_NOTE,
    ]
    if any(pair.judged for pair in pairs):
        notes.append("A judge's grades give intervals only where a spot check corrects them.")
    figures = {"pairs": count_of("pairs"), "items": count_of("items")} | _COMPARISON
    return make_sheet(
        "Paired differences",
        pairs,
        [sides_key(pair.first, pair.second) | pair.key for pair in pairs],
        figures,
        {name: count_of(name) for name in ("ungraded", "truncated")},
        notes,
    )


def _agreement_sheet(pairs: Sequence[GraderAgreement]) -> Sheet:
    keys = [
        {
            "between": " and ".join(
                f"{each.name} ({each.kind})" for each in (pair.first, pair.second)
            )
        }
        for pair in pairs
    ]
    return make_sheet("Agreement of graders", pairs, keys, _AGREEMENT, {})
