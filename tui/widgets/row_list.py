"""A list that draws only the rows in view, so its length costs nothing."""

from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from askance.tui.keys import key


class RowList(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {"row-list--cursor"}
    BINDINGS = [
        key("up,k", "move(-1)", meaning="Up", name="up"),
        key("down,j", "move(1)", meaning="Down", name="down"),
        key("pageup", "page(-1)", name="page_up"),
        key("pagedown", "page(1)", name="page_down"),
        key("home", "edge(-1)", name="first"),
        key("end", "edge(1)", name="last"),
    ]

    class Chosen(Message):
        """By a click on the row that has the cursor."""

    class Moved(Message):
        pass

    def __init__(self, draw_row: Callable[[int, int], Text]) -> None:
        """`draw_row` takes the row's place and the width that it has."""
        super().__init__()
        self.cursor = 0
        self.count = 0
        self._draw_row = draw_row

    def set_count(self, count: int) -> None:
        self.count = count
        self.cursor = max(0, min(self.cursor, count - 1))
        self.virtual_size = Size(1, count)
        self.refresh()

    def move_to(self, place: int) -> None:
        self.cursor = max(0, min(place, self.count - 1))
        self.refresh()
        # Now, to save a frame, and again for a list whose new length is not laid out yet.
        if self.size.height:
            self._reveal_cursor()
        self.call_after_refresh(self._reveal_cursor)
        self.post_message(self.Moved())

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * self.size.height)

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * self.count)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            place = self.scroll_offset.y + offset.y
            if place == self.cursor < self.count:
                self.post_message(self.Chosen())
            else:
                self.move_to(place)

    def render_line(self, y: int) -> Strip:
        place, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if place >= self.count or width < 2:
            return Strip.blank(width, self.rich_style)
        at_cursor = place == self.cursor
        row = Text("›" if at_cursor else " ", style=self.rich_style) + self._draw_row(
            place, width - 1
        )
        row.truncate(width, overflow="ellipsis", pad=True)
        if at_cursor:
            row.stylize(self.get_component_rich_style("row-list--cursor"))
        return Strip(row.render(self.app.console), width)

    def _reveal_cursor(self) -> None:
        self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, immediate=True)


def cell(text: str, width: int, style: str = "") -> Text:
    """Text cut or padded to a column."""
    fitted = Text(text, style=style)
    fitted.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return fitted
