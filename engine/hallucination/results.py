"""Scores the result files that the benchmarks' own scripts write, with no study."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from askance.engine.datasets.amber import amber_labels, read_annotations
from askance.engine.datasets.coco import image_number, read_coco
from askance.engine.datasets.columns import references_of
from askance.engine.datasets.pope import SPLITS, PopeQuestion, read_questions, split_of, yes_or_no
from askance.engine.errors import AskanceError, unknown
from askance.engine.hallucination.figures import Scores, overall_amber_score, score
from askance.engine.hallucination.marking import Marked, Marker, Section, mark_yes_no
from askance.engine.hallucination.official import official_file
from askance.engine.hallucination.result_columns import ResultFile, unlisted
from askance.engine.hallucination.vocabulary import amber_vocabulary, chair_vocabulary
from askance.engine.hallucination.yes_no import read_yes_no
from askance.engine.metrics.bootstrap import Estimate
from askance.engine.records_file import Record, bounded, naming
from askance.engine.replies.reader import read_reply
from askance.store.records import Labels

Seen = tuple[Marked, str]
"""A marked reply, and what names its image."""


@dataclass(frozen=True, slots=True)
class FileScores:
    sections: dict[Section, Scores]
    amber_score: Estimate | None = None
    notes: Sequence[str] = ()
    """Names the columns and rows that were not used."""


def score_file(
    benchmark: str,
    path: Path,
    *,
    synonyms: Path | None = None,
    data: Path | None = None,
    split: str | None = None,
    columns: Sequence[str] = (),
) -> FileScores:
    if benchmark not in ("chair", "pope", "amber"):
        raise unknown("benchmark", benchmark, ("chair", "pope", "amber"))
    with naming(path):
        file = ResultFile(path, benchmark, columns)
        if benchmark == "pope":
            seen = list(_pope(file, data, split or split_of(path.name)))
        elif benchmark == "chair":
            file.check_captions()
            seen = list(_chair(file.records, synonyms, data))
        else:
            seen = list(_amber(file, data))
    by_section = defaultdict[Section, list[Seen]](list)
    for each in seen:
        by_section[each[0].sections[0]].append(each)
    parts = {section.split: found for section, found in by_section.items()}
    overall = None
    if benchmark == "amber" and {"captions", "existence"} <= parts.keys():
        captions, existence = (
            [each for each, _ in parts[name]] for name in ("captions", "existence")
        )
        overall = overall_amber_score(
            captions, existence, _images(parts["captions"] + parts["existence"])
        )
    return FileScores(
        {
            section: score(section, [each for each, _ in found], _images(found))
            for section, found in by_section.items()
        },
        overall,
        file.notes,
    )


def _images(seen: Sequence[Seen]) -> Any:
    return np.unique([image for _, image in seen], return_inverse=True)[1]


def _reply(record: Record) -> str:
    if "text" not in record.fields:
        raise AskanceError(f"{record.place} has no reply.")
    reply = unlisted(record.fields["text"]) or ""
    if isinstance(reply, list | dict):
        raise AskanceError(f"{record.place} has several values where its one reply should be.")
    with naming(record.place):
        return bounded("reply", str(reply))


def _refuse_repeats(records: list[Record], field: str) -> None:
    """A script that was restarted appends its answers again."""
    seen = set()
    for record in records:
        if (key := record.text(field)) and key in seen:
            raise AskanceError(
                f"{record.place} repeats the {field} {key}. Keep one answer for each."
            )
        seen.add(key)


def _caption(marker: Marker, labels: Labels, references: tuple[str, ...], record: Record) -> Marked:
    reading = read_reply(_reply(record), "caption")
    with naming(record.place):
        marked = marker.caption(labels, references, reading.answer, reading.outcome, {})
    assert marked  # The marker was made with this vocabulary.
    return marked


def _chair(records: list[Record], synonyms: Path | None, data: Path | None) -> Iterator[Seen]:
    lacks_truth = any("objects" not in record.fields for record in records)
    if lacks_truth and not data:
        raise AskanceError("its rows have no `objects`. Give COCO's annotations with --data.")
    truths = read_coco(data) if lacks_truth and data else {}
    vocabulary = chair_vocabulary(synonyms, data)
    marker = Marker(lambda _: vocabulary)
    for record in records:
        image = record.text("image_id", "image", "question_id") or record.place
        if "objects" in record.fields:
            labels: Labels = {
                "benchmark": "chair",
                "objects": references_of(record.fields["objects"]),
            }
            references: tuple[str, ...] = ()
        elif known := truths.get(image_number(image)):
            labels, references = known.labels, known.captions
        else:
            raise AskanceError(f"{record.place}: the annotations in {data} lack the image {image}.")
        yield _caption(marker, labels | {"vocabulary": vocabulary.id}, references, record), image


def _pope(file: ResultFile, data: Path | None, named_split: str | None) -> Iterator[Seen]:
    by_split = defaultdict[str | None, list[Record]](list)
    for record in file.records:
        by_split[
            record.text("split").lower() or split_of(record.text("category")) or named_split
        ].append(record)
    labels_seen = []
    for split, rows in by_split.items():
        _refuse_repeats(rows, "question_id")
        if all(row.text("label") for row in rows):
            truths = [
                (yes_or_no(row), row.text("image", "image_id", "file_path") or row.place)
                for row in rows
            ]
        else:
            truths = [(each.label, each.image) for each in _asked(rows, data, split)]
        for row, (label, image) in zip(rows, truths, strict=True):
            labels, text = {"benchmark": "pope", "splits": [(split or "all", 0)]}, _reply(row)
            yield mark_yes_no(labels, label, text, read_yes_no(text)), image
            labels_seen.append(label)
    file.check_not_truth(labels_seen)


def _asked(rows: list[Record], data: Path | None, split: str | None) -> list[PopeQuestion]:
    """The question of each answer: by its id, or else by line order, as the official code does."""
    if not (data and data.is_file()) and split not in SPLITS:
        raise AskanceError("its rows have no `label`. Give one split at a time, named by --split.")
    path = data if data and data.is_file() else official_file(f"coco_pope_{split}.json", data)
    questions = read_questions(path, [])
    by_id = {str(each.id): each for each in questions}
    ids = [row.text("question_id").removesuffix(".0") for row in rows]  # pandas writes 7 as 7.0.
    if all(key in by_id for key in ids):
        questions = [by_id[key] for key in ids]
    elif len(rows) != len(questions):
        raise AskanceError(
            f"it has {len(rows):,} answers, and {path.name} has {len(questions):,} questions. "
            "Give the question file that was used, with --data."
        )
    for row, question in zip(rows, questions, strict=True):
        wording = row.text("question", "prompt").lower().replace("imange", "image")
        image = row.text("image", "image_id") or question.image
        same_words = not wording or question.text.lower().replace("imange", "image") in wording
        if not same_words or image_number(image) != image_number(question.image):
            raise AskanceError(f"{row.place} answers another question than {path.name} asks there.")
    return questions


def _amber(file: ResultFile, data: Path | None) -> Iterator[Seen]:
    records, labels_seen = file.records, []
    file.check_captions()
    _refuse_repeats(records, "id")
    annotations, vocabulary = read_annotations(data), amber_vocabulary(data)
    marker = Marker(lambda _: vocabulary)
    for record in records:
        with naming(record.place):
            labels, references = amber_labels(annotations, record.text("id"), vocabulary.id)
        # The annotations name no images, so each reply stands for itself.
        if references:
            text = _reply(record)
            labels_seen.append(references[0])
            yield mark_yes_no(labels, references[0], text, read_yes_no(text)), record.place
        else:
            yield _caption(marker, labels, (), record), record.place
    file.check_not_truth(labels_seen)
