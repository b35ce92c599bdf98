"""The app's frame: its steps, the line that reports on model work, and the keys for both."""

import asyncio
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.widgets import Static, Tab, Tabs

from askance.engine.errors import AskanceError
from askance.engine.text import one_line
from askance.tui.base_app import BaseApp
from askance.tui.bookmark import Bookmark
from askance.tui.keys import key
from askance.tui.widgets.footer import KeyBar

if TYPE_CHECKING:
    from askance.engine import Study
    from askance.tui.choices import Choices
    from askance.tui.runs import Runs
    from askance.tui.steps.step import ShowCases, ShowLadder, Step

# Named, not imported: each loads when it is first shown, and none before the first frame.
STEPS = ("explore", "images", "corrupt", "ask", "answers", "statistics")


class AskanceApp(BaseApp):
    BINDINGS = [
        key("right_square_bracket", "step(1)", "Step", "Next step", name="next_step", display="]"),
        key("left_square_bracket", "step(-1)", meaning="Previous step", name="previous_step"),
        key("p", "pause", meaning="Pause or resume the run"),
        key("s", "stop", meaning="Stop the run"),
    ]

    study: "Study"
    choices: "Choices"

    def __init__(
        self,
        path: Path,
        open_study: "Callable[[], tuple[Study, Choices]]",
        step: str = STEPS[0],
        graphics: str = "blocks",
    ) -> None:
        """`open_study` is called once the frame is on screen. If it fails, the app exits."""
        super().__init__(graphics)
        self.step: Step | None = None
        self.failure: AskanceError | OSError | None = None
        self._path, self._open_study = path, open_study
        self._steps: dict[str, Step] = {}
        self._turning = asyncio.Lock()
        tabs = (Tab(name.title(), id=f"to-{name}") for name in STEPS)
        self._tabs = Tabs(*tabs, active=f"to-{step if step in STEPS else STEPS[0]}")
        self._tabs.can_focus = False
        self._body = Container(id="steps")

    @cached_property
    def runs(self) -> "Runs":
        from askance.tui.runs import Runs

        return Runs(self, self.study)

    def compose(self) -> ComposeResult:
        with Horizontal(id="header"):
            yield Static(self.title, id="name")
            yield self._tabs
            yield Static(one_line(self._path.name), id="file", markup=False)
        yield self._body
        yield KeyBar()

    async def on_ready(self) -> None:
        try:
            self.study, self.choices = self._open_study()
        except (AskanceError, OSError) as error:
            self.failure = error
            self.exit()
            return
        from askance.tui.widgets.job_bar import JobBar

        await self._body.screen.mount(JobBar(lambda: self.runs.job, self._hint), after=self._body)
        await self.show(self._tabs.active.removeprefix("to-"))

    def on_unmount(self) -> None:
        if self.step:
            Bookmark.of_study(self._path).write(self.choices.remembered())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.step is not None or action not in ("step", "pause", "stop")

    async def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if self.step and event.tab.id == self._tabs.active:
            await self.show(self._tabs.active.removeprefix("to-"))

    async def on_show_cases(self, message: "ShowCases") -> None:
        from askance.tui.steps.answers import AnswersStep

        if message.ids is None and (self.choices.place.step != "ask" or len(self.screen_stack) > 1):
            return
        if isinstance(step := await self.show("answers"), AnswersStep):
            step.list_cases(message.ids, message.title)

    async def on_show_ladder(self, message: "ShowLadder") -> None:
        from askance.tui.steps.explore import ExploreStep

        if isinstance(step := await self.show("explore"), ExploreStep):
            step.turn_to(message.answer)

    async def action_step(self, offset: int) -> None:
        place = STEPS.index(self.choices.place.step) + offset
        await self.show(STEPS[place % len(STEPS)])

    def action_pause(self) -> None:
        self.runs.pause_or_resume()

    def action_stop(self) -> None:
        self.runs.stop()

    async def show(self, name: str) -> "Step":
        async with self._turning:
            if name not in self._steps:
                kind = resolve_name(f"askance.tui.steps.{name}:{name.title()}Step")
                self._steps[name] = kind(name, self.study, self.choices, self.runs)
                self._steps[name].display = False
                await self._body.mount(self._steps[name])
            step = self._steps[name]
            if step is not self.step:
                self.step, self.choices.place.step = step, name
                for each in self._steps.values():
                    each.display = each is step
                self._tabs.active = f"to-{name}"
                step.enter()
            return step

    def _hint(self) -> str:
        return self.runs.status or (self.step.hint if self.step else "")
