"""The keys that work here, taken from the bindings, and what each figure means."""

from collections.abc import Iterable
from dataclasses import replace

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import ActiveBinding
from textual.containers import VerticalScroll
from textual.widgets import Static

from askance.engine.packaged import packaged_toml
from askance.tui.keys import key
from askance.tui.screens.modal import Modal
from askance.tui.widgets.footer import KeyBar


class HelpScreen(Modal[None]):
    AUTO_FOCUS = "VerticalScroll"
    BINDINGS = [
        key("escape,question_mark,f1,q", "dismiss", "Close", name="close_help"),
    ]

    def __init__(self, bindings: Iterable[ActiveBinding]) -> None:
        super().__init__()
        self._active = list(bindings)

    def compose(self) -> ComposeResult:
        keys: dict[str, list[str]] = {}
        for _, binding, _, _ in self._active:
            # The footer may let one entry stand for several keys. Here each has its own.
            shown = self.app.get_key_display(replace(binding, key_display=None))
            keys.setdefault(binding.tooltip or binding.description, []).append(shown)
        keys["Search all commands"] = ["^p"]
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "Help"
            yield Static(_section("Keys", [(" ".join(each), text) for text, each in keys.items()]))
            yield Static(_section("\nFigures", packaged_toml("glossary.toml").items()))
        yield KeyBar()


def _section(title: str, rows: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(width=18)
    table.add_row(Text.assemble((title, "bold underline")))
    for name, meaning in rows:
        table.add_row(Text(name, "bold"), Text(meaning))
    return table
