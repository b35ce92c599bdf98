"""Asks for an image, a folder or a data set."""

from collections.abc import Iterable
from pathlib import Path

from rich.style import Style
from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import DirectoryTree, Footer, Input, Static, Tree
from textual.widgets.directory_tree import DirEntry
from textual.widgets.tree import TreeNode

from askance.engine import AskanceError, Dataset, open_dataset
from askance.engine.text import one_line, printable
from askance.tui.background import in_background


class Files(DirectoryTree):
    ICON_NODE, ICON_NODE_EXPANDED, ICON_FILE = "▸ ", "▾ ", "  "
    BINDINGS = [
        Binding("enter", "screen.open_highlighted", "Open"),
        Binding("space,right", "toggle_node", "Look inside"),
        Binding("backspace,left", "parent", "Folder above"),
    ]

    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        return [path for path in paths if not path.name.startswith(".")]

    def render_label(self, node: TreeNode[DirEntry], base_style: Style, style: Style) -> Text:
        label = super().render_label(node, base_style, style)
        label.plain = printable(label.plain).replace("\n", " ")
        return label

    def action_parent(self) -> None:
        self.path = Path(self.path).resolve().parent


class OpenScreen(ModalScreen[Dataset]):
    AUTO_FOCUS = "Input"
    BINDINGS = [Binding("escape", "dismiss", "Cancel"), Binding("down", "app.focus_next", "Browse")]

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "Open an image, a folder or a data set"
            yield Input(placeholder="Type a path or `demo`, or press ↓ to browse", compact=True)
            yield Static(id="problem", markup=False)
            yield Files(Path.cwd())
        yield Footer()

    @on(Tree.NodeHighlighted)
    def _highlighted(self, event: Tree.NodeHighlighted[DirEntry]) -> None:
        if event.node.data and self.query_one(Files).has_focus:
            self.query_one(Input).value = one_line(str(event.node.data.path))

    @on(Input.Submitted)
    def _typed(self, event: Input.Submitted) -> None:
        # A file dragged into a terminal arrives in quotes.
        if location := event.value.strip().strip("'\""):
            self._open(location)

    def action_open_highlighted(self) -> None:
        node = self.query_one(Files).cursor_node
        if node and node.data:
            self._open(node.data.path)

    @work(exclusive=True)
    async def _open(self, location: str | Path) -> None:
        problem = self.query_one("#problem", Static)
        problem.update("Opening…")
        try:
            dataset = await in_background(lambda: open_dataset(location))
        except (AskanceError, OSError) as error:
            problem.update(one_line(str(error)))
        else:
            if self.is_active:
                self.dismiss(dataset)
