"""The prompts for correcting a confidence and adding a note."""

from functools import partial

from askance.engine import Answer, Study
from askance.engine.text import one_line
from askance.tui.screens.prompt import PromptScreen

_LONGEST_QUOTE = 300


def correction_prompt(study: Study, answer: Answer) -> PromptScreen:
    said = one_line(answer.follow_up or answer.text)[-_LONGEST_QUOTE:]
    wanted = "interval, such as 20-30" if answer.item.task == "count" else "percentage"
    hint = f"The model wrote: {said}\nType its {wanted}, or none."
    return PromptScreen(
        "Correct the confidence", hint, partial(study.desk.correct_confidence, answer)
    )


def note_prompt(study: Study, answer: Answer) -> PromptScreen:
    hint = "It is saved with this answer, and exported."
    return PromptScreen("Add a note", hint, partial(study.desk.add_note, answer))
