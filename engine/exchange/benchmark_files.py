"""Writes result files for the benchmarks' own scorers, so that a reviewer can check the figures."""

import json
from collections.abc import Iterator
from typing import Any

from askance.engine.display.sheet import describe_keys
from askance.engine.errors import AskanceError
from askance.engine.hallucination.marks import Marks
from askance.engine.hallucination.yes_no import read_yes_no
from askance.engine.planning.trials import CAPTION_PROMPT
from askance.engine.report.grouping import DEFAULT_BY, SERIES_FIELDS, Key, split
from askance.engine.report.hallucination import with_wording
from askance.engine.report.table import Rows, Table
from askance.engine.text import slug
from askance.store.file import Store
from askance.store.records import Answer

BENCHMARKS = ("chair", "pope", "amber")


def benchmark_files(store: Store, table: Table, benchmark: str) -> Iterator[tuple[str, str]]:
    """Each file's name and text: one for each model, set of settings and condition."""
    rows = table.where(lambda item: item.labels.get("benchmark") == benchmark)
    by = with_wording(table, rows, [*DEFAULT_BY, "seed"])
    groups = _with_captions(list(split(table, rows[~rows.ended("failed")], by, curves=False)))
    if not groups:
        raise AskanceError(f"This study has no answers to {benchmark.upper()}.")
    _, varying = describe_keys([key for key, _ in groups])
    for place, (_, group) in enumerate(groups):
        named = [
            table.short_models.get(cells[place], cells[place])
            for name, cells in varying.items()
            if name in SERIES_FIELDS
        ]
        answers = [store.answers.get(each) for each in group]
        stem = f"{place + 1:02}-{slug(' '.join([*named, str(answers[0].condition)]))}"
        # Captions that are counted apart stay out, as they do of askance's own figures.
        scored = [
            each for each in answers if each.item.task != "caption" or _is_scored(table, each)
        ]
        if benchmark == "pope":
            yield from _pope(stem, scored)
        elif benchmark == "chair":
            yield (
                f"{stem}.jsonl",
                _lines([_chair(each, table.marked[each.id].official) for each in scored]),
            )
        else:
            yield (
                f"{stem}.json",
                json.dumps([{"id": _id(each), "response": _amber(each)} for each in scored]),
            )


def _with_captions(groups: list[tuple[Key, Rows]]) -> list[tuple[Key, list[int]]]:
    """AMBER wants captions and questions in one file, though they have different prompts."""
    captions = [(key, rows) for key, rows in groups if key["prompt"] == CAPTION_PROMPT.name]
    files, joined = [], set()
    for key, rows in groups:
        if key["prompt"] != CAPTION_PROMPT.name:
            own = [
                place
                for place, (other, _) in enumerate(captions)
                if other | {"prompt": key["prompt"]} == key
            ]
            joined.update(own)
            files.append(
                (
                    key,
                    [
                        *(each for place in own for each in captions[place][1].id.tolist()),
                        *rows.id.tolist(),
                    ],
                )
            )
    return files + [
        (key, rows.id.tolist()) for place, (key, rows) in enumerate(captions) if place not in joined
    ]


def _is_scored(table: Table, answer: Answer) -> bool:
    return answer.id in table.marked and table.marked[answer.id].standard is not None


def _id(answer: Answer) -> int | str:
    name = answer.item.name or answer.item.image
    return int(name) if name.isdecimal() else name


def _chair(answer: Answer, marks: Marks) -> dict[str, Any]:
    found = {mention.object for mention in marks.mentions if not mention.hallucinated}
    truth = sorted({*found, *marks.missed})
    return {"image_id": _id(answer), "caption": answer.reading.answer, "objects": truth}


def _amber(answer: Answer) -> str:
    """AMBER's code accepts exactly "Yes" and "No"."""
    if answer.item.task == "caption":
        return answer.reading.answer
    said = answer.item.task == "yesno" and read_yes_no(answer.text)
    return said.capitalize() if said else answer.text


def _pope(stem: str, answers: list[Answer]) -> Iterator[tuple[str, str]]:
    """Each line has its label too, so the file serves as both of the official script's inputs."""
    splits: dict[str, list[dict[str, Any]]] = {}
    for answer in answers:
        item = answer.item
        for name, number in item.labels["splits"]:
            asked = {"question_id": number, "image": item.image, "question": item.question}
            splits.setdefault(name, []).append(
                asked | {"answer": answer.text, "label": item.references[0]}
            )
    for name, rows in splits.items():
        yield f"{stem}-{name}.jsonl", _lines(sorted(rows, key=lambda row: row["question_id"]))


def _lines(rows: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)
