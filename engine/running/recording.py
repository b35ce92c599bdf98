"""Writes into the study what a plan is about, and which answers belong to its run."""

from dataclasses import astuple

from askance.engine.grading.references import put_item, regrade
from askance.engine.planning.dataset_changes import DatasetUpdate
from askance.engine.planning.plan import Plan
from askance.store.file import Store
from askance.store.records import Setup, fingerprint


def register(plan: Plan, store: Store) -> int | None:
    """Store the items and setups, and record the run. Returns its number, or None for exploring.

    Exploring changes no item that the figures rest on.
    """
    with store.transaction():
        for vocabulary in plan.vocabularies:
            store.catalog.add_vocabulary(vocabulary)
        for item in plan.items:
            if plan.record is not None or not store.answers.any_counted(item.id):
                put_item(store, item)
        for setup in _setups(plan):
            store.catalog.add_setup(setup)
        run_id = None if plan.record is None else store.runs.start(_key(plan), "run", plan.record)
        if run_id:
            for update in plan.updates:
                _apply(store, update, run_id)
            store.runs.settle_items()
        adopt_answers(plan, store, run_id)
        return run_id


def adopt_answers(plan: Plan, store: Store, run_id: int | None) -> None:
    """Give the run the answers that others have paid for: earlier runs, and other data sets."""
    with store.transaction():
        for trial, original in plan.reusable():
            if copy := store.answers.copy(original, trial.key, trial.item.id):
                regrade(store, copy, keep_grades=False)
        if run_id:
            items, setups = [item.id for item in plan.items], [each.id for each in _setups(plan)]
            store.runs.adopt(run_id, items, setups, plan.conditions)


def _setups(plan: Plan) -> list[Setup]:
    tasks = {item.task for item in plan.items}
    return [arm.setup for arm in plan.arms if any(map(arm.serves, tasks))]


def _key(plan: Plan) -> str:
    """The same trials are the same run, however the command was written and wherever it ran."""
    return fingerprint(
        sorted(item.id for item in plan.items),
        sorted(map(astuple, plan.conditions)),
        sorted(setup.id for setup in _setups(plan)),
    )


def _apply(store: Store, update: DatasetUpdate, run_id: int) -> None:
    for item in update.changed:
        put_item(store, item)
    store.runs.note_items(run_id, update.missing, superseded=True)
    store.runs.note_items(run_id, update.present, superseded=False)
    store.names.set_location(update.name, update.location)
    if update.new_display_name:
        store.names.set_display_name("dataset", update.name, update.new_display_name)
