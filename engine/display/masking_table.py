"""The masking paper's main table: each decoder, plain and masked, on every benchmark."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from askance.engine.decoding.catalog import DECODERS
from askance.engine.display.hallucination_layout import FIGURE_NAMES
from askance.engine.display.sheet import MISSING, Sheet, describe_keys
from askance.engine.hallucination.amber import amber_score
from askance.engine.report.grouping import Key
from askance.engine.report.hallucination import HallucinationComparison

_CAPTION_FIGURES = ("chair_s", "chair_i", "f1", "recall", "chair", "cover", "hal", "cog", "length")
_TIMES = ("s/caption", "s/question", "s/map")
# Captions and questions differ in these by nature, and still belong on one line.
_OF_ONE_BENCHMARK = ("dataset", "prompt", "question")
_NOTES = [
    "Percentages, on trials that both sides have scored; length is in tokens. Change is relative.",
    "A change may be chance: the paired differences below have its interval.",
    "Seconds are a reply's share of its batch, over both sides, without the image and prompt.",
]

Sides = tuple[float | None, float | None]


@dataclass
class Line:
    key: Key
    mask: str
    figures: dict[str, Sides] = field(default_factory=dict)
    pairs: list[HallucinationComparison] = field(default_factory=list)


def masking_sheets(comparisons: Sequence[HallucinationComparison]) -> Iterator[Sheet]:
    against_plain = [
        pair for pair in comparisons if pair.first["mask"] == "none" != pair.second["mask"]
    ]
    for together in (("chair", "pope"), ("amber",)):
        if not (pairs := [pair for pair in against_plain if pair.section.benchmark in together]):
            continue
        title = " and ".join(sorted({pair.section.benchmark.upper() for pair in pairs}))
        lines = _lines(pairs, _OF_ONE_BENCHMARK) or _lines(pairs, ()) or []
        names = dict.fromkeys(name for line in lines for name in line.figures)
        columns = sorted(names, key=lambda name: _TIMES.index(name) if name in _TIMES else -1)
        subtitle, varying = describe_keys([line.key for line in lines])
        rows = []
        for place, line in enumerate(lines):
            labels = [cells[place] for cells in varying.values()]
            for side, name in enumerate(("none", line.mask, "change")):
                cells = [
                    _cell(each, line.figures.get(each, (None, None)), side) for each in columns
                ]
                rows.append([*(label * (side == 0) for label in labels), name, *cells])
        notes = _NOTES + ["POPE's figures are accuracies."] * ("POPE" in title)
        headers = [*varying, "mask", *columns]
        yield Sheet(f"Masking: {title}", subtitle, len(varying) + 1, headers, rows, notes)


def _lines(pairs: list[HallucinationComparison], ignored: Sequence[str]) -> list[Line] | None:
    """None if, with those fields ignored, two comparisons would fall into one cell."""
    order = list(DECODERS)
    lines: dict[object, Line] = {}
    filled = set[object]()
    for pair in sorted(pairs, key=lambda pair: pair.section.split != "captions"):
        key = {
            k: v
            for k, v in (pair.second | pair.key).items()
            if k not in (*ignored, "mask", "input_size")
        }
        if not ignored:
            key["vocabulary"] = pair.section.vocabulary
        identity = pair.second["mask"], *sorted(key.items())
        if (identity, pair.section.split) in filled:
            return None
        filled.add((identity, pair.section.split))
        line = lines.setdefault(identity, Line(key, pair.second["mask"]))
        line.pairs.append(pair)
        line.figures |= _figures(pair, line.figures) | _times(line.pairs)

    def place(line: Line) -> int:
        return order.index(line.key["decoder"]) if line.key["decoder"] in order else len(order)

    return sorted(lines.values(), key=lambda line: (line.key["model"], place(line)))


def _figures(pair: HallucinationComparison, so_far: dict[str, Sides]) -> dict[str, Sides]:
    section = pair.section

    def sides(name: str) -> Sides:
        return pair.before[name], pair.after[name]

    if section.split == "captions":
        shown = (name for name in _CAPTION_FIGURES if name in pair.before)
        return {FIGURE_NAMES.get(name, name): sides(name) for name in shown}
    if section.benchmark == "pope":
        return {section.split: sides("accuracy")}
    figures = {f"{section.split} F1": sides("f1")}
    if section.split == "existence" and "CHAIR" in so_far:
        first, second = (
            None if chair is None or f1 is None else amber_score(chair, f1)
            for chair, f1 in zip(so_far["CHAIR"], sides("f1"), strict=True)
        )
        figures["AMBER score"] = first, second
    return figures


def _times(pairs: list[HallucinationComparison]) -> dict[str, Sides]:
    """One time for both sides: VCD's share a noised image, and the first to ask has paid for it."""
    timed = defaultdict[str, list[tuple[float | None, int]]](list)
    for pair in pairs:
        name = "s/caption" if pair.section.split == "captions" else "s/question"
        timed[name] += [(seconds, pair.pairs) for seconds in pair.seconds]
        timed["s/map"].append((pair.mask_seconds, pair.pairs))
    times: dict[str, Sides] = {}
    for name, parts in timed.items():
        if known := [(seconds, count) for seconds, count in parts if seconds is not None]:
            mean = fmean(*zip(*known, strict=True))
            times[name] = (None, mean) if name == "s/map" else (mean, None)
    return times


def _cell(name: str, sides: Sides, row: int) -> str:
    before, after = sides
    if row == 2:
        if name in _TIMES:
            return ""
        return f"{after / before - 1:+z.1%}" if before and after is not None else MISSING
    if (value := sides[row]) is None:
        return "" if name in _TIMES else MISSING
    if name in _TIMES:
        return f"{value:.3f}" if value < 1 else f"{value:.1f}"
    return f"{value:.0f}" if name == "length" else f"{100 * value:.1f}"
