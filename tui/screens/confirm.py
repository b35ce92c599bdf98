"""Asks before money is spent, or answers are removed."""

import time

from textual import events
from textual.app import ComposeResult
from textual.widgets import Static

from askance.engine.text import one_line
from askance.tui.keys import key
from askance.tui.screens.modal import Modal
from askance.tui.widgets.footer import KeyBar

QUIET_SECONDS = 0.5


class ConfirmScreen(Modal[bool]):
    # Not enter: that key opens this screen, and may still be held down.
    BINDINGS = [
        key("y", "send", "Yes", "Go ahead"),
        key("n,escape", "dismiss(False)", "Cancel", name="do_not_send"),
    ]

    def __init__(self, question: str, verb: str, lines: list[str]) -> None:
        super().__init__()
        self._shown = time.monotonic()
        self._question = question
        self._text = "\n".join([*map(one_line, lines), "", f"Press y to {verb}, or n to cancel."])

    def on_key(self, event: events.Key) -> None:
        if event.is_printable and not self.is_armed:
            self._shown = time.monotonic()

    @property
    def is_armed(self) -> bool:
        """It opens when planning ends, perhaps over a field, so keys typed ahead must not count."""
        return time.monotonic() - self._shown > QUIET_SECONDS

    def action_send(self) -> None:
        if self.is_armed:
            self.dismiss(True)

    def compose(self) -> ComposeResult:
        dialog = Static(self._text, markup=False, classes="dialog short")
        dialog.border_title = self._question
        yield dialog
        yield KeyBar()
