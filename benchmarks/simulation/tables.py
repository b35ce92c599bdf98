"""Simulated answers as the table that a report is built from, with no study file between."""

from dataclasses import fields

import numpy as np

from askance.engine.browsing.selection import Selection
from askance.engine.report.table import OUTCOMES, VERDICTS, Rows, Table
from askance.store.records import Setup, StoredItem
from askance.store.search import Where


def answers(image, correct, *, question=0, confidence=np.nan, outcome="answered", **columns):
    """The columns of some answers. A single value serves them all."""
    names = np.broadcast_to(outcome, image.shape)
    verdict = np.where(correct, VERDICTS.index("correct"), VERDICTS.index("incorrect"))
    verdict = np.select([names == "answered", names == "declined"], [verdict, 3], 0)
    codes = np.select([names == name for name in OUTCOMES], range(len(OUTCOMES)))
    given = {"image": image, "question": question, "verdict": verdict, "outcome": codes}
    given |= {"confidence": confidence} | columns
    return {name: np.broadcast_to(value, image.shape) for name, value in given.items()}


def table(parts, *, task="open", models=("a",), masks=("none",), sections=(), marked=()):
    """`setup` in a part counts through the models, or else through the masks."""
    usual = {each.name: np.nan for each in fields(Rows)} | {"confidence": np.nan}
    usual |= dict.fromkeys(["setup", "corruption", "severity", "seed", "question"], 0)
    usual |= {"judged": False, "exact_matching": False, "check_weight": 0.0}
    column = {
        name: np.concatenate([part.get(name, np.full(len(part["image"]), value)) for part in parts])
        for name, value in usual.items()
    }
    questions, count = column["question"].max() + 1, len(column["image"])
    column["item"] = column["image"] * questions + column.pop("question")
    column["id"] = np.arange(count)
    column["confidences"] = np.column_stack([column.pop("confidence"), np.full((count, 2), np.nan)])
    column["corruption"] = np.where(column["severity"] > 0, column["corruption"] + 1, 0)
    items = [
        StoredItem(str(n), "set", "", "", str(n // questions), str(n % questions), task, ())
        for n in range(column["item"].max() + 1)
    ]
    setups = [
        Setup(model + mask, model, "paper", mask, "default", "stated", 640, {"mask": mask})
        for model in models
        for mask in masks
    ]
    return Table(
        rows=Rows(**column),
        selection=Selection("", Where(), False, {}, {}),
        items=items,
        setups=setups,
        short_models={},
        variants=[""] * len(setups),
        corruptions=["none", "noise", "blur", "jpeg"],
        agreement=[],
        sections=[tuple(sections)] * len(items),
        marked=dict(enumerate(marked)),
    )
