"""One question at a time, through corruptions and severities, with every stored answer."""

import threading
from contextlib import suppress
from functools import partial

from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from askance.engine import Answer, AskanceError, Item, StoredItem, Study, Verdict
from askance.engine.browsing.ladder import Ladder, Line
from askance.engine.design.design import DEFAULT_IMAGE_SIZE
from askance.engine.images.conditions import CORRUPTIONS, SEVERITIES
from askance.engine.text import one_line
from askance.tui import grading
from askance.tui.background import in_background
from askance.tui.base_app import ZOOM_KEYS, complain
from askance.tui.choices import Choices
from askance.tui.keys import before_typing, key
from askance.tui.runs import Order, Runs
from askance.tui.screens.prompt import PromptScreen
from askance.tui.steps.step import Step
from askance.tui.widgets.ladder import LadderView, Rung
from askance.tui.widgets.ladder_text import answers_card, question_line
from askance.tui.widgets.picture import PictureView

_POLL_SECONDS = 0.3


class ExploreStep(Step, can_focus=True):
    HINT = "Browsing asks no model. Enter asks about this ladder, and ] sets up a study."
    BINDINGS = [
        key(
            "right,l", "severity_by(1)", "Severity", "Higher severity", name="higher", display="←→"
        ),
        key("left,h", "severity_by(-1)", meaning="Lower severity", name="lower"),
        *(key(str(level), f"severity({level})") for level in SEVERITIES),
        key("down,j", "move(1)", "Image", "Next image or question", name="down", display="↑↓"),
        key("up,k", "move(-1)", meaning="Previous image or question", name="up"),
        key("c", "corruption(1)", "Corruption", "Next corruption", name="next_corruption"),
        key("C", "corruption(-1)", meaning="Previous corruption", name="previous_corruption"),
        key("enter", "ask", "Ask", "Ask the ticked models at every severity", name="ask_ladder"),
        key("tab", "line(1)", meaning="Next model", name="next_model"),
        key("shift+tab", "line(-1)", meaning="Previous model", name="previous_model"),
        before_typing(key("slash", "question", meaning="Type your own question")),
        key("w", "shelf", meaning="Switch between the data set's items and the study's"),
        *map(grading.unlisted, (grading.CORRECT, grading.WRONG, grading.MASK)),
        grading.DECLINED,
        grading.UNDO,
        *ZOOM_KEYS,
    ]

    def __init__(self, name: str, study: Study, choices: Choices, runs: Runs) -> None:
        super().__init__(name, study, choices, runs)
        self.ladder: Ladder | None = None
        self._stored_ids: list[str] = []
        self._setup_id = self._problem = ""
        self._like: Answer | None = None
        self._revision: object = None
        self._drawn: object = None
        self._darkroom, self._wanted = threading.Lock(), object()

    def compose(self) -> ComposeResult:
        self._picture, self._rungs = PictureView(classes="panel main"), LadderView()
        yield Static(id="question")
        with Horizontal(id="stage"):
            yield self._picture
            with VerticalScroll(id="lines", classes="panel", can_focus=False):
                yield Static()
        yield self._rungs

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._poll)

    def enter(self) -> None:
        self.focus()
        if self.choices.place.stored_cursor is not None:
            self._browse_study(self.choices.place.stored_cursor)
        self._load()

    def turn_to(self, answer: Answer) -> None:
        place, self._setup_id = self.choices.place, answer.setup.id
        self._browse_study(0)
        place.stored_cursor, place.severity = self._stored_ids.index(answer.item.id), 0
        if answer.condition.corruption in CORRUPTIONS:
            place.corruption, place.severity = (
                answer.condition.corruption,
                answer.condition.severity,
            )
        self._load(answer)

    @property
    def line(self) -> Line | None:
        lines = self.ladder.lines if self.ladder else []
        return next(
            (each for each in lines if each.setup.id == self._setup_id), next(iter(lines), None)
        )

    @property
    def current(self) -> Answer | None:
        return self.line.answers.get(self.choices.place.severity) if self.line else None

    def on_rung_chosen(self, message: Rung.Chosen) -> None:
        self.action_severity(message.severity)

    def action_severity(self, level: int) -> None:
        self.choices.place.severity = min(max(level, SEVERITIES[0]), SEVERITIES[-1])
        self._present()

    def action_severity_by(self, step: int) -> None:
        self.action_severity(self.choices.place.severity + step)

    def action_move(self, step: int) -> None:
        place, moved = self.choices.place, (self._cursor + step) % self._count
        if place.stored_cursor is None:
            place.cursor = moved
        else:
            place.stored_cursor = moved
        self._load()

    def action_corruption(self, step: int) -> None:
        place = self.choices.place
        place.corruption = CORRUPTIONS[
            (CORRUPTIONS.index(place.corruption) + step) % len(CORRUPTIONS)
        ]
        self._load()

    def action_line(self, step: int) -> None:
        if not (self.ladder and self.line) or len(lines := self.ladder.lines) < 2:
            self.notify("No other model has answered this. Tick more in the Ask step.")
            return
        self._setup_id = lines[(lines.index(self.line) + step) % len(lines)].setup.id
        self._present()

    def action_shelf(self) -> None:
        if self.choices.place.stored_cursor is not None:
            self.choices.place.stored_cursor = None
        elif not self._browse_study(0):
            self.notify("The study has no items yet. Press enter to ask about this one.")
        self._load()

    async def action_question(self) -> None:
        def accept(text: str) -> None:
            self.choices.question, self.choices.place.stored_cursor = text, None
            self._load()

        name = one_line(self.choices.dataset.name)
        hint = f"It is asked of every image of {name}. Leave it empty for that set's own questions."
        await self.app.push_screen(
            PromptScreen("Your question", hint, accept, self.choices.question)
        )

    def action_ask(self) -> None:
        if not (ladder := self.ladder):
            self.notify("This image is not ready, or cannot be read.")
        elif not ladder.item.question:
            self.notify("This image has no question. Press / and type one.", severity="warning")
        else:
            try:
                self.runs.start(self._order(ladder))
            except AskanceError as error:
                complain(self, error)

    def action_grade(self, verdict: Verdict) -> None:
        if not (answer := self.current):
            self.notify("There is no answer to grade. Press enter to ask.")
        elif self._drawn == answer.id and not self.study.desk.stands_already(answer, verdict):
            grading.graded(self, self.study, answer, verdict)
            self._reread()

    def action_undo(self) -> None:
        if answer_id := grading.undone(self, self.study):
            answer, lines = self.study.answer(answer_id), self.ladder.lines if self.ladder else []
            if any(each.id == answer_id for line in lines for each in line.answers.values()):
                self._setup_id = answer.setup.id
                self.choices.place.severity = answer.condition.severity
                self._reread()
            else:
                self.turn_to(answer)

    def action_mask(self) -> None:
        from askance.tui.screens.mask import MaskScreen

        if answer := self.current:
            self.app.push_screen(MaskScreen(self.study, answer))
        else:
            self.notify("There is no answer to mask. Press enter to ask.")

    @property
    def _cursor(self) -> int:
        place = self.choices.place
        return place.cursor if place.stored_cursor is None else place.stored_cursor

    @property
    def _count(self) -> int:
        on_set = self.choices.place.stored_cursor is None
        return len(self.choices.dataset.items if on_set else self._stored_ids)

    def _browse_study(self, cursor: int) -> bool:
        self._stored_ids = ids = self.study.browser.item_ids()
        self.choices.place.stored_cursor = min(cursor, len(ids) - 1) if ids else None
        return bool(ids)

    def _item(self, offset: int = 0) -> Item | StoredItem:
        place = (self._cursor + offset) % self._count
        if self.choices.place.stored_cursor is None:
            return self.choices.asked_item(place)
        return self.study.browser.item(self._stored_ids[place])

    def _ladder_of(self, item: Item | StoredItem, corruption: str, like: Answer | None) -> Ladder:
        usual = self.choices.image_size, self.choices.seed
        return self.study.browser.ladder(item, corruption, like, usual)

    def _order(self, ladder: Ladder) -> Order:
        ladders = {"corruptions": ladder.corruption, "severities": SEVERITIES}
        design = self.choices.design(image_size=ladder.size, seed=ladder.seed, **ladders)
        if isinstance(item := ladder.item, StoredItem):
            return Order(lambda _: self.study.plan_item(design, item))
        dataset = self.choices.chosen_dataset([self._cursor])
        return Order(lambda monitor: self.study.plan_exploring(design, dataset, monitor))

    def _poll(self) -> None:
        if self.in_view and self.study.revision() != self._revision:
            self._reread()

    def _reread(self) -> None:
        self._revision = self.study.revision()
        if old := self.ladder:
            self.ladder = self._ladder_of(old.item, old.corruption, self._like)
            if (old.size, old.seed) != (self.ladder.size, self.ladder.seed):
                self._load(self._like)
            self._present()

    def _load(self, like: Answer | None = None) -> None:
        self._like, self._problem = like, ""
        self.ladder, self._drawn, self._wanted = None, None, object()
        self._revision, item = self.study.revision(), self._item()
        where = f"{self._cursor + 1:,}/{self._count:,}"
        shelf = self.choices.dataset.name if isinstance(item, Item) else "the study"
        self.query_one("#question", Static).update(question_line(item, f"{where} of {shelf}"))
        self._develop(item, self._wanted)

    @work(exclusive=True)
    async def _develop(self, item: Item | StoredItem, wanted: object) -> None:
        """The picture on show, then its ladder, then where the next key press may lead."""
        browser, place = self.study.browser, self.choices.place

        def develop(ladder: Ladder, severity: int) -> None:
            # One at a time, so that a held key does not leave a queue of stale work.
            with self._darkroom:
                if self._wanted is wanted:
                    browser.picture(ladder, severity)

        try:
            ladder = self.ladder = await in_background(
                partial(self._ladder_of, item, place.corruption, self._like)
            )
            left = set(SEVERITIES)
            while left:
                self._present()
                left.remove(severity := min(left, key=lambda each: abs(each - place.severity)))
                await in_background(partial(develop, ladder, severity))
            self._present()
        except AskanceError as error:
            self._problem = str(error)
            self._present()
            return
        following = CORRUPTIONS[(CORRUPTIONS.index(place.corruption) + 1) % len(CORRUPTIONS)]
        for other, corruption in [(self._item(1), place.corruption), (item, following)]:
            with suppress(AskanceError):
                nearby = await in_background(partial(self._ladder_of, other, corruption, None))
                await in_background(partial(develop, nearby, place.severity))

    def _present(self) -> None:
        ladder, severity, line = self.ladder, self.choices.place.severity, self.line
        # Held from here on, so that a new model's answer cannot slip under a grade key.
        self._setup_id, problem = line.setup.id if line else self._setup_id, self._problem
        self._rungs.present(severity, line.answers if line else {})
        for rung in self._rungs.rungs:
            made = ladder and self.study.browser.ready(ladder, rung.severity)
            rung.thumbnail.put(made[0]) if made else rung.thumbnail.say("")
        made = ladder and self.study.browser.ready(ladder, severity)
        caption = f"{self.choices.place.corruption} {severity}" + " (clean)" * (not severity)
        if ladder and (ladder.size, ladder.seed) != (DEFAULT_IMAGE_SIZE, 0):
            caption += f" · {ladder.size} px, seed {ladder.seed}"
        self._picture.caption, self._picture.border_title = caption, caption
        self._picture.border_subtitle = (
            "" if not made or made[1] else "may differ from what was seen"
        )
        if made:
            self._picture.put(made[0])
        elif problem or not self._picture.picture or ladder:
            self._picture.say(problem or "…")
        card = answers_card(self.study, ladder, severity, line, self.choices.models)
        self.query_one("#lines Static", Static).update(card)
        if (answer := self.current) and (made or problem):
            self.call_after_refresh(setattr, self, "_drawn", answer.id)
