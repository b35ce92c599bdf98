"""Turns a design into a plan. Nothing is written and nothing is spent."""

from collections.abc import Sequence

from askance.engine.asking.prompts import Prompt, load_prompt
from askance.engine.datasets.dataset import Dataset
from askance.engine.datasets.loading import load_choice
from askance.engine.design.design import Design
from askance.engine.errors import AskanceError, unknown
from askance.engine.images.conditions import make_conditions
from askance.engine.masking.settings import MaskSettings
from askance.engine.models.interface import Model
from askance.engine.models.registry import PROVIDERS, make_model
from askance.engine.monitor import Monitor
from askance.engine.running.plan import Plan
from askance.engine.running.subjects import gather_subjects
from askance.engine.running.trials import CAPTION_PROMPT, Arm, make_arm
from askance.store.file import Store

CAPTION_TOKENS = 512
MAX_TRIALS = 10_000_000


def make_plan(
    store: Store, design: Design, datasets: Sequence[Dataset] | None, monitor: Monitor
) -> Plan:
    if datasets is None:
        datasets = [load_choice(choice, design.seed) for choice in design.datasets]
    monitor.report("Checking models")
    notes: list[str] = []
    arms = _arms(design, notes)
    conditions = make_conditions(design.corruptions, design.severities, design.seed)
    asking = sum(arm.serves("open") for arm in arms)
    trials = sum(len(dataset.chosen_items) for dataset in datasets) * len(conditions) * asking
    if trials > MAX_TRIALS:
        raise AskanceError(f"{trials:,} trials pass the limit of {MAX_TRIALS:,}. Use --limit.")
    found = gather_subjects(datasets, store.catalog, design.image_size, monitor)
    plan = Plan(
        design,
        list(found.subjects.values()),
        conditions,
        arms,
        store.answers,
        found.skipped,
        notes + found.notes,
        found.vocabularies,
    )
    for load in plan.workloads:
        load.check_priced(design.max_cost)
    return plan


def _arms(design: Design, notes: list[str]) -> list[Arm]:
    for provider in design.providers.keys() - PROVIDERS.keys():
        raise unknown("provider", provider, PROVIDERS)
    models = [make_model(choice, design) for choice in design.models]
    for model in models:
        if model.largest_image and design.image_size > model.largest_image:
            raise AskanceError(
                f"{model.name} may shrink images over {model.largest_image} px, which would "
                f"weaken the corruption. Use --image-size {model.largest_image} or less."
            )
    for option in design.given():
        refusing = [model.name for model in models if option not in model.options]
        if len(refusing) == len(models):
            raise AskanceError(f"{', '.join(refusing)} does not take {option}. Remove it.")
        if refusing:
            notes.append(f"{option} does not apply to {', '.join(refusing)}.")

    arms: dict[str, Arm] = {}
    cannot_mask: list[AskanceError] = []
    for model in models:
        names = [model.default_prompt if name == "default" else name for name in design.prompts]
        for mask in _masks(model, design, cannot_mask):
            for prompt in [*(_prompt(name, model, design) for name in names), CAPTION_PROMPT]:
                arm = make_arm(model, prompt, mask, _token_limit(model, prompt), design.image_size)
                arms.setdefault(arm.setup.id, arm)
    if cannot_mask and not any(arm.mask for arm in arms.values()):
        raise cannot_mask[0]
    notes += dict.fromkeys(map(str, cannot_mask))
    return list(arms.values())


def _prompt(name: str, model: Model, design: Design) -> Prompt:
    prompt = load_prompt(name, design)
    if prompt.confidence == "token" and not (model.local or model.choice.logprobs):
        cure = "Pass --logprobs." if "logprobs" in model.options else "Choose another prompt."
        raise AskanceError(f"{model.name} would give no token probabilities. {cure}")
    if prompt.samples and model.choice.temperature == 0:
        raise AskanceError("At temperature 0 all samples agree. Raise it, or leave it unset.")
    return prompt


def _masks(model: Model, design: Design, refusals: list[AskanceError]) -> list[MaskSettings | None]:
    masks: list[MaskSettings | None] = []
    for name in design.masks:
        try:
            masks.append(None if name == "none" else model.mask_settings(name, design.masking))
        except AskanceError as refusal:
            if "none" not in design.masks:
                raise
            refusals.append(refusal)
    return masks


def _token_limit(model: Model, prompt: Prompt) -> int:
    visible = (
        CAPTION_TOKENS
        if prompt == CAPTION_PROMPT
        else max(model.answer_tokens, prompt.reply_tokens)
    )
    return model.token_limit(visible)
