"""What the steps have in common."""

from typing import ClassVar

from textual.containers import Container

from askance.engine import Study
from askance.tui.choices import Choices


class Step(Container):
    TITLE: ClassVar[str]
    HINT: ClassVar[str]
    """What a newcomer should do here."""

    def __init__(self, study: Study, choices: Choices) -> None:
        super().__init__(id=self.TITLE.lower())
        self.study = study
        self.choices = choices

    def enter(self) -> None:
        """The step has come into view: take the focus and catch up."""
        raise NotImplementedError
