"""A caption beside its image, where a person can overrule the scorer on each mention."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from askance.engine import Answer, AskanceError, Study
from askance.engine.hallucination.marks import Marks, Ruling
from askance.engine.text import one_line
from askance.tui.base_app import HELP_KEY, ZOOM_KEYS, complain
from askance.tui.keys import key
from askance.tui.screens.modal import Modal
from askance.tui.widgets import answer_text as show
from askance.tui.widgets.footer import KeyBar
from askance.tui.widgets.picture import PictureView

_LEGEND = "✓ in the image · ✗ invented · overruled as ∅ no mention, or + there"


class MentionsScreen(Modal[None]):
    BINDINGS = [
        key(
            "right",
            "move(1)",
            "Mention",
            "Next mention",
            name="next_mention",
            display="←→",
            priority=True,
        ),
        key("left", "move(-1)", meaning="Previous mention", name="previous_mention", priority=True),
        key(
            "x",
            "rule('no mention')",
            "Not that object",
            "It names no such object; press again to take that back",
        ),
        key("a", "rule('present')", "It is there", "The annotation missed it"),
        key("escape,o,q", "dismiss", "Back", name="close_mentions"),
        *ZOOM_KEYS,
        HELP_KEY,
    ]

    def __init__(self, study: Study, answer: Answer, marks: Marks) -> None:
        super().__init__()
        self._study, self._answer, self._marks = study, answer, marks
        self._place = next(
            (place for place, each in enumerate(marks.mentions) if each.hallucinated), 0
        )

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        with Horizontal():
            yield PictureView(classes="panel main")
            with VerticalScroll(id="case", classes="panel"):
                yield Static()
        yield Static(_LEGEND, id="recent", markup=False)
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one("#case").focus()
        self.query_one(PictureView).show(
            partial(show.picture_of, self, self._study, self._answer, clean=True)
        )
        self._present()

    def action_move(self, step: int) -> None:
        self._place = (self._place + step) % len(self._marks.mentions)
        self._present()

    def action_rule(self, ruling: Ruling) -> None:
        mention = self._marks.mentions[self._place]
        same = self._study.marker.rulings(self._answer).get(mention.start) == ruling
        try:
            self._study.desk.overrule(self._answer, mention, None if same else ruling)
        except AskanceError as error:
            complain(self, error)
        self._present()

    def _present(self) -> None:
        mention, text = self._marks.mentions[self._place], self._answer.reading.answer
        context = one_line(text[max(0, mention.start - 20) : mention.end + 20])
        position = f"{self._place + 1}/{len(self._marks.mentions)} {one_line(mention.object)}"
        self.query_one("#title", Static).update(Text.assemble((position, "bold"), f"  …{context}…"))
        caption = show.marked_caption(
            text, self._marks, self._study.marker.rulings(self._answer), mention
        )
        missed = Text(f"\n\nNot mentioned: {one_line(', '.join(self._marks.missed))}", "dim")
        self.query_one("#case Static", Static).update(
            caption + missed if self._marks.missed else caption
        )
