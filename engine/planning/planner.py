"""Turns a design into a plan. Nothing is written and nothing is spent."""

from collections.abc import Sequence
from typing import Any

from askance.engine.datasets.dataset import Dataset
from askance.engine.datasets.loading import load_choice
from askance.engine.design.design import Design
from askance.engine.design.saving import design_fields
from askance.engine.errors import AskanceError
from askance.engine.images.conditions import make_conditions
from askance.engine.monitor import Monitor
from askance.engine.planning.arms import Crossing
from askance.engine.planning.plan import Plan
from askance.engine.planning.subjects import gather_subjects
from askance.engine.planning.trials import Arm, Subject
from askance.store.file import Store
from askance.store.records import StoredItem

MAX_TRIALS = 10_000_000


def make_plan(
    store: Store,
    design: Design,
    datasets: Sequence[Dataset] | None,
    monitor: Monitor,
    *,
    is_run: bool,
) -> Plan:
    described = datasets is None or "datasets" in design.model_fields_set
    if datasets is None:
        datasets = [load_choice(choice, design.seed) for choice in design.datasets]
    monitor.report("Checking models")
    crossing = Crossing(design)
    arms = crossing.arms()
    conditions = make_conditions(design.corruptions, design.severities, design.seed)
    asking = sum(arm.serves("open") for arm in arms)
    trials = sum(len(dataset.chosen_items) for dataset in datasets) * len(conditions) * asking
    if trials > MAX_TRIALS:
        raise AskanceError(f"{trials:,} trials pass the limit of {MAX_TRIALS:,}. Use --limit.")
    found = gather_subjects(datasets, store, design.image_size, monitor, is_run=is_run)
    names = [update.name for update in found.updates]
    record = _record(store, design, arms, names, described) if is_run else None
    plan = Plan(
        design,
        list(found.subjects.values()),
        conditions,
        arms,
        store,
        found.skipped,
        crossing.notes + found.notes,
        found.vocabularies,
        crossing.origins,
        record,
        found.updates,
    )
    return _within_limits(plan)


def _record(
    store: Store, design: Design, arms: list[Arm], datasets: list[str], described: bool
) -> dict[str, Any]:
    """The design, with each model's options in full and each data set's name in the study.

    `described` is false where the data sets were handed over in Python, and so have no path.
    """
    models = tuple(dict.fromkeys(arm.model.choice for arm in arms))
    shared = dict.fromkeys(design.given())
    resolved = design.model_copy(update=shared | {"models": models})
    record = design_fields(resolved, store.path.resolve().parent)
    has_paths = described and len(design.datasets) == len(datasets)
    choices = record["datasets"] if has_paths else [{}] * len(datasets)
    record["datasets"] = [
        choice | {"name": name} for choice, name in zip(choices, datasets, strict=True)
    ]
    return record


def plan_stored_item(store: Store, design: Design, item: StoredItem) -> Plan:
    """For an item whose image is in the study file, so that its data set need not be at hand."""
    if not store.catalog.has_image(item.source, design.image_size):
        raise AskanceError("This item's image is not in the study file. Open its data set.")
    crossing = Crossing(design)
    conditions = make_conditions(design.corruptions, design.severities, design.seed)
    subjects = [Subject.stored(item)]
    plan = Plan(design, subjects, conditions, crossing.arms(), store, notes=crossing.notes)
    return _within_limits(plan)


def _within_limits(plan: Plan) -> Plan:
    plan.store.answers.check_room(plan.pending + plan.reused, "This run")
    for load in plan.workloads:
        load.check_priced(plan.design.max_cost)
    return plan
