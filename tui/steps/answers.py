"""Watch answers arrive, search them, grade them, and go from one to its mask or its ladder."""

import asyncio
from functools import partial

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Input, Static

from askance.engine import Answer, AskanceError, Study, Verdict
from askance.engine.grading.desk import Pile
from askance.engine.text import counted, one_line
from askance.tui import grading
from askance.tui.background import in_background
from askance.tui.base_app import ZOOM_KEYS, complain
from askance.tui.choices import Choices
from askance.tui.keys import key
from askance.tui.runs import Runs
from askance.tui.screens.confirm import ConfirmScreen
from askance.tui.screens.mask import MaskScreen
from askance.tui.screens.mentions import MentionsScreen
from askance.tui.screens.queue import QueueScreen
from askance.tui.screens.remarks import correction_prompt, note_prompt
from askance.tui.steps.step import SEARCH, ShowLadder, Step
from askance.tui.widgets import answer_text as show
from askance.tui.widgets.answer_rows import AnswerList, answer_card
from askance.tui.widgets.picture import PictureView
from askance.tui.widgets.search_box import SearchBox

_POLL_SECONDS = 0.3
_TYPING_SECONDS = 0.15


class AnswersStep(Step):
    BINDINGS = [
        grading.CORRECT,
        grading.WRONG,
        grading.DECLINED,
        key("n,space", "next_ungraded", "Next ?", "Go to the next ungraded answer"),
        grading.UNDO,
        SEARCH,
        key("escape", "list_all", meaning="List all again"),
        grading.MASK,
        key("e", "explore", meaning="Explore this question at every severity"),
        key("g", "queue", meaning="Grade blind, each distinct answer once"),
        key("o", "mentions", meaning="Overrule a caption's mentions"),
        key(
            "X,delete",
            "remove",
            meaning="Remove the search's answers, or this one, from the figures",
        ),
        key("R", "restore", meaning="Restore the search's removed answers, or this one"),
        grading.CORRECT_CONFIDENCE,
        grading.NOTE,
        key("enter", "app.step(1)", name="go_on"),
        *ZOOM_KEYS,
    ]

    def __init__(self, name: str, study: Study, choices: Choices, runs: Runs) -> None:
        super().__init__(name, study, choices, runs)
        self.current: Answer | None = None
        self._rows = AnswerList(study).add_class("panel")
        self._search = SearchBox(
            self._rows, "Words, or is:wrong is:ungraded severity:3-5 run:2 model:…"
        )
        self._drawn: int | None = None
        self._revision: object = None
        self._mistake = ""
        self._awaiting = False
        self._counting = False
        self._remarks: object = None

    @property
    def hint(self) -> str:
        if self._rows.is_narrowed:
            return "Grading moves down this list. Escape lists all answers again."
        return "Rules grade what is certain. Press n for the next ? and grade it with a or x."

    def compose(self) -> ComposeResult:
        yield self._search
        with Horizontal():
            yield self._rows
            with Vertical(classes="panel detail"):
                yield PictureView(classes="main")
                with VerticalScroll(id="card", can_focus=False):
                    yield Static()

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._poll)

    def enter(self) -> None:
        self._rows.focus()
        self._go_to(self.choices.place.answer)

    def list_cases(self, ids: list[int] | None, title: str) -> None:
        """With no ids, list all, and jump to the first answer that a run brings."""
        with self.prevent(Input.Changed):
            self._search.action_cancel()
        self._mistake = ""
        self._rows.narrow(ids, title)
        self._catch_up()
        self._awaiting = ids is None

    def on_row_list_moved(self) -> None:
        self._present()

    @work(exclusive=True, group="search")
    async def on_input_changed(self, event: Input.Changed) -> None:
        await asyncio.sleep(_TYPING_SECONDS)
        query, self._mistake = event.value.strip(), ""
        try:
            ids = await in_background(partial(self.study.search, query)) if query else None
        except AskanceError as error:
            self._mistake = str(error)
            self._rows.narrow([], "")
        else:
            self._rows.narrow(ids, f"matching {query}")
        self._catch_up()

    def action_search(self) -> None:
        self._search.open()

    def action_list_all(self) -> None:
        current = self.current
        self.list_cases(None, "")
        self._go_to(current.id if current else None)

    def action_grade(self, verdict: Verdict) -> None:
        answer = self._needed("grade")
        # A held key repeats faster than pictures are drawn, and must not grade unseen ones.
        if answer is None or not self._drawn == answer.id == self._rows.highlighted:
            return
        if self.study.desk.stands_already(answer, verdict) or grading.graded(
            self, self.study, answer, verdict
        ):
            if self._rows.is_narrowed:
                self._rows.action_move(1)
                self._catch_up()
            else:
                self._go_to(self.study.desk.next_ungraded(answer.id))

    def action_undo(self) -> None:
        self._go_to(grading.undone(self, self.study))

    def action_next_ungraded(self) -> None:
        following = self._rows.next_ungraded()
        if following is None:
            self.notify("All of these are graded. Press enter for the statistics.")
        self._go_to(following)

    def action_mask(self) -> None:
        if answer := self._needed("mask"):
            self.app.push_screen(MaskScreen(self.study, answer))

    def action_explore(self) -> None:
        if answer := self._needed("explore"):
            self.post_message(ShowLadder(answer))

    def action_queue(self) -> None:
        self.app.push_screen(QueueScreen(self.study, Pile()))

    def action_mentions(self) -> None:
        marks = show.caption_marks(self.study, self.current) if self.current else None
        if self.current and marks and marks.mentions:
            self.app.push_screen(MentionsScreen(self.study, self.current, marks))
        else:
            self.notify("Only a caption that mentions known objects can be overruled.")

    async def action_correct(self) -> None:
        if answer := self._needed("correct"):
            await self.app.push_screen(correction_prompt(self.study, answer))

    async def action_note(self) -> None:
        if answer := self._needed("add a note to"):
            await self.app.push_screen(note_prompt(self.study, answer))

    @work(exclusive=True, group="removal")
    async def action_remove(self) -> None:
        if not self._needed("remove"):
            return
        try:
            removal = await in_background(partial(self.study.plan_removal, self._chosen()))
            lines = [*removal.describe(), "Nothing is erased: R brings them back."]
            screen = ConfirmScreen("Take these out of the figures?", "remove", lines)
            if await self.app.push_screen_wait(screen):
                await in_background(partial(self.study.remove, removal))
                self.notify(f"Removed {counted(removal.answers, 'answer')}.")
        except AskanceError as error:
            complain(self, error)
        self._catch_up()

    @work(exclusive=True, group="removal")
    async def action_restore(self) -> None:
        if not self._needed("restore"):
            return
        try:
            restored = await in_background(partial(self.study.restore, self._chosen()))
        except AskanceError as error:
            complain(self, error)
        else:
            none = "None of these is removed. Search for is:removed."
            self.notify(f"Restored {counted(restored, 'answer')}." if restored else none)
        self._catch_up()

    def _chosen(self) -> str | list[int]:
        """A search counts as a whole, so that run:N leaves what other runs share."""
        return self._search.value.strip() or [self._rows.highlighted or 0]

    def _needed(self, purpose: str) -> Answer | None:
        if self.current is None:
            self.notify(f"There is no answer to {purpose}.")
        return self.current

    def _poll(self) -> None:
        if self.in_view and self.study.revision() != self._revision:
            self._catch_up()

    def _catch_up(self) -> None:
        self._revision = self.study.revision()
        first_new = self._rows.catch_up()
        if first_new and self._awaiting:
            self._awaiting = False
            self._rows.reveal(first_new)
        self._present()
        if not self._counting:
            self._counting = True
            self.run_worker(self._count_waiting())

    async def _count_waiting(self) -> None:
        """Apart from the key press, since it takes longer in a larger study."""
        counted_at = None
        while counted_at != self._revision:
            counted_at = self._revision
            waiting = await in_background(self.study.desk.waiting)
            self._rows.border_subtitle = f"{waiting:,} to grade"
            await asyncio.sleep(_POLL_SECONDS)
        self._counting = False

    def _go_to(self, answer_id: int | None) -> None:
        self._awaiting = False
        self._rows.catch_up()
        if answer_id and not self._rows.reveal(answer_id) and self._rows.is_narrowed:
            self.list_cases(None, "")
            self._go_to(answer_id)
        self._catch_up()

    def _present(self) -> None:
        view, card = self.query_one(PictureView), self.query_one("#card Static", Static)
        before, answer_id = self.current, self._rows.highlighted
        answer = self.current = self.study.find_answer(answer_id) if answer_id else None
        if answer is None:
            self.query_one(".detail").border_title = ""
            nothing = f"{self._mistake or 'Nothing matches.'} Escape lists all answers again."
            view.say(
                nothing if self._rows.is_narrowed else "No answers yet. Press [ and then enter."
            )
            card.update("")
            return
        self.choices.place.answer = answer.id
        # Writing the same card again would paint the picture again, which doubles a key's time.
        remarks = self.study.desk.notes(answer), self.study.marker.rulings(answer)
        if (answer, remarks) == (before, self._remarks):
            return
        self._remarks = remarks
        view.caption = one_line(f"{answer.item.image} · {answer.condition}")
        self.query_one(".detail").border_title = Text(view.caption)
        card.update(answer_card(self.study, answer))
        if not before or before.id != answer.id:
            self._drawn = None
            make = partial(show.picture_of, self, self.study, answer)
            view.show(make, partial(self._mark_drawn, answer.id), key=answer.id)

    def _mark_drawn(self, answer_id: int) -> None:
        self._drawn = answer_id
        if following := self.study.find_answer(self._rows.after_a_grade() or 0):
            make = partial(show.faithful_picture, self.study, following)
            self.query_one(PictureView).prepare(following.id, make)
