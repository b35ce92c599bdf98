"""A short list of things to tick."""

from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual.message import Message

from askance.engine.text import one_line
from askance.tui.keys import key
from askance.tui.widgets.row_list import RowList

T = TypeVar("T")
TICK = key("space", "tick", "Tick", "Tick or untick it")


def tick(ticked: bool) -> Text:
    return Text("[x] " if ticked else "[ ] ", style="bold" if ticked else "dim")


class TickList(RowList, Generic[T]):
    BINDINGS = [TICK]

    class Ticked(Message):
        pass

    def __init__(self, title: str, options: Iterable[tuple[T, str]], ticked: list[T]) -> None:
        """`ticked` is changed in place."""
        super().__init__(self._row)
        self.border_title = title
        self._options = list(options)
        self._ticked = ticked
        self.add_class("panel")

    @property
    def highlighted(self) -> T:
        return self._options[self.cursor][0]

    @property
    def values(self) -> Sequence[T]:
        return [value for value, _ in self._options]

    def on_mount(self) -> None:
        self.set_count(len(self._options))

    def on_row_list_chosen(self) -> None:
        self.action_tick()

    def add_ticked(self, value: T, label: str) -> None:
        if value not in self.values:
            self._options.append((value, label))
            self.set_count(len(self._options))
        self.move_to(self.values.index(value))
        if value not in self._ticked:
            self.action_tick()

    def action_tick(self) -> None:
        chosen = set(self._ticked) ^ {self.highlighted}
        self._ticked[:] = [value for value in self.values if value in chosen]
        self.refresh()
        self.post_message(self.Ticked())

    def _row(self, place: int, _width: int) -> Text:
        value, label = self._options[place]
        return Text.assemble(tick(value in self._ticked), one_line(label))
