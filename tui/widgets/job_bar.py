"""One line that says what the models are doing."""

from collections.abc import Callable

from rich.text import Text
from textual.widgets import Static

from askance.engine.text import one_line
from askance.tui.job import Job
from askance.tui.widgets.answer_text import bar

_BAR_CELLS = 12


class JobBar(Static):
    def __init__(self, current: Callable[[], Job | None], idle: Callable[[], str] = str) -> None:
        super().__init__()
        self._current = current
        self._idle = idle
        self._shown: Text | None = None

    def on_mount(self) -> None:
        self._poll()
        self.set_interval(0.15, self._poll)

    def _poll(self) -> None:
        job = self._current()
        line = _describe(job) if job and not job.over else Text(one_line(self._idle()), "dim")
        if line != self._shown:
            self._shown = line
            self.update(line, layout=False)


def _describe(job: Job) -> Text:
    if job.monitor.stopped:
        return Text("Stopping…")
    line = Text()
    if job.run and job.run.progress.total:
        progress = job.run.progress
        line += bar(progress.done / progress.total, _BAR_CELLS)
        line.append(f" {progress.done:,}/{progress.total:,}  {progress.summary()}  ")
    if activity := job.monitor.activity:
        share = "" if activity.fraction is None else f" {activity.fraction:.0%}"
        line.append(one_line(activity.label) + share, "bold")
        if activity.fraction is not None:
            line += Text(" ") + bar(activity.fraction, _BAR_CELLS)
        line.append(f" {one_line(activity.text)[-40:]}", "italic")
    line.append("  p pauses · s stops", "dim")
    return line
