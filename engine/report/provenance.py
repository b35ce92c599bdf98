"""What someone needs in order to repeat a study."""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from askance.engine.report.table import Table
from askance.store.file import Store

_MOST_ITEMS_LISTED = 2000


def provenance(store: Store, table: Table) -> dict[str, Any]:
    versions = defaultdict[str, set[str]](set)
    graders = Counter[str]()
    conditions = set()
    names = ("setup_id", "model_version", "graded_by", "grader", "corruption", "severity", "seed")
    where, setups = table.selection.where, store.catalog.setups()
    for setup, version, kind, grader, *condition in store.answers.columns(names, where):
        versions[setup].add(version)
        graders[f"{grader} ({kind})"] += kind is not None
        conditions.add(tuple(condition))
    severities = defaultdict[str, list[int]](list)
    for corruption, severity, seed in sorted(conditions):
        severities[f"{corruption}, seed {seed}" if severity else "clean"].append(severity)
    datasets = defaultdict[str, list[str]](list)
    for item in table.items:
        datasets[item.dataset].append(item.name or f"{item.image}: {item.question}")
    return {
        "datasets": {
            name: {"items": len(ids), "ids": ids if len(ids) <= _MOST_ITEMS_LISTED else None}
            for name, ids in datasets.items()
        },
        "conditions": severities,
        "libraries": store.catalog.rendering_libraries(),
        "setups": [
            asdict(setups[key]) | {"versions_that_replied": sorted(filter(None, replied))}
            for key, replied in versions.items()
        ],
        "graders": dict(+graders),
    }
