"""What the two apps share."""

from textual.app import App
from textual.binding import Binding

from askance.tui.screens.help import HelpScreen


class BaseApp(App[None]):
    TITLE = "askance"
    CSS_PATH = "askance.tcss"
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    BINDINGS = [Binding("question_mark,f1", "help", "Help"), Binding("q", "quit", "Quit")]

    def action_help(self) -> None:
        self.push_screen(HelpScreen(self.screen.active_bindings.values()))
