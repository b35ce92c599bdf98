"""Asks before money is spent."""

from textual.app import ComposeResult
from textual.widgets import Static

from askance.engine.text import one_line
from askance.tui.keys import key
from askance.tui.screens.modal import Modal
from askance.tui.widgets.footer import KeyBar


class ConfirmScreen(Modal[bool]):
    # Not enter: that key opens this screen, and may still be held down.
    BINDINGS = [
        key("y", "dismiss(True)", "Send", name="send"),
        key("n,escape", "dismiss(False)", "Cancel", name="do_not_send"),
    ]

    def __init__(self, lines: list[str]) -> None:
        super().__init__()
        self._text = "\n".join([*map(one_line, lines), "", "Press y to send, or n to cancel."])

    def compose(self) -> ComposeResult:
        dialog = Static(self._text, markup=False, classes="dialog short")
        dialog.border_title = "Send these requests?"
        yield dialog
        yield KeyBar()
