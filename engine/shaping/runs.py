"""A study's runs, as `askance runs` lists them and as the app opens on them."""

from dataclasses import asdict, dataclass
from typing import Any

from askance.engine.design.design import Design, checked, with_paths_from
from askance.engine.shaping.names import labels, model_labels
from askance.store.file import Store
from askance.store.runs import RecordedRun, RunTotals


@dataclass(frozen=True, slots=True)
class RunSummary:
    run: RecordedRun
    totals: RunTotals
    datasets: list[str]
    models: list[str]
    """Both by their display names."""

    def to_json(self) -> dict[str, Any]:
        names = {"datasets": self.datasets, "models": self.models}
        fields = asdict(self.run)
        return {"run": fields.pop("id")} | names | asdict(self.totals) | fields


@dataclass(frozen=True, slots=True)
class LatestDesign:
    design: Design
    has_datasets: bool
    """False if its data sets have no path, or if the study was upgraded and never knew them."""
    started: str


def list_runs(store: Store) -> list[RunSummary]:
    totals, models = store.runs.totals(), model_labels(store)
    datasets = labels(store.names.all("dataset"))
    return [
        RunSummary(
            run,
            totals.get(run.id, RunTotals()),
            [datasets.get(name, name) for name in _names(run, "datasets")],
            [models.get(name, name) for name in _names(run, "models")],
        )
        for run in store.runs.all()
    ]


def latest_design(store: Store) -> LatestDesign | None:
    """Of the run that was started last, leaving aside imports and runs that have been removed."""
    runs = [run for run in store.runs.all() if run.kind != "import"]
    live = store.runs.with_live_answers() if len(runs) > 1 else {run.id for run in runs}
    runs = [run for run in runs if run.id in live]
    if not runs:
        return None
    run = max(runs, key=lambda run: (run.last_started, run.id))
    fields = {name: value for name, value in run.design.items() if value != []}
    has_datasets = all("path" in each for each in fields.get("datasets", [{}]))
    if not has_datasets:
        fields.pop("datasets", None)
    if run.kind == "upgrade":
        # It lists every prompt that some model had, which is no crossing.
        fields.pop("prompts", None)
    design = with_paths_from(checked(Design, fields), store.path.resolve().parent)
    return LatestDesign(design, has_datasets, run.last_started)


def _names(run: RecordedRun, field: str) -> list[str]:
    entries = run.design.get(field, [])
    return list(dict.fromkeys(each if isinstance(each, str) else each["name"] for each in entries))
