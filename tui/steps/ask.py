"""Choose models and the question, and start."""

import asyncio
from functools import partial

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Select, Static

from askance.engine import AskanceError, Design
from askance.engine.decoding.catalog import DECODERS
from askance.engine.design.options import DEFAULT_MODEL, TASKS
from askance.engine.design.saving import write_design
from askance.engine.display.runs_layout import other_settings
from askance.engine.errors import StoppedError
from askance.engine.images.conditions import make_conditions
from askance.engine.masking.settings import CONTROLS, MASK_NAMES
from askance.engine.monitor import Monitor
from askance.engine.text import counted, one_line
from askance.tui.background import in_background
from askance.tui.base_app import complain
from askance.tui.keys import before_typing, key
from askance.tui.runs import Order
from askance.tui.screens.saving import ask_and_save
from askance.tui.steps.step import ShowCases, Step
from askance.tui.widgets.tick_list import TickList

_MODELS = [
    (DEFAULT_MODEL, "SmolVLM-500M (local, 1 GB)"),
    ("hf/HuggingFaceTB/SmolVLM-256M-Instruct", "SmolVLM-256M (local, 0.5 GB)"),
]
_MASK_NOTES = {"probe": "quick", "pgd": "slow", "dropout": "slow"} | dict.fromkeys(
    CONTROLS, "control"
)
_MASKS = [("none", "no mask"), *((name, f"{name} ({_MASK_NOTES[name]})") for name in MASK_NAMES)]
_FREE = "Local models are free, and download on first use. Stored answers are not asked again."
_LACKS_DATASET = "The latest run's data set was not found. Open it with o in Images."
_TYPING_SECONDS = 0.3


class AskStep(Step):
    HINT = "Tick models, type a question if you want your own, and press enter to start."
    BINDINGS = [
        key("enter", "start", "Start", "Start the run"),
        before_typing(
            key("slash", "type('question')", "Question", "Type your own question", name="question")
        ),
        before_typing(key("plus", "type('model')", "Add a model", name="add_model")),
        before_typing(
            key("w", "save", "Save", "Save these choices as a study file for `askance run`")
        ),
        key("r", "reset", meaning="Drop the latest run's other settings", name="reset_settings"),
        key("escape", "leave_field"),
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
            task = Select(
                tasks, value=self.choices.task, allow_blank=False, compact=True, classes="panel"
            )
            task.border_title = "Its task"
            yield task
        yield Static(id="size")
        yield Static(id="carried", markup=False)
        yield Static(id="cost", markup=False)

    def enter(self) -> None:
        question = self.query_one("#question", Input)
        question.value = self.choices.question
        has_questions = bool(self.choices.previewed.question)
        question.placeholder = (
            "Leave empty to use the set's own" if has_questions else "What do you want to ask?"
        )
        (self._models if has_questions or question.value else question).focus()
        self._describe()

    def action_start(self) -> None:
        dataset = self.choices.chosen_dataset()
        if not all(item.question for item in dataset.chosen_items):
            self.notify("These images have no question. Type one.", severity="warning")
            self.action_type("question")
            return
        self._models.focus()
        try:
            make_plan = partial(self.study.plan, self._design_to_record(), [dataset])
        except AskanceError as error:
            complain(self, error)
        else:
            self.runs.start(Order(make_plan, partial(self.post_message, ShowCases())))

    def _design_to_record(self) -> Design:
        try:
            return self.choices.as_study_file()
        except AskanceError:  # The ticked items have no ids, so only the set's name is recorded.
            return self.choices.design()

    def action_reset(self) -> None:
        self.choices.carried, self.choices.carried_models = {}, []
        self._describe()

    async def action_save(self) -> None:
        try:
            write = partial(write_design, self.choices.as_study_file())
        except AskanceError as error:
            complain(self, error)
        else:
            hint = f"`askance run FILE --db {self.study.path}` then asks the same, in this study."
            await ask_and_save(self, "Save as a study file", hint, "study.toml", write)

    def action_type(self, field: str) -> None:
        self.screen.set_focus(self.query_one(f"#{field}"))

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
        self._describe()

    @on(Input.Submitted, "#question")
    def _submit(self, event: Input.Submitted) -> None:
        self.choices.question = event.value
        self.action_start()

    @on(Input.Changed, "#question")
    def _question_changed(self, event: Input.Changed) -> None:
        was_own, self.choices.question = bool(self.choices.question.strip()), event.value
        # Counting a large data set's images again at every letter would slow the typing.
        if was_own != bool(event.value.strip()):
            self._describe()
        else:
            self._price()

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
            Text(f"{one_line(choices.dataset.name)}: {product}", "bold")
        )
        models = [each.given() for each in choices.carried_models if each.name in choices.models]
        settings = other_settings(choices.carried | {"models": models})
        lines = [_LACKS_DATASET] if choices.lacks_dataset else []
        if settings:
            lines.append(f"As in the latest run (r drops these): {' · '.join(settings)}")
        carried = self.query_one("#carried", Static)
        carried.display = bool(lines)
        carried.update("\n".join(map(one_line, lines)))
        self._price()

    @work(exclusive=True)
    async def _price(self) -> None:
        """Only hosted models are planned for, since a local one would have to be fetched."""
        cost = self.query_one("#cost", Static)
        hosted = [name for name in self.choices.models if not name.lower().startswith("hf/")]
        cost.update("Counting…" if hosted else _FREE)
        if not hosted:
            return
        await asyncio.sleep(_TYPING_SECONDS)
        try:
            design = self.choices.design(models=hosted, masks="none", decoders="greedy")
            dataset = self.choices.chosen_dataset()
            with Monitor() as monitor:
                plan = await in_background(
                    partial(self.study.plan_exploring, design, dataset, monitor)
                )
            lines = [load.describe() for load in plan.workloads]
        except (AskanceError, StoppedError) as error:
            lines = [str(error)]
        cost.update("\n".join(map(one_line, lines)))
