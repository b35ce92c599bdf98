"""Step 4: watch answers arrive, grade them, and open the masked view."""

from bisect import bisect_left
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Static

from askance.engine import Answer, AskanceError, Study, Verdict
from askance.engine.grading.desk import Pile
from askance.engine.text import counted, one_line, printable
from askance.tui.choices import Choices
from askance.tui.screens.mask import MaskScreen
from askance.tui.screens.mentions import MentionsScreen
from askance.tui.screens.queue import QueueScreen
from askance.tui.screens.remarks import correction_prompt, note_prompt
from askance.tui.steps.step import Step
from askance.tui.widgets import answer_text as show
from askance.tui.widgets.picture import PictureView
from askance.tui.widgets.row_list import RowList, cell

_POLL_SECONDS = 0.3


class AnswersStep(Step):
    TITLE = "Answers"
    HINT = "Rules grade what is certain. Press n for the next ? and grade it with a or x."
    BINDINGS = [
        Binding("a", "grade('correct')", "Correct"),
        Binding("x", "grade('incorrect')", "Wrong"),
        Binding("d", "grade('declined')", "Declined", show=False, tooltip="The reply is a refusal"),
        Binding("n,space", "next_ungraded", "Next ?", tooltip="Go to the next ungraded answer"),
        Binding("z,backspace", "undo", "Undo", show=False),
        Binding("m", "mask", "Mask", tooltip="The uncertainty map and the masked answer"),
        Binding("g", "queue", "Queue", tooltip="Grade blind, each distinct answer once"),
        Binding("o", "mentions", "Objects", show=False, tooltip="Overrule a caption's mentions"),
        Binding("c", "correct", "Confidence", show=False, tooltip="Correct a misread confidence"),
        Binding("t", "note", "Note", show=False, tooltip="Add a note"),
        Binding("enter", "app.step(1)", "Statistics", show=False),
    ]

    def __init__(self, study: Study, choices: Choices) -> None:
        super().__init__(study, choices)
        self.current: Answer | None = None
        self._ids: list[int] = []
        self._drawn: int | None = None
        self._revision: object = None
        self._awaiting_first = False

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield RowList(self._row).add_class("panel")
            with Vertical(classes="panel detail"):
                yield PictureView()
                with VerticalScroll(id="card", can_focus=False):
                    yield Static()

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._poll)

    def enter(self) -> None:
        self.query_one(RowList).focus()
        self._catch_up()

    def expect_answers(self) -> None:
        """Jump to the first answer that arrives from now on."""
        self._catch_up()
        self._awaiting_first = True

    def on_row_list_moved(self) -> None:
        self._awaiting_first = False
        self._present()

    def action_grade(self, verdict: Verdict) -> None:
        answer, rows = self.current, self.query_one(RowList)
        # A held key repeats faster than pictures are drawn, and must not grade unseen ones.
        if answer is None or not self._drawn == answer.id == self._ids[rows.cursor]:
            return
        try:
            if (answer.verdict, answer.graded_by) != (verdict, "person"):
                self.study.desk.grade(answer, verdict)
        except AskanceError as error:
            self.notify(str(error), severity="warning", markup=False)
            return
        self._go_to(self.study.desk.next_ungraded(answer.id))

    def action_undo(self) -> None:
        try:
            undone = self.study.desk.undo()
        except AskanceError as error:
            self.notify(str(error), severity="error", markup=False)
            return
        if undone is None:
            self.notify("You have no grade to undo.")
        self._go_to(undone)

    def action_next_ungraded(self) -> None:
        following = self.study.desk.next_ungraded(self.current.id if self.current else 0)
        if following is None:
            self.notify("Everything is graded. Press enter for the statistics.")
        self._go_to(following)

    def action_mask(self) -> None:
        if self.current:
            self.app.push_screen(MaskScreen(self.study, self.current))
        else:
            self.notify("There is no answer to mask yet.")

    def action_queue(self) -> None:
        self.app.push_screen(QueueScreen(self.study, Pile()))

    def action_mentions(self) -> None:
        marks = show.caption_marks(self.study, self.current) if self.current else None
        if self.current and marks and marks.mentions:
            self.app.push_screen(MentionsScreen(self.study, self.current, marks))
        else:
            self.notify("Only a caption that mentions known objects can be overruled.")

    def action_correct(self) -> None:
        if self.current:
            self.app.push_screen(correction_prompt(self.study, self.current))

    def action_note(self) -> None:
        if self.current:
            self.app.push_screen(note_prompt(self.study, self.current))

    def _poll(self) -> None:
        if self.display and self.screen.is_active and self.study.revision() != self._revision:
            self._catch_up()

    def _catch_up(self) -> None:
        self._revision = self.study.revision()
        rows, known = self.query_one(RowList), len(self._ids)
        self._ids += self.study.answer_ids(after=self._ids[-1] if known else 0)
        rows.set_count(len(self._ids))
        if self._awaiting_first and len(self._ids) > known:
            rows.move_to(known)
        rows.border_title = counted(len(self._ids), "answer")
        rows.border_subtitle = f"{self.study.desk.waiting():,} to grade"
        self._present()

    def _go_to(self, answer_id: int | None) -> None:
        self._awaiting_first = False
        self._catch_up()
        if answer_id is not None:
            self.query_one(RowList).move_to(bisect_left(self._ids, answer_id))
            self._present()

    def _present(self) -> None:
        view = self.query_one(PictureView)
        if not self._ids:
            view.say("No answers yet. They appear here once you start in the Ask step: press [")
            return
        before = self.current
        answer = self.current = self.study.answer(self._ids[self.query_one(RowList).cursor])
        notes = "\n".join(self.study.desk.notes(answer))
        is_caption = answer.item.task == "caption"
        if answer == before and not notes and not is_caption:
            return
        self.query_one(".detail").border_title = Text(
            f"{one_line(answer.item.image)} · {one_line(str(answer.condition))}"
        )
        self.query_one("#card Static", Static).update(
            show.labelled(
                ("Question", one_line(answer.item.question)),
                ("Reference", "" if is_caption else show.references(answer.item.references)),
                ("Objects", show.references(tuple(answer.item.labels.get("objects", ())))),
                ("Reply", show.reply(self.study, answer)),
                ("Confidence", show.confidences(answer)),
                (
                    "Grade",
                    "press o to overrule a mention"
                    if "objects" in answer.item.labels
                    else show.standing(answer),
                ),
                ("Model", show.model_name(answer)),
                ("Notes", printable(notes)),
            )
        )
        if not before or before.id != answer.id:
            self._drawn = None
            view.show(
                partial(show.picture_of, self, self.study, answer),
                partial(setattr, self, "_drawn", answer.id),
            )

    def _row(self, place: int, width: int) -> Text:
        answer = self.study.answer(self._ids[place])
        condition = answer.condition
        wide = width >= 56
        damage = condition.corruption.removeprefix("gaussian_").partition("_")[0]
        where = (
            f"{damage[:8] if wide else damage[:3]} {condition.severity}"
            if condition.severity
            else "clean"
        )
        said = one_line(answer.text[:200]) or answer.reading.outcome
        spare = width - (22 if wide else 17)
        parts = [
            show.mark(answer),
            cell(one_line(where), 10 if wide else 5, "dim"),
            cell(one_line(answer.item.question), spare * 3 // 5),
            cell(
                ("◐ " if answer.setup.mask != "none" else "") + said, spare - spare * 3 // 5, "bold"
            ),
            Text(f"{show.main_confidence(answer):>6}"),
        ]
        return Text(" ").join(parts)
