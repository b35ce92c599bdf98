"""How an answer is written out. Replies are always `Text`, so markup in them has no effect."""

import re
from collections import Counter

from rich.table import Table
from rich.text import Text
from textual.widget import Widget

from askance.engine import Answer, AskanceError, Setup, Study, Verdict
from askance.engine.design.options import CALIBRATED_TASKS
from askance.engine.hallucination.marks import Marks, Mention, Rulings
from askance.engine.images.picture import Picture
from askance.engine.replies.numbers import plain
from askance.engine.report.variants import PLAIN_DECODERS
from askance.engine.text import one_line, percent, printable

_MARKS = {"correct": ("✓", "green"), "incorrect": ("✗", "red"), "declined": ("–", "yellow")}
_MENTIONS: dict[object, tuple[str, str]] = {
    False: ("✓", "green"),
    True: ("✗", "bold underline red"),
    "no mention": ("∅", "strike"),
    "present": ("+", "green underline"),
}
STATUS_TEXTS = {
    "counted": "",
    "explored": "asked while exploring, so in no figure",
    "removed": "removed from the figures",
    "superseded": "its item has left the data set, so in no figure",
}
LONGEST_SHOWN = 8000
_LONGEST_LINE = 200
_WORD = re.compile(r"\w+")


def verdict_mark(verdict: Verdict) -> Text:
    return Text(*_MARKS[verdict])


def mark(answer: Answer) -> Text:
    if answer.verdict:
        return verdict_mark(answer.verdict)
    if answer.case_key:
        return Text("?", "bold")
    return Text("·" if answer.reading.outcome == "answered" else "!", "dim")


def reply_line(answer: Answer) -> str:
    """How the reply begins, or its outcome if it has no words."""
    return one_line(answer.text[:_LONGEST_LINE]) or answer.reading.outcome


def standing(answer: Answer) -> Text:
    if answer.verdict:
        words = f"{answer.verdict}, by a {answer.graded_by}"
    elif answer.case_key:
        words = "not graded yet"
    else:
        words = "not graded" if answer.reading.outcome == "answered" else answer.reading.outcome
    return Text.assemble(mark(answer), " ", words)


def confidence_in_use(answer: Answer) -> float | None:
    """The confidence that the figures use."""
    by_source = {
        "stated": answer.reading.confidence,
        "token": answer.token_confidence,
        "agreement": answer.agreement,
    }
    is_calibrated = answer.item.task in CALIBRATED_TASKS
    return by_source[answer.setup.confidence_source] if is_calibrated else None


def main_confidence(answer: Answer) -> str:
    if answer.item.task == "count":
        return _interval(answer) or "–"
    return "" if answer.item.task == "caption" else percent(confidence_in_use(answer))


def bar(fraction: float, cells: int) -> Text:
    filled = round(fraction * cells)
    return Text.assemble("█" * filled, ("░" * (cells - filled), "dim"))


def confidences(answer: Answer) -> str:
    kinds = {
        "token probability": answer.token_confidence,
        "stated": answer.reading.confidence,
        "agreement": answer.agreement,
    }
    parts = [f"{name} {percent(value)}" for name, value in kinds.items() if value is not None]
    if interval := _interval(answer):
        parts.insert(0, f"95% interval {interval}")
    return " · ".join(parts)


def caption_marks(study: Study, answer: Answer) -> Marks | None:
    marked = study.marker.one(answer) if answer.item.task == "caption" else None
    return marked.standard if marked else None


def marked_caption(
    text: str, marks: Marks, rulings: Rulings, chosen: Mention | None = None
) -> Text:
    """Each mention has a sign before it, so that colour is not the only cue."""
    caption, position = Text(), 0
    for mention in marks.mentions:
        sign, style = _MENTIONS[rulings.get(mention.start) or mention.hallucinated]
        caption.append(printable(text[position : mention.start]))
        caption.append(
            sign + printable(text[mention.start : mention.end]),
            f"{style} reverse" if mention is chosen else style,
        )
        position = mention.end
    return caption.append(printable(text[position:]))


def reply(study: Study, answer: Answer) -> Text:
    if marks := caption_marks(study, answer):
        return marked_caption(answer.reading.answer, marks, study.marker.rulings(answer))
    return Text(printable((answer.error or answer.text).strip()[:LONGEST_SHOWN]), "bold")


def reply_beside(study: Study, answer: Answer, other: Answer | None) -> list[Text]:
    """The reply with what the other lacks marked: its objects, or failing those its words."""
    text, marks = reply(study, answer), caption_marks(study, answer)
    others = other and caption_marks(study, other)
    if marks and others:
        theirs = {mention.object for mention in others.mentions}
        own = {m.object: m.hallucinated for m in marks.mentions if m.object not in theirs}
        signed = (
            Text(sign + name, style) for name in own for sign, style in [_MENTIONS[own[name]]]
        )
        changed = Text(", ").join(signed) or Text("no object", "dim")
        return [Text.assemble(("Only here: ", "bold"), changed), text]
    if other and not marks:
        known = set(_WORD.findall(other.text.lower()))
        for word in _WORD.finditer(text.plain):
            if word[0].lower() not in known:
                text.stylize("underline", *word.span())
    return [text]


def references(texts: tuple[str, ...]) -> str:
    counts = Counter(texts).most_common()
    return one_line(" | ".join(text + (f" ×{n}" if n > 1 else "") for text, n in counts))


def setup_name(study: Study, setup: Setup) -> str:
    masked = "" if setup.mask == "none" else f" + {setup.mask} mask"
    decoder = "" if setup.decoder in PLAIN_DECODERS else f" + {setup.decoder}"
    return one_line(study.model_label(setup.model) + decoder + masked)


def picture_of(viewer: Widget, study: Study, answer: Answer, *, clean: bool = False) -> Picture:
    picture, faithful = study.picture(answer, clean=clean)
    if not faithful:
        viewer.notify("These pixels are rebuilt, and may differ from those that the model saw.")
    return picture


def faithful_picture(study: Study, answer: Answer, *, clean: bool = False) -> Picture:
    """To prepare ahead. One that needs its warning is left to be made when it is shown."""
    picture, faithful = study.picture(answer, clean=clean)
    if not faithful:
        raise AskanceError("These pixels may differ from those that the model saw.")
    return picture


def labelled(*lines: tuple[str, Text | str]) -> Table:
    """A row for each pair that has a value."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in lines:
        if value:
            grid.add_row(label, Text.assemble(value))
    return grid


def _interval(answer: Answer) -> str | None:
    interval = answer.reading.interval
    return f"{plain(interval[0])}–{plain(interval[1])}" if interval else None
