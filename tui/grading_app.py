"""The grading queue on its own, for `askance grade`."""

from askance.engine import Study
from askance.engine.grading.desk import Pile
from askance.tui.base_app import BaseApp
from askance.tui.screens.queue import QueueScreen


class GradingApp(BaseApp):
    def __init__(self, study: Study, pile: Pile, graphics: str = "blocks") -> None:
        super().__init__(graphics)
        self._queue = QueueScreen(study, pile)

    def on_mount(self) -> None:
        self.push_screen(self._queue, lambda _: self.exit())
