"""The explorer's words."""

from collections.abc import Sequence

from rich.text import Text

from askance.engine import Answer, Item, StoredItem, Study
from askance.engine.browsing.ladder import Ladder, Line
from askance.engine.text import one_line
from askance.tui.widgets import answer_text as show

_LONGEST_ASIDE = 60
_GAUGE_CELLS = 10


def question_line(item: Item | StoredItem, position: str) -> Text:
    image = item.image if isinstance(item, StoredItem) else item.image.name
    truth = tuple(item.labels.get("objects", ())) if item.task == "caption" else item.references
    facts = [position, image, *([f"reference: {show.references(truth)}"] if truth else [])]
    question = one_line(item.question) or "No question yet. Press / to type one."
    return Text.assemble((question, "bold"), "\n", (one_line(" · ".join(facts)), "dim"))


def answers_card(
    study: Study, ladder: Ladder | None, severity: int, chosen: Line | None, ticked: Sequence[str]
) -> Text:
    """A line for each model's answer, and under them the chosen one in full."""
    if ladder is None:
        return Text()
    several_prompts = len({line.setup.prompt for line in ladder.lines}) > 1
    # The list starts just above the chosen line, so that what a key would grade is always in view.
    above = max(0, ladder.lines.index(chosen) - 1) if chosen else 0
    rows = [Text(f"  ↑ {above} more", "dim")] if above else []
    for line in ladder.lines[above:]:
        parts = [
            show.setup_name(study, line.setup),
            line.setup.prompt * several_prompts,
            line.variant,
        ]
        row = Text("› " if line is chosen else "  ")
        row.append(one_line(" · ".join(filter(None, parts))), "bold" if line is chosen else "")
        if answer := line.answers.get(severity):
            said = Text(show.reply_line(answer), "bold")
            said.truncate(_LONGEST_ASIDE, overflow="ellipsis")
            row += Text.assemble("\n  ", show.mark(answer), " ", _gauge(answer), said)
        else:
            row.append("\n  not asked at this severity", "dim")
        rows.append(row)
    answered = {line.setup.model.lower() for line in ladder.lines}
    for name in (name for name in ticked if name.lower() not in answered):
        short = one_line(study.model_label(name))
        rows.append(Text.assemble(f"  {short}\n", ("  not asked yet: press enter", "dim")))
    if chosen and (answer := chosen.answers.get(severity)):
        is_long = answer.error or answer.item.task == "caption" or len(answer.text) > _LONGEST_ASIDE
        details = [Text(show.confidences(answer)), show.standing(answer)]
        rows += [Text(), *filter(None, [*details, show.reply(study, answer) if is_long else None])]
    return Text("\n").join(rows) or Text("No model is ticked. Tick one in the Ask step.", "dim")


def _gauge(answer: Answer) -> Text:
    value = show.confidence_in_use(answer)
    bar = Text() if value is None else show.bar(value, _GAUGE_CELLS) + " "
    written = show.main_confidence(answer)
    return bar + (written and f"{written:>4}  ")
