"""Screens that close once, however many keys were typed ahead."""

from typing import Any, TypeVar

from textual.await_complete import AwaitComplete
from textual.command import CommandPalette
from textual.screen import ModalScreen

Result = TypeVar("Result")


class Modal(ModalScreen[Result]):
    def dismiss(self, result: Result | None = None) -> AwaitComplete:
        """Textual would close whichever screen is on top by now, or fail if there is none."""
        is_on_top = self.app.screen_stack[-1:] == [self]
        return super().dismiss(result) if is_on_top else AwaitComplete()


class Palette(CommandPalette, Modal[Any]):
    pass
