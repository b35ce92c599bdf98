"""Step 3: choose models and the question, and start."""

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Select, Static

from askance.engine.decoding.catalog import DECODERS
from askance.engine.design.options import DEFAULT_MODEL, TASKS
from askance.engine.images.conditions import make_conditions
from askance.engine.masking.settings import CONTROLS, MASK_NAMES
from askance.engine.text import counted
from askance.tui.steps.step import Step
from askance.tui.widgets.tick_list import TickList

_MODELS = [
    (DEFAULT_MODEL, "SmolVLM-500M (local, 1 GB)"),
    ("hf/HuggingFaceTB/SmolVLM-256M-Instruct", "SmolVLM-256M (local, 0.5 GB)"),
]
_MASK_NOTES = {"probe": "quick", "pgd": "slow", "dropout": "slow"} | dict.fromkeys(
    CONTROLS, "control"
)
_MASKS = [("none", "no mask"), *((name, f"{name} ({_MASK_NOTES[name]})") for name in MASK_NAMES)]


class AskStep(Step):
    TITLE = "Ask"
    HINT = "Tick models, type a question if you want your own, and press enter to start."
    BINDINGS = [
        Binding("enter", "app.ask", "Start"),
        Binding("slash", "type('question')", "Question"),
        Binding("plus", "type('model')", "Add a model"),
        Binding("escape", "leave_field", "Leave the field", show=False),
    ]

    def compose(self) -> ComposeResult:
        models = {name: name for name in self.choices.models} | dict(_MODELS)
        self._models = TickList("Models", models.items(), self.choices.models)
        with Horizontal(id="asked"):
            yield self._models
            yield TickList("Masks", _MASKS, self.choices.masks).add_class("masks")
            decoders = [(name, name) for name in DECODERS]
            yield TickList("Decoders", decoders, self.choices.decoders).add_class("decoders")
        model = Input(
            placeholder="openai/NAME, anthropic/NAME, google/NAME, compatible/NAME or hf/NAME",
            id="model",
            classes="panel",
        )
        model.border_title = "Add a model"
        yield model
        server = Input(
            self.choices.base_url, "http://localhost:8000/v1", id="server", classes="panel"
        )
        server.border_title = "Server for compatible/ models"
        yield server
        with Horizontal(id="wording"):
            question = Input(id="question", classes="panel")
            question.border_title = "Question"
            yield question
            tasks = [(task, task) for task in TASKS]
            task = Select(tasks, allow_blank=False, compact=True, classes="panel")
            task.border_title = "Its task"
            yield task
        yield Static(id="size")

    def enter(self) -> None:
        question = self.query_one("#question", Input)
        has_questions = bool(self.choices.previewed.question)
        question.placeholder = (
            "Leave empty to use the set's own" if has_questions else "What do you want to ask?"
        )
        (self._models if has_questions or question.value else question).focus()
        self._describe()

    def action_type(self, field: str) -> None:
        self.query_one(f"#{field}").focus()

    @on(Input.Submitted, "#server")
    def action_leave_field(self) -> None:
        self._models.focus()

    @on(Input.Submitted, "#model")
    def _add_model(self, event: Input.Submitted) -> None:
        if name := event.value.strip():
            self._models.add_ticked(name, name)
        event.input.clear()
        self._describe()
        lacks_server = self.choices.needs_server and not self.choices.base_url
        (self.query_one("#server") if lacks_server else self._models).focus()

    @on(Input.Changed, "#server")
    def _server_changed(self, event: Input.Changed) -> None:
        self.choices.base_url = event.value

    @on(Input.Submitted, "#question")
    async def _start(self, event: Input.Submitted) -> None:
        self.choices.question = event.value
        await self.run_action("app.ask")

    @on(Input.Changed, "#question")
    def _question_changed(self, event: Input.Changed) -> None:
        was_own, self.choices.question = bool(self.choices.question.strip()), event.value
        if was_own != bool(event.value.strip()):
            self._describe()

    @on(Select.Changed)
    def _task_changed(self, event: Select.Changed) -> None:
        self.choices.task = TASKS[TASKS.index(event.value)]

    @on(TickList.Ticked)
    def _describe(self) -> None:
        choices = self.choices
        self.query_one("#server").display = choices.needs_server
        factors = {
            "item": len(choices.chosen_dataset().chosen_items),
            "condition": len(make_conditions(choices.corruptions, choices.severities, 0)),
            "model": len(choices.models),
            "mask setting": len(choices.masks),
            "decoder": len(choices.decoders),
        }
        product = " × ".join(counted(count, noun) for noun, count in factors.items())
        self.query_one("#size", Static).update(
            Text.assemble(
                (product, "bold"),
                "\nAnswers already in the study are not asked again. "
                "A local model downloads on first use.",
            )
        )
