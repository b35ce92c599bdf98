"""The uncertainty map over the image, and the masked answer beside the plain one."""

from functools import partial

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from askance.engine import Answer, AskanceError, Study
from askance.engine.errors import StoppedError
from askance.engine.masking.settings import ESTIMATORS
from askance.engine.running.pairing import Pair
from askance.engine.text import one_line
from askance.tui.background import in_background
from askance.tui.job import Job
from askance.tui.widgets import answer_text as show
from askance.tui.widgets.job_bar import JobBar
from askance.tui.widgets.picture import PictureView

_LEGEND = "Warmer is more uncertain. White tokens are masked."


class MaskScreen(ModalScreen[None]):
    BINDINGS = [
        Binding("m,escape", "dismiss", "Back", tooltip="Also cancels the estimate"),
        Binding("e", "estimator", "Other estimator"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, study: Study, answer: Answer) -> None:
        super().__init__()
        self.pair: Pair | None = None
        self._study = study
        self._answer = answer
        self._estimator = answer.setup.mask if answer.setup.mask in ESTIMATORS else ESTIMATORS[0]
        self._job: Job | None = None

    def compose(self) -> ComposeResult:
        item = self._answer.item
        where = "  " + one_line(f"{item.image} · {self._answer.condition}")
        yield Static(Text.assemble((one_line(item.question), "bold"), (where, "dim")), id="title")
        with Horizontal():
            for side in ("plain", "masked"):
                with Vertical(id=side, classes="panel"):
                    yield PictureView()
                    with VerticalScroll(classes="reply"):
                        yield Static()
        yield JobBar(lambda: self._job, lambda: _LEGEND if self.pair else "")
        yield Footer()

    def on_mount(self) -> None:
        self.query_one("#plain").border_title = "Plain"
        self._view("plain").show(lambda: self._study.picture(self._answer)[0])
        if self._answer.setup.mask == "none":
            self._write("plain", self._answer)
        self._compare()

    def on_unmount(self) -> None:
        self._stop()

    def action_estimator(self) -> None:
        self._estimator = ESTIMATORS[(ESTIMATORS.index(self._estimator) + 1) % len(ESTIMATORS)]
        self._compare()

    def _stop(self) -> None:
        if self._job:
            self._job.stop()

    @work(exclusive=True)
    async def _compare(self) -> None:
        self._stop()
        estimator, panel, view = self._estimator, self.query_one("#masked"), self._view("masked")
        self.pair, self._job = None, Job(self._study)
        panel.border_title = f"Masked by {estimator}"
        self.query_one("#masked .reply Static", Static).update("")
        view.say("Working. Escape cancels.")
        try:
            run = await self._job.carry_out(
                lambda _: self._study.plan_pair(self._answer, estimator)
            )
            if run is None:
                return
            for reason in run.progress.stops.values():
                raise AskanceError(reason)
            pair = self.pair = await in_background(partial(self._study.pair, run.plan))
        except AskanceError as error:
            view.say(str(error))
        except StoppedError:
            pass
        else:
            panel.border_title = f"Masked by {estimator}: {pair.masked_fraction:.0%} of tokens"
            view.show(lambda: pair.overlay)
            self._write("plain", pair.plain)
            self._write("masked", pair.masked)

    def _view(self, side: str) -> PictureView:
        return self.query_one(f"#{side} PictureView", PictureView)

    def _write(self, side: str, answer: Answer) -> None:
        lines = [
            show.reply(self._study, answer),
            Text(show.confidences(answer)),
            show.standing(answer),
        ]
        self.query_one(f"#{side} .reply Static", Static).update(
            Text("\n").join(filter(None, lines))
        )
