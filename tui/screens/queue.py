"""The grading queue: one case at a time, with nothing on screen that could sway the grader."""

from collections import deque
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from askance.engine import Answer, Condition, Study, Verdict
from askance.engine.grading.desk import Pile
from askance.engine.grading.rules import expected_of
from askance.engine.replies.reader import without_confidence
from askance.engine.text import one_line, printable
from askance.tui import grading
from askance.tui.background import in_background
from askance.tui.base_app import HELP_KEY, ZOOM_KEYS
from askance.tui.keys import key
from askance.tui.screens.modal import Modal
from askance.tui.screens.remarks import correction_prompt, note_prompt
from askance.tui.widgets import answer_text as show
from askance.tui.widgets.footer import KeyBar
from askance.tui.widgets.picture import PictureView

_RECENT = 4


class QueueScreen(Modal[None]):
    BINDINGS = [
        grading.CORRECT,
        grading.WRONG,
        replace(grading.DECLINED, description="Declined", show=True),
        key("space", "skip", "Skip", "Come back to it at the end"),
        replace(grading.UNDO, description="Undo", show=True),
        key("f", "flip", "Flip", "Flip between the clean and the corrupted image"),
        key("i", "reveal", meaning="Show model, severity and confidence"),
        grading.CORRECT_CONFIDENCE,
        grading.NOTE,
        *ZOOM_KEYS,
        HELP_KEY,
        key("escape,q", "dismiss", "Leave", name="close_queue"),
    ]

    def __init__(self, study: Study, pile: Pile) -> None:
        super().__init__()
        self.current: Answer | None = None
        self._study, self._desk, self._pile = study, study.desk, pile
        self._waiting = deque[int]()
        self._recent: list[Text] = []
        self._revealed = self._flipped = False
        self._pictured: object = None
        self._drawn: int | None = None

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        with Horizontal():
            yield PictureView(classes="panel main")
            with VerticalScroll(id="case", classes="panel"):
                yield Static()
        yield Static(id="recent")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one("#case").focus()
        self._fill()

    def action_grade(self, verdict: Verdict) -> None:
        answer = self.current
        # A held key repeats faster than the screen is drawn, and must not grade unseen answers.
        if answer is None or self._drawn != answer.id:
            return
        if not grading.graded(self, self._study, answer, verdict):
            return
        said = one_line(answer.reading.answer)[:14]
        self._recent.append(Text.assemble(show.verdict_mark(verdict), f" {said}"))
        self._advance()

    def action_skip(self) -> None:
        if self.current:
            self._waiting.append(self.current.id)
            self._advance()

    def action_undo(self) -> None:
        if (undone := grading.undone(self, self._study)) is None:
            return
        del self._recent[-1:]
        if self.current:
            self._waiting.appendleft(self.current.id)
        self._turn_to(self._study.answer(undone))

    def action_flip(self) -> None:
        self._flipped = not self._flipped
        self._present()

    def action_reveal(self) -> None:
        self._revealed = not self._revealed
        self._present()

    async def action_correct(self) -> None:
        if self.current:
            await self.app.push_screen(correction_prompt(self._study, self.current), self._reload)

    async def action_note(self) -> None:
        if self.current:
            await self.app.push_screen(note_prompt(self._study, self.current), self._reload)

    def _reload(self, _changed: bool | None) -> None:
        if self.current:
            self.current = self._study.find_answer(self.current.id) or self.current
            self._present()

    @work(exclusive=True)
    async def _fill(self) -> None:
        ids = await in_background(partial(self._desk.queue, self._pile))
        if self.current is None:
            self._waiting = deque(ids)
            self._advance(refill=False)

    def _advance(self, *, refill: bool = True) -> None:
        while self._waiting:
            answer = self._study.find_answer(self._waiting.popleft())
            if answer and self._desk.still_waits(answer, self._pile):
                self._turn_to(answer)
                return
        self._turn_to(None)
        # A run may have added more in the meantime. A sample, though, has its fixed size.
        if refill and self._pile.size is None:
            self._fill()

    def _turn_to(self, answer: Answer | None) -> None:
        self.current, self._drawn = answer, None
        self._flipped = self._revealed = False
        self.query_one("#case").scroll_home(animate=False)
        self._present()

    def _present(self) -> None:
        answer, view = self.current, self.query_one(PictureView)
        left = len(self._waiting) + (answer is not None)
        counts = (
            f"  {left:,} left · {len(self._recent):,} graded by {one_line(self._desk.grader.name)}"
        )
        self.query_one("#title", Static).update(
            Text.assemble(("askance", "bold"), counts), layout=False
        )
        recent = Text("   ").join(reversed(self._recent[-_RECENT:]))
        self.query_one("#recent", Static).update(recent, layout=False)
        self.query_one("#case Static", Static).update(self._card(answer) if answer else "")
        if answer is None:
            self._pictured, view.border_title = None, ""
            view.say("Nothing is left to grade. Escape leaves, and z undoes.")
            return
        condition = answer.condition if self._flipped else Condition()
        view.caption = view.border_title = "As the model saw it" if self._flipped else "Clean image"
        pictured = (answer.item.source, answer.setup.image_size, condition)
        if pictured == self._pictured:
            self.call_after_refresh(self._mark_drawn, answer.id, pictured)
        else:
            self._pictured = None
            make = partial(show.picture_of, self, self._study, answer, clean=not self._flipped)
            view.show(make, partial(self._mark_drawn, answer.id, pictured), key=pictured)

    def _mark_drawn(self, answer_id: int, pictured: object) -> None:
        if self.current and self.current.id == answer_id:
            self._drawn, self._pictured = answer_id, pictured
            if self._waiting and (following := self._study.find_answer(self._waiting[0])):
                clean = following.item.source, following.setup.image_size, Condition()
                make = partial(show.faithful_picture, self._study, following, clean=True)
                self.query_one(PictureView).prepare(clean, make)

    def _card(self, answer: Answer) -> Text:
        blotted = without_confidence(answer.text, expected_of(answer))
        text = answer.text if self._revealed else blotted
        parts = {
            "Question": Text(printable(answer.item.question)),
            "Reference": Text(show.references(answer.item.references) or "none: go by the image"),
            "Reply": Text(printable(text.strip()[: show.LONGEST_SHOWN]), "bold"),
            "Notes": Text(printable("\n".join(self._desk.notes(answer)))),
        }
        if self._revealed:
            facts = [
                f"{show.setup_name(self._study, answer.setup)} · {answer.condition}",
                show.confidences(answer),
            ]
            parts["About it"] = Text.assemble(
                printable("\n".join(filter(None, facts))), "\n", show.standing(answer)
            )
        return Text("\n\n").join(
            Text.assemble((f"{name}\n", "dim"), part) for name, part in parts.items() if part
        )
