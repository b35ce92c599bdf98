"""The keys that work here, taken from the bindings, and what each figure means."""

from collections.abc import Iterable

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from askance.engine.packaged import packaged_toml


class HelpScreen(ModalScreen[None]):
    AUTO_FOCUS = "VerticalScroll"
    BINDINGS = [Binding("escape,question_mark,f1,q", "dismiss", "Close")]

    def __init__(self, bindings: Iterable[ActiveBinding]) -> None:
        super().__init__()
        self._active = list(bindings)

    def compose(self) -> ComposeResult:
        keys: dict[str, list[str]] = {}
        for node, binding, _, _ in self._active:
            if binding.description and type(node).__module__.startswith("askance"):
                meaning = binding.tooltip or binding.description
                keys.setdefault(meaning, []).append(self.app.get_key_display(binding))
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "Help"
            yield Static(_section("Keys", [(" ".join(each), text) for text, each in keys.items()]))
            yield Static(_section("\nFigures", packaged_toml("glossary.toml").items()))
        yield Footer()


def _section(title: str, rows: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(width=18)
    table.add_row(Text.assemble((title, "bold underline")))
    for name, meaning in rows:
        table.add_row(Text(name, "bold"), Text(meaning))
    return table
