"""The app's frame: five steps, the line that reports on model work, and the keys for both."""

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import ContentSwitcher, Footer, Static, Tab, Tabs

from askance.engine import AskanceError, Dataset, Study
from askance.engine.errors import StoppedError
from askance.engine.running.plan import Plan
from askance.engine.running.run import Run
from askance.engine.text import counted, one_line
from askance.tui.base_app import BaseApp
from askance.tui.choices import Choices
from askance.tui.job import Job
from askance.tui.screens.confirm import ConfirmScreen
from askance.tui.steps.answers import AnswersStep
from askance.tui.steps.ask import AskStep
from askance.tui.steps.corrupt import CorruptStep
from askance.tui.steps.images import ImagesStep
from askance.tui.steps.statistics import StatisticsStep
from askance.tui.steps.step import Step
from askance.tui.widgets.job_bar import JobBar

_STEPS: list[type[Step]] = [ImagesStep, CorruptStep, AskStep, AnswersStep, StatisticsStep]
_MOST_PROBLEMS_SHOWN = 3


class AskanceApp(BaseApp):
    BINDINGS = [
        Binding("left_square_bracket", "step(-1)", show=False),
        Binding(
            "right_square_bracket",
            "step(1)",
            "Step",
            key_display="[ ]",
            tooltip="Previous and next step",
        ),
        Binding("s", "stop", "Stop", tooltip="Stop asking. Starting again resumes"),
    ]

    def __init__(
        self,
        study: Study,
        dataset: Dataset,
        *,
        base_url: str | None = None,
        max_cost: float | None = None,
    ) -> None:
        super().__init__()
        self.study = study
        self.job: Job | None = None
        self.choices = Choices(dataset, base_url=base_url or "", max_cost=max_cost)
        self.steps = [kind(study, self.choices) for kind in _STEPS]
        self.step = self.steps[0]
        self._tabs = Tabs(*(Tab(step.TITLE, id=f"to-{step.id}") for step in self.steps))
        self._tabs.can_focus = False
        self._switcher = ContentSwitcher(*self.steps, initial=self.step.id)

    def compose(self) -> ComposeResult:
        with Horizontal(id="header"):
            yield Static(self.title, id="name")
            yield self._tabs
            yield Static(one_line(self.study.path.name), id="file", markup=False)
        yield self._switcher
        yield JobBar(lambda: self.job, lambda: self.step.HINT)
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self.step.enter()

    @property
    def busy(self) -> bool:
        return bool(self.job and not self.job.over)

    def stop_runs(self) -> list[Run]:
        """For quitting: stop model work, and hand back what may still be finishing."""
        if self.job:
            self.job.stop()
        return [self.job.run] if self.job and self.job.run and not self.job.run.finished else []

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab.id == self._tabs.active:
            self._show(next(step for step in self.steps if f"to-{step.id}" == event.tab.id))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.busy if action == "stop" else True

    def action_step(self, offset: int) -> None:
        place = self.steps.index(self.step) + offset
        if 0 <= place < len(self.steps):
            self._show(self.steps[place])

    def action_stop(self) -> None:
        if self.job:
            self.job.stop()

    def action_ask(self) -> None:
        if self.busy:
            self.notify("A run is under way. Press s to stop it first.", severity="warning")
        elif not all(item.question for item in self.choices.chosen_dataset().chosen_items):
            self.notify("These images have no question. Press / and type one.", severity="warning")
        else:
            self.job = Job(self.study)
            self._ask(self.job)

    def _show(self, step: Step) -> None:
        if step is not self.step:
            self.step = step
            self._switcher.current = step.id
            self._tabs.active = f"to-{step.id}"
            step.enter()

    @work
    async def _ask(self, job: Job) -> None:
        self.refresh_bindings()
        try:
            design, dataset = self.choices.design(), self.choices.chosen_dataset()
            run = await job.carry_out(
                lambda monitor: self.study.plan(design, [dataset], monitor), self._approve
            )
            if run:
                self._report(run)
        except AskanceError as error:
            self._warn([str(error)])
        except StoppedError:
            pass
        job.over = True
        self.refresh_bindings()

    async def _approve(self, plan: Plan) -> bool:
        plan.check_ready()
        self._warn([*plan.notes, *(f"Skipped {problem}" for problem in plan.skipped)])
        if plan.spends and not await self.push_screen_wait(ConfirmScreen(plan.describe())):
            return False
        answers = next(step for step in self.steps if isinstance(step, AnswersStep))
        answers.expect_answers()
        if isinstance(self.step, AskStep) and len(self.screen_stack) == 1:
            self._show(answers)
        return True

    def _report(self, run: Run) -> None:
        progress = run.progress
        problems = [f"Stopped {name}: {reason}" for name, reason in progress.stops.items()]
        if progress.failed:
            problems.append(f"{counted(progress.failed, 'trial')} failed: {progress.last_error}")
        self._warn([*problems, *(f"Skipped {problem}" for problem in progress.skipped)])
        left = f" Start again for the other {progress.remaining:,}." if progress.remaining else ""
        news = f"{counted(progress.answered, 'new answer')}.{left}"
        self.notify(news if progress.total else "All of these are answered already.")

    def _warn(self, problems: list[str]) -> None:
        shown = [one_line(problem) for problem in problems[:_MOST_PROBLEMS_SHOWN]]
        if more := len(problems) - len(shown):
            shown.append(f"And {more:,} more. `askance run --dry-run` lists them.")
        for problem in shown:
            self.notify(problem, severity="warning", timeout=12, markup=False)
