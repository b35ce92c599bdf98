"""The benchmarks' tables."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from askance.engine.display.notes import sharing_notes
from askance.engine.display.sheet import (
    MARKS_NOTE,
    MISSING,
    Cell,
    Cells,
    Sheet,
    count_of,
    make_sheet,
    shown,
    sides_key,
)
from askance.engine.hallucination.figures import Figures, Scores
from askance.engine.hallucination.marking import Section
from askance.engine.metrics.bootstrap import Estimate
from askance.engine.report.grouping import Key
from askance.engine.report.hallucination import HallucinationComparison, HallucinationGroup

FIGURE_NAMES = {
    "chair_s": "CHAIRs",
    "chair_i": "CHAIRi",
    "chair": "CHAIR",
    "cover": "Cover",
    "hal": "Hal",
    "cog": "Cog",
    "f1": "F1",
    "yes_ratio": "yes ratio",
    "amber_score": "AMBER score",
}
_WITH_INTERVAL = {"chair_s", "chair_i", "chair", "hal", "accuracy", "amber_score"}
_MOST_INVENTED = 5
_APART = ("declined", "blocked", "truncated", "empty", "failed")

Line = tuple[Key, Section, Scores]


def title_of(section: Section) -> str:
    if section.benchmark == "none":
        return "Captions with no known objects"
    if section.benchmark == "amber":
        return "AMBER captions" if section.split == "captions" else "AMBER questions"
    return section.benchmark.upper()


def hallucination_sheets(groups: Sequence[HallucinationGroup]) -> Iterator[Sheet]:
    ordered = sorted(groups, key=lambda group: title_of(group.section))
    for title, run in groupby(ordered, lambda group: title_of(group.section)):
        members = list(run)
        lines = [(g.key, g.section, g.scores) for g in members if g.scores]
        for place, sheet in enumerate(score_sheets(title, lines)):
            if not place:
                sheet.notes.extend(group_notes(members))
            yield sheet
        apart = {name: count_of(name) for name in _APART}
        apart["left out"] = lambda group: f"{group.sharing.left_out:,}"
        keys = [_key(group.key, group.section) for group in members]
        ended = make_sheet(
            f"{title}: how replies ended", members, keys, {"answers": count_of("answers")}, apart
        )
        if len(ended.headers) > ended.labels + 1 or not members[0].scores:
            yield ended


def group_notes(groups: Sequence[HallucinationGroup]) -> Iterator[str]:
    if any(group.judged for group in groups):
        yield "Rows that rest on a judge model's grades have no interval."
    yield from sharing_notes(groups)


def score_sheets(title: str, lines: Sequence[Line], *, brief: bool = False) -> Iterator[Sheet]:
    """The standard figures, with any official and corrected ones under them."""
    if not lines:
        return
    several = any(scores.official or scores.corrected for _, _, scores in lines)
    rows = [
        (_key(key, section) | {"figures": kind if several else ""}, scores, figures)
        for key, section, scores in lines
        for kind, figures in (
            ("standard", scores.figures),
            ("official", scores.official),
            ("corrected", scores.corrected),
        )
        if figures
    ]
    names = dict.fromkeys(name for _, _, figures in rows for name in figures)
    cells: Cells = {"n": _scored}
    for name in names:
        cells[FIGURE_NAMES.get(name, name)] = _cell(name, brief)
    notes = (
        []
        if brief
        else ["Figures are percentages" + ", but length is in tokens" * ("length" in names) + "."]
    )
    if any(scores.official for _, _, scores in lines):
        notes.append("Official: the benchmark's own reading, which also counts unreadable replies.")
    if any(scores.corrected for _, _, scores in lines):
        notes.append("Corrected: with the mentions that a person overruled.")
    unreadable: Cells = {"unreadable": lambda row: f"{row[1].unreadable:,}"}
    yield make_sheet(title, rows, [key for key, _, _ in rows], cells, unreadable, notes)
    if invented := [line for line in lines if line[2].invented]:
        objects: Cells = {"objects, and in how many captions": lambda line: most_invented(line[2])}
        yield make_sheet(
            f"{title}: most often invented",
            invented,
            [_key(*line[:2]) for line in invented],
            objects,
            {},
        )


def most_invented(scores: Scores) -> str:
    return ", ".join(f"{name} {count}" for name, count in scores.invented[:_MOST_INVENTED])


def comparison_sheets(pairs: Sequence[HallucinationComparison]) -> Iterator[Sheet]:
    ordered = sorted(pairs, key=lambda pair: title_of(pair.section))
    for title, run in groupby(ordered, lambda pair: title_of(pair.section)):
        members = list(run)
        cells: Cells = {"pairs": count_of("pairs")}
        for name in members[0].figures:
            cells[FIGURE_NAMES.get(name, name)] = _change(name)
        for name in members[0].wilcoxon_p:
            cells[f"p, {name}"] = _p_value(name)
        keys = [
            sides_key(pair.first, pair.second) | _key(pair.key, pair.section) for pair in members
        ]
        notes = ["The second minus the first, in points, on trials that both have scored."]
        notes.append(MARKS_NOTE)
        if members[0].wilcoxon_p:
            notes.append("p is Wilcoxon's signed-rank test over images, for that one test alone.")
        yield make_sheet(f"Paired differences: {title}", members, keys, cells, {}, notes)


def _key(key: Key, section: Section) -> Key:
    return (
        {"vocabulary": section.vocabulary}
        if section.split == "captions"
        else {"split": section.split}
    ) | key


def _cell(name: str, brief: bool) -> Cell:
    def cell(row: tuple[Key, Scores, Figures]) -> str:
        estimate = row[2].get(name, Estimate())
        if name not in _WITH_INTERVAL or (brief and name not in ("chair_s", "hal", "accuracy")):
            estimate = Estimate(estimate.value)
        return (
            shown(estimate, ".0f", 1, "") if name == "length" else shown(estimate, ".1f", 100, "")
        )

    return cell


def _change(name: str) -> Cell:
    return lambda pair: shown(pair.figures[name], "+.1f", 1 if name == "length" else 100, "")


def _p_value(name: str) -> Cell:
    return lambda pair: MISSING if (p := pair.wilcoxon_p[name]) is None else f"{p:.2g}"


def _scored(row: tuple[Key, Scores, Figures]) -> str:
    key, scores, _ = row
    return f"{scores.scored + scores.unreadable * (key['figures'] == 'official'):,}"
