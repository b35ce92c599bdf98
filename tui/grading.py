"""The grading keys, which are the same wherever an answer is on show."""

from dataclasses import replace

from textual.binding import Binding
from textual.widget import Widget

from askance.engine import Answer, AskanceError, Study, Verdict
from askance.tui.base_app import complain
from askance.tui.keys import before_typing, key

CORRECT = key("a", "grade('correct')", "Correct", "Grade it correct")
WRONG = key("x", "grade('incorrect')", "Wrong", "Grade it wrong")
DECLINED = key("d", "grade('declined')", meaning="Grade it a refusal")
UNDO = key("z,backspace", "undo", meaning="Undo your latest grade")
MASK = key("m", "mask", "Mask", "Show the uncertainty map and the masked answer")
CORRECT_CONFIDENCE = before_typing(
    key("c", "correct", meaning="Correct a misread confidence", name="confidence")
)
NOTE = before_typing(key("t", "note", meaning="Add a note"))


def unlisted(binding: Binding) -> Binding:
    """The same key, where the footer has no room for it."""
    return replace(binding, show=False)


def graded(widget: Widget, study: Study, answer: Answer, verdict: Verdict) -> bool:
    try:
        study.desk.grade(answer, verdict)
    except AskanceError as error:
        complain(widget, error)
        return False
    return True


def undone(widget: Widget, study: Study) -> int | None:
    """The id of the answer whose grade was withdrawn."""
    try:
        answer_id = study.desk.undo()
    except AskanceError as error:
        complain(widget, error)
        return None
    if answer_id is None:
        widget.notify("You have no grade to undo.")
    return answer_id
