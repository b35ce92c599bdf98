"""Step 1: choose images."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from askance.engine import Dataset
from askance.engine.design.design import DEFAULT_IMAGE_SIZE
from askance.engine.images.reading import read_picture
from askance.engine.text import counted, one_line
from askance.tui.screens.open import OpenScreen
from askance.tui.steps.step import Step
from askance.tui.widgets.answer_text import labelled, references
from askance.tui.widgets.picture import PictureView
from askance.tui.widgets.row_list import RowList, cell
from askance.tui.widgets.tick_list import tick


class ImagesStep(Step):
    TITLE = "Images"
    HINT = "Tick a few items with space, or none to use them all. Then press enter."
    BINDINGS = [
        Binding("space", "tick", "Tick"),
        Binding("backspace", "clear", "Clear ticks", show=False),
        Binding("o", "open", "Open…", tooltip="Open an image, a folder or a data set"),
        Binding("enter", "app.step(1)", "Next"),
    ]

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield RowList(self._row).add_class("panel")
            with Vertical(classes="panel detail"):
                yield PictureView()
                yield Static(id="item")

    def enter(self) -> None:
        rows = self.query_one(RowList)
        rows.set_count(len(self.choices.dataset.items))
        rows.focus()
        rows.move_to(self.choices.cursor)

    def on_row_list_moved(self) -> None:
        self.choices.cursor = self.query_one(RowList).cursor
        item = self.choices.dataset.items[self.choices.cursor]
        self.query_one(".detail").border_title = Text(one_line(item.image.name))
        self.query_one(PictureView).show(lambda: read_picture(item.image, DEFAULT_IMAGE_SIZE))
        self.query_one("#item", Static).update(
            labelled(
                ("Question", one_line(item.question) or "none yet: type one in the Ask step"),
                (
                    "Reference",
                    references(item.references[:1] if item.task == "caption" else item.references),
                ),
                ("Objects", references(tuple(item.labels.get("objects", ())))),
                ("Task", item.task if item.question else ""),
            )
        )
        self._count()

    def action_tick(self) -> None:
        rows = self.query_one(RowList)
        self.choices.ticked ^= {rows.cursor}
        rows.action_move(1)

    def action_clear(self) -> None:
        self.choices.ticked.clear()
        self.query_one(RowList).refresh()
        self._count()

    def action_open(self) -> None:
        def opened(dataset: Dataset | None) -> None:
            if dataset:
                self.choices.open(dataset)
                self.enter()

        self.app.push_screen(OpenScreen(), opened)

    def _count(self) -> None:
        rows, dataset, ticked = self.query_one(RowList), self.choices.dataset, self.choices.ticked
        rows.border_title = Text(one_line(dataset.name))
        items = counted(len(dataset.items), "item")
        rows.border_subtitle = f"{len(ticked):,} of {items}" if ticked else f"all {items}"

    def _row(self, place: int, width: int) -> Text:
        item = self.choices.dataset.items[place]
        name, box = one_line(item.image.name), tick(place in self.choices.ticked)
        if not item.question:
            return Text.assemble(box, name)
        return Text.assemble(box, cell(name, width // 4, "dim"), " ", one_line(item.question))
