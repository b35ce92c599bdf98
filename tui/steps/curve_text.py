"""The words and the rows that go with one curve."""

from dataclasses import dataclass, replace
from typing import Any

from rich.text import Text

from askance.engine.browsing.selection import Selection
from askance.engine.display.hallucination_layout import (
    group_notes,
    most_invented,
    score_sheets,
    title_of,
)
from askance.engine.display.layout import SOURCE_NAMES, calibration_sheet, counting_sheet
from askance.engine.display.sheet import Sheet, shown
from askance.engine.metrics.bootstrap import Estimate
from askance.engine.packaged import packaged_toml
from askance.engine.report.curves import Curve
from askance.engine.report.groups import CalibrationGroup, Group
from askance.engine.report.hallucination import HallucinationGroup
from askance.engine.report.report import View
from askance.engine.report.variants import PLAIN_DECODERS
from askance.engine.text import counted, one_line, percent


@dataclass(frozen=True, slots=True)
class Pick:
    """What a row stands for."""

    group: Group
    title: str
    bin_number: int | None = None


def heading(curve: Curve[Any], position: str, view: View, selection: Selection) -> Text:
    key = {name: one_line(str(value)) for name, value in curve.key.items()}
    key.pop("model", None)
    corruption = key.pop("corruption", "all corruptions")
    mask, decoder = key.pop("mask", None), key.pop("decoder", "all decoders")
    main = [one_line(curve.model), "clean" if corruption == "none" else corruption]
    main += {None: ["all masks"], "none": []}.get(mask, [f"{mask} mask"])
    main += [decoder] * (decoder not in PLAIN_DECODERS)
    rest = [v if name in ("dataset", "variant") else f"{name} {v}" for name, v in key.items()]
    rest.append(one_line(f"where {selection.text}") if selection.text else "")
    return Text.assemble(
        (f"{position} ", "bold"),
        (
            "Explored answers, in no run: " if "explored" in selection.included else "",
            "bold reverse",
        ),
        ("Graded answers only: " * view.graded_only, "bold reverse"),
        (f"{' · '.join(main)}\n", "bold"),
        _kind(curve, view),
        ("".join(f" · {each}" for each in rest if each), "dim"),
    )


def left_out(selection: Selection) -> list[str]:
    notes = [
        f"Not in these figures: {counted(count, f'{status} answer')}."
        for status, count in selection.left_out.items()
    ]
    hint = " Press x for the explored ones." if "explored" in selection.left_out else ""
    return [" ".join(notes) + hint] if notes else []


def nothing_selected(selection: Selection) -> Text:
    if selection.text:
        return Text(one_line(f"No figures for {selection.text}. Press / or x to choose others."))
    first = "No figures yet. Press ] for Explore, and then enter to ask a model."
    return Text("\n".join(left_out(selection) or [first]))


def _kind(curve: Curve[Any], view: View) -> str:
    overall = curve.overall
    if isinstance(overall, HallucinationGroup):
        parts = f"{title_of(overall.section)}, in %", overall.section.vocabulary
        return one_line(" · ".join(filter(None, parts)))
    if isinstance(overall, CalibrationGroup):
        source = SOURCE_NAMES[overall.confidence_source]
        return f"confidence is {source} · {counted(view.bins, 'bin')}"
    return "counting intervals"


def severity_rows(curve: Curve[Any], view: View) -> tuple[Sheet, list[Pick]]:
    overall, groups = curve.overall, list(curve.points)
    if isinstance(overall, HallucinationGroup):
        lines = [(group.key, overall.section, group.scores) for group in groups]
        sheet = next(score_sheets(title_of(overall.section), lines, brief=True))
        sheet.notes.extend(group_notes(groups))
        if overall.scores and (invented := most_invented(overall.scores)):
            sheet.notes.append(one_line(f"Most often invented: {invented}"))
        kinds = [1 + bool(each.scores.official) + bool(each.scores.corrected) for each in groups]
        groups = [group for group, count in zip(groups, kinds, strict=True) for _ in range(count)]
    elif isinstance(overall, CalibrationGroup):
        sheet = calibration_sheet(groups, view)
    else:
        sheet = counting_sheet(groups, brief=True)
    if "severity" not in sheet.headers:
        rows = [[str(curve.severities[0]), *row] for row in sheet.rows]
        sheet = replace(
            sheet, headers=["severity", *sheet.headers], rows=rows, labels=sheet.labels + 1
        )
    headers = [header.replace("severity", "sev.") for header in sheet.headers]
    picks = [Pick(group, f"at severity {group.key['severity']}") for group in groups]
    return replace(sheet, headers=headers), picks


def bin_rows(group: CalibrationGroup) -> tuple[Sheet, list[Pick]]:
    filled = {number: each for number, each in enumerate(group.bins) if each.answers}
    spans = {number: f"{each.low:.0%} to {each.high:.0%}" for number, each in filled.items()}
    rows = [
        [
            *(spans[number], f"{each.answers:,}", f"{each.answers - each.correct:,}"),
            *(percent(each.confidence), shown(Estimate(each.accuracy, each.accuracy_ci))),
        ]
        for number, each in filled.items()
    ]
    headers = ["bin", "answers", "wrong", "confidence", "accuracy"]
    picks = [Pick(group, f"with confidence {span}", number) for number, span in spans.items()]
    return Sheet("", "", 1, headers, rows, []), picks


def explained(names: list[str]) -> list[Text]:
    glossary = packaged_toml("glossary.toml")
    known = [name for name in dict.fromkeys(names) if name in glossary]
    return [Text.assemble((f"{name}: ", "bold"), glossary[name], style="dim") for name in known]
