"""Choose corruptions and severities, with a preview."""

from functools import lru_cache

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from askance.engine import ImageSource
from askance.engine.images.conditions import CORRUPTIONS, SEVERITIES, make_condition
from askance.engine.images.corruption import corrupt
from askance.engine.images.picture import Picture
from askance.engine.images.reading import read_picture
from askance.engine.text import one_line
from askance.tui.base_app import ZOOM_KEYS
from askance.tui.keys import key
from askance.tui.steps.step import NEXT_STEP, Step
from askance.tui.widgets.picture import PictureView
from askance.tui.widgets.tick_list import TickList

_FIRST_PREVIEW = 3


@lru_cache(maxsize=1)
def _clean(image: ImageSource, size: int) -> Picture:
    return read_picture(image, size)


class CorruptStep(Step):
    HINT = "Move to preview, and tick what to ask with space. Tab changes list."
    BINDINGS = [
        key("0", "severity(0)", "Preview severity", display="0-5"),
        *(key(str(level), f"severity({level})") for level in SEVERITIES[1:]),
        NEXT_STEP,
        *ZOOM_KEYS,
    ]

    def compose(self) -> ComposeResult:
        names = [(name, name) for name in CORRUPTIONS]
        levels = [(level, str(level) if level else "0 (clean)") for level in SEVERITIES]
        self._corruptions = TickList("Corruptions", names, self.choices.corruptions)
        self._severities = TickList("Severities", levels, self.choices.severities)
        self._severities.cursor = _FIRST_PREVIEW
        with Horizontal():
            with Vertical(id="conditions"):
                yield self._corruptions
                yield self._severities.add_class("severities")
            yield PictureView(classes="panel main")

    def enter(self) -> None:
        self._corruptions.focus()
        self.on_row_list_moved()

    def on_row_list_moved(self) -> None:
        image, view = self.choices.previewed.image, self.query_one(PictureView)
        condition = make_condition(
            self._corruptions.highlighted, self._severities.highlighted, self.choices.seed
        )
        view.caption = f"{one_line(image.name)} · {condition}"
        view.border_title = Text(view.caption)
        view.show(lambda: corrupt(_clean(image, self.choices.image_size), condition))

    def action_severity(self, level: int) -> None:
        self._severities.move_to(level)
