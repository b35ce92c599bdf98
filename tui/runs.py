"""Starts, pauses and reports on the app's one run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textual.app import App

from askance.engine import AskanceError, Study
from askance.engine.errors import StoppedError
from askance.engine.monitor import Monitor
from askance.engine.planning.plan import Plan
from askance.engine.running.run import Run
from askance.engine.text import counted, one_line
from askance.tui.job import Job
from askance.tui.screens.confirm import ConfirmScreen

_MOST_PROBLEMS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Order:
    make_plan: Callable[[Monitor], Plan]
    on_start: Callable[[], object] = lambda: None


class Runs:
    def __init__(self, app: App[None], study: Study) -> None:
        self.job: Job | None = None
        self._app = app
        self._study = study
        self._order: Order | None = None
        self._paused = False

    @property
    def busy(self) -> bool:
        return bool(self.job and not self.job.over)

    @property
    def status(self) -> str:
        """While a run is paused."""
        if not self._paused or self.busy:
            return ""
        progress = self.job and self.job.run and self.job.run.progress
        left = f" with {progress.remaining:,} to ask" if progress else ""
        return f"Paused{left}. Press p to resume."

    def start(self, order: Order) -> None:
        if self.busy:
            self._app.notify("A run is under way. Press s to stop it first.", severity="warning")
            return
        self.job, self._order, self._paused = Job(self._study), order, False
        self._app.run_worker(self._carry_out(self.job, order))

    def stop(self) -> None:
        if not (self.busy or self._paused):
            self._app.notify("Nothing is running.")
        self._paused = False
        if self.job:
            self.job.stop()

    def pause_or_resume(self) -> None:
        """Answers are committed as they come, so to resume is to plan the same again."""
        if self.job and self.busy:
            self._paused = True
            self.job.stop()
        elif self._paused and self._order:
            self.start(Order(self._order.make_plan))
        else:
            self._app.notify("Nothing is running or paused. Start in Explore or Ask.")

    def finishing(self) -> list[Run]:
        """For quitting: stop model work, and hand back what may still be finishing."""
        if self.job:
            self.job.stop()
        return [self.job.run] if self.job and self.job.run and not self.job.run.finished else []

    async def _carry_out(self, job: Job, order: Order) -> None:
        try:
            if run := await job.carry_out(order.make_plan, partial(self._approve, order)):
                self._report(run)
        except AskanceError as error:
            self._warn([str(error)])
        except StoppedError:
            pass

    async def _approve(self, order: Order, plan: Plan) -> bool:
        plan.check_ready()
        self._warn([*plan.notes, *(f"Skipped {problem}" for problem in plan.skipped)])
        if plan.spends:
            screen = ConfirmScreen("Send these requests?", "send", plan.describe())
            if not await self._app.push_screen_wait(screen):
                return False
        order.on_start()
        return True

    def _report(self, run: Run) -> None:
        progress = run.progress
        self._paused &= bool(progress.remaining)
        problems = [f"Stopped {name}: {reason}" for name, reason in progress.stops.items()]
        if progress.failed:
            problems.append(f"{counted(progress.failed, 'trial')} failed: {progress.last_error}")
        self._warn([*problems, *(f"Skipped {problem}" for problem in progress.skipped)])
        left = f" Start again for the other {progress.remaining:,}." if progress.remaining else ""
        news = f"{counted(progress.answered, 'new answer')}.{left}"
        if removed := run.removed_answers():
            news += f" {removed:,} were removed earlier, and stay out of the figures."
        if progress.submitted:
            news += f" {progress.submitted:,} wait in batch jobs, which `askance jobs` collects."
        if not self._paused:
            self._app.notify(
                news if progress.total else "All of these are answered already.", timeout=3
            )

    def _warn(self, problems: list[str]) -> None:
        shown = [one_line(problem) for problem in problems[:_MOST_PROBLEMS_SHOWN]]
        if more := len(problems) - len(shown):
            shown.append(f"And {more:,} more. `askance run --dry-run` lists them.")
        for problem in shown:
            self._app.notify(problem, severity="warning", timeout=12, markup=False)
