"""What the app opens on: where the user left off, or the latest run if that came later."""

from contextlib import suppress
from typing import Any

from askance.engine import AskanceError, Design, Study
from askance.engine.datasets.loading import load_choice
from askance.engine.design.design import checked
from askance.engine.design.options import DatasetChoice
from askance.engine.models.registry import PROVIDERS
from askance.tui.choices import Choices

_CARRIED = {
    *("prompts", "templates", "samples", "masking", "decoding"),
    *("image_size", "seed", "limits", "providers"),
}
_SUBSET = ("limit", "ids", "question", "task")
# The app asks directly and on this machine. None of these changes a trial's key.
_BATCH_ONLY = dict.fromkeys(["batch_api", "ray", "workers"])


def opening_choices(given: dict[str, Any], state: dict[str, Any], study: Study | None) -> Choices:
    """`given` is the data set that the command names, and `state` the user's bookmark.

    There is no study yet if its file does not exist.
    """
    latest = None
    with suppress(AskanceError):  # An upgraded study may list names that only an import has.
        latest = study.latest_design() if study else None
    if latest and latest.started > str(state.get("saved", "")):
        state = {}
    seed, choices = latest.design.seed if latest else 0, None
    if not any(given.values()):
        with suppress(AskanceError):
            if "origin" in state:
                choices = _of_dataset(checked(DatasetChoice, state["origin"]), seed)
            elif latest and latest.has_datasets:
                choices = _of_dataset(latest.design.datasets[0], seed)
    choices = choices or _of_dataset(checked(DatasetChoice, given), seed)
    if study and latest and not given["path"] and choices.origin.path == "demo":
        choices.lacks_dataset = "demo" not in study.names("dataset")
    if latest:
        _take_design(choices, latest.design)
    choices.restore(state)
    if given["path"]:
        choices.place.stored_cursor = None
    elif not state and study and study.has_answers():
        choices.place.stored_cursor = 0
    return choices


def _of_dataset(choice: DatasetChoice, seed: int) -> Choices:
    """The whole data set, with the choice's subset ticked and its question typed."""
    origin = choice.model_copy(update=dict.fromkeys(_SUBSET))
    choices = Choices(load_choice(origin, seed), origin)
    if choice == origin:
        return choices
    asked, items = load_choice(choice, seed), choices.dataset.items
    if choice.question:
        choices.question, choices.task = choice.question, asked.items[0].task
        images = {item.image.name for item in asked.chosen_items}
        ticked = {place for place, item in enumerate(items) if item.image.name in images}
    else:
        ticked = set(asked.places)
    choices.ticked = ticked if len(ticked) < len(items) else set()
    return choices


def _take_design(choices: Choices, design: Design) -> None:
    askable = PROVIDERS.keys() - {"custom"}
    models = [each.model_copy(update=_BATCH_ONLY) for each in design.models]
    choices.carried_models = [each for each in models if each.provider in askable]
    names = list(dict.fromkeys(each.name for each in choices.carried_models))
    choices.models = names or choices.models
    choices.corruptions, choices.severities = list(design.corruptions), list(design.severities)
    choices.masks, choices.decoders = list(design.masks), list(design.decoders)
    choices.carried = design.model_dump(mode="json", include=_CARRIED, exclude_defaults=True)
    choices.max_cost = design.max_cost
    choices.place.corruption = design.corruptions[0]
