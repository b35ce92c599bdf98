"""Asks for an image, a folder or a data set, and lists what the typed path may go on to be."""

import os
from contextlib import suppress
from pathlib import Path

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input, Static

from askance.engine import AskanceError, Dataset
from askance.engine.datasets.loading import load_choice
from askance.engine.design.options import DatasetChoice
from askance.engine.text import one_line
from askance.tui.background import in_background
from askance.tui.keys import key
from askance.tui.screens.modal import Modal
from askance.tui.widgets.footer import KeyBar
from askance.tui.widgets.row_list import RowList

_HERE, _ABOVE = "./", "../"


class OpenScreen(Modal[tuple[DatasetChoice, Dataset]]):
    BINDINGS = [
        key("enter", "open", "Open", name="open_file", priority=True),
        key("tab", "look_inside", "Look inside", priority=True),
        key("down", "move(1)", "Choose", name="next_file", display="↑↓"),
        key("up", "move(-1)", name="previous_file"),
        key("escape", "dismiss", "Cancel", name="cancel"),
    ]

    def compose(self) -> ComposeResult:
        self._field = Input(placeholder="Type a path, part of a name, or demo", compact=True)
        self._field.select_on_focus = False
        self._rows = RowList(self._row)
        self._rows.can_focus = False
        self._folder, self._names, self._moved = "", list[str](), False
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "Open an image, a folder or a data set"
            yield self._field
            yield Static(id="problem", markup=False)
            yield self._rows
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self.on_input_changed()

    @property
    def _typed(self) -> str:
        # A file dragged into a terminal arrives in quotes.
        return self._field.value.strip().strip("'\"")

    def on_input_changed(self) -> None:
        folder, start = os.path.split(self._typed)
        entries = list[tuple[bool, str]]()
        with (
            suppress(OSError, ValueError, RuntimeError),
            os.scandir(Path(folder).expanduser()) as found,
        ):
            entries = [(not each.is_dir(), each.name) for each in found]
        names = [
            name + "/" * (not is_file)
            for is_file, name in sorted(entries)
            if start.casefold() in name.casefold() and (name[0] != "." or start.startswith("."))
        ]
        self._folder, self._moved = folder, False
        self._names = names if start else [_HERE, _ABOVE, *names]
        self._rows.set_count(len(self._names))
        self._rows.move_to(0)

    def on_row_list_chosen(self) -> None:
        self._moved = True
        self.action_look_inside() if self._highlighted.endswith("/") else self.action_open()

    def action_move(self, rows: int) -> None:
        self._moved = True
        self._rows.action_move(rows)

    def action_look_inside(self) -> None:
        if self._names:
            ending = "/" if self._highlighted.endswith("/") else ""
            self._field.value = os.path.normpath(self._highlighted).rstrip("/") + ending
            self._field.action_end()

    def action_open(self) -> None:
        typed = self._typed
        is_whole = typed == "demo" or os.path.lexists(os.path.expanduser(typed))  # noqa: PTH111
        is_chosen = self._moved or self._rows.cursor
        self._open(typed if is_whole and not is_chosen else self._highlighted)

    @property
    def _highlighted(self) -> str:
        if not self._names:
            return self._typed
        return os.path.join(self._folder, self._names[self._rows.cursor])  # noqa: PTH118

    def _row(self, place: int, _width: int) -> Text:
        name = self._names[place]
        aside = {_HERE: "  this folder", _ABOVE: "  the folder above"}.get(name, "")
        return Text.assemble((one_line(name), "bold" if name.endswith("/") else ""), (aside, "dim"))

    @work(exclusive=True)
    async def _open(self, location: str) -> None:
        problem, choice = self.query_one("#problem", Static), DatasetChoice(path=location)
        problem.update("Opening…")
        try:
            dataset = await in_background(lambda: load_choice(choice, seed=0))
        except (AskanceError, OSError, RuntimeError) as error:
            problem.update(one_line(str(error)))
        else:
            if self.is_active:
                for note in filter(None, [dataset.refusal, *dataset.notes]):
                    self.app.notify(one_line(note), severity="warning", markup=False)
                self.dismiss((choice, dataset))
