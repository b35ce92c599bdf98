"""Reads one row of answers made elsewhere, in the columns that `export` writes."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from askance.engine.asking.imported import read_imported
from askance.engine.column_map import quoted
from askance.engine.datasets.columns import (
    IMAGE,
    REFERENCES,
    clean_text,
    fitted,
    flag,
    references_of,
    task_of,
    yes_or_no_word,
)
from askance.engine.design.design import DEFAULT_IMAGE_SIZE, MAX_IMAGE_SIZE
from askance.engine.errors import AskanceError, unknown
from askance.engine.exchange.export import COLUMNS
from askance.engine.grading.vqa_score import look_like_votes
from askance.engine.hallucination.marks import Ruling
from askance.engine.planning.keys import setup_id, trial_key
from askance.engine.records_file import Record, bounded
from askance.engine.table_header import column_name
from askance.engine.text import storable
from askance.store.records import (
    Condition,
    ConfidenceSource,
    FinalRule,
    Grader,
    GraderKind,
    Interval,
    Labels,
    NewAnswer,
    Origin,
    Outcome,
    Reading,
    Setup,
    Status,
    StoredItem,
    Task,
    Verdict,
    Vocabulary,
)

TEXT = ("text", "response", "reply")
_REFERENCE = tuple(name for name in REFERENCES if name != "answer")  # That one is the model's.
_SETUP = ("model", "prompt", "mask", "decoder", "image_size", "confidence_source", "settings")
ROLES = {
    "question": ("question",),
    "text": TEXT,
    "reference": _REFERENCE,
    "image": IMAGE,
    "item": ("item", "question_id"),
}
ROLES |= {name: (name,) for name in (*COLUMNS, "low", "high") if name not in ROLES}
ONLY_IN_EXPORTS = ("answer", "soft_accuracy", "uncertainty", "status", "origin", "item_id", "trial")
"""In any other file these are not read."""

_MISSING = ("", "na", "n/a", "nan", "null", "none")
_VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_PLAIN_NUMBER = re.compile(r"(?![1-9]\d{0,2}\.\d{3}$)-?\d+(\.\d+)?(e[+-]?\d+)?")
_HASH = re.compile("[0-9a-f]{32}")
_RULINGS = TypeAdapter(list[tuple[int, Ruling | None]])
_VOCABULARY = TypeAdapter(Vocabulary)

TextReader = Callable[[str, str, Task, tuple[str, ...]], Reading]
Word = TypeVar("Word", bound=str)


@dataclass(frozen=True, slots=True)
class ImportedRow:
    answer: NewAnswer
    """Its trial and its item's id are empty, unless the row is from an export and unchanged."""
    verdict: Verdict | None
    grader: Grader
    note: str
    rulings: list[tuple[int, Ruling | None]]
    vocabulary: Vocabulary | None
    status: Status
    display_name: str
    """The model's, if it has one."""
    dataset_display_name: str


def check_row(record: Record) -> ImportedRow:
    """Raise what `read_row` would. Any reply can be read, so that is left out."""
    return read_row(record, "", lambda *_: Reading("empty"))


def read_row(record: Record, dataset: str, read_text: TextReader = read_imported) -> ImportedRow:
    question = clean_text(bounded("question", record.text("question")))
    written = [record.fields[name] for name in TEXT if name in record.fields]
    if not question or not written:
        role = "text" if question else "question"
        if role in record.fields:
            raise AskanceError(f"it has no `{role}`. Each row needs one.")
        raise AskanceError(
            f"it has no `{role}`, only {quoted(record.fields)}. Say which column holds it, "
            f"with --column {role}=NAME."
        )
    reply = record.first(TEXT) if len(written) > 1 else written[0]
    text = "" if reply is None else storable(str(reply))
    references = references_of(record.first(_REFERENCE))
    task = task_of(record, references)
    setup, condition = _setup(record), _condition(record)
    trial, item_id = record.text("trial"), record.text("item_id")
    exported = bool(trial) and trial == trial_key(item_id, condition, setup.id)
    if not (exported and record.text("outcome")):  # An export's replies have been read already.
        bounded("reply", text)
        bounded("follow-up", record.text("follow_up"))
    if not exported:
        references = fitted(references, task)
        if record.text("answer") and not record.fields.keys() & set(_REFERENCE):
            raise AskanceError(
                "`answer` may be the truth or the model's. Call it `reference`, or pass "
                "--column reference=answer or --column ignore=answer."
            )
    item = StoredItem(
        id=item_id if exported else "",
        # An item's id hashes the name that its data set was first stored under.
        dataset=(exported and record.text("stored_dataset")) or record.text("dataset") or dataset,
        name=record.text("item", "question_id"),
        image=storable(record.text(*IMAGE)),
        source=source_of(record),
        question=question,
        task=task,
        references=references,
        final_rule=_word(record, "final_rule", get_args(FinalRule)) or "queue",
        labels=_labels(record, task, references),
        origin=(exported and _word(record, "origin", get_args(Origin))) or "import",
        votes=_votes(record, references),
    )
    answer = NewAnswer(
        trial=trial if exported else "",
        item=item,
        setup=setup,
        condition=condition,
        text=text,
        reading=_reading(
            record, partial(read_text, text, record.text("follow_up"), task, references), exported
        ),
        follow_up=_verbatim(record, "follow_up"),
        token_confidence=_fraction(record, "token_confidence"),
        agreement=_fraction(record, "agreement"),
        masked_fraction=_number(record, "masked_fraction"),
        uncertainty=_number(record, "uncertainty") if exported else None,
        mask_seconds=_number(record, "mask_seconds"),
        error=_verbatim(record, "error"),
        model_version=record.text("model_version") or None,
        cost=_number(record, "cost"),
        seconds=_number(record, "seconds"),
        created=record.text("created") or None,
    )
    kind: GraderKind = _word(record, "graded_by", get_args(GraderKind)) or "person"
    grader = Grader(kind, record.text("grader") or "imported")
    return ImportedRow(
        answer,
        _verdict(record),
        grader,
        record.text("note"),
        _shaped(record, "rulings", _RULINGS) or [],
        _shaped(record, "vocabulary", _VOCABULARY),
        (exported and _word(record, "status", get_args(Status))) or "counted",
        record.text("display_name"),
        record.text("dataset") or dataset,
    )


def source_of(record: Record) -> str:
    """The hash of the row's image. In other people's files the column names a corpus."""
    source = record.text("source")
    return source if source and _HASH.fullmatch(source) else ""


def _votes(record: Record, references: tuple[str, ...]) -> bool:
    written = flag(record, "votes")
    return look_like_votes(references) if written is None else written


def _verdict(record: Record) -> Verdict | None:
    if said := yes_or_no_word(record.text("verdict").lower()):
        return "correct" if said == "yes" else "incorrect"
    return _word(record, "verdict", _VERDICTS)


def _reading(record: Record, read_text: Callable[[], Reading], exported: bool) -> Reading:
    """The row's own columns outrank what is read from its text."""
    given = _fraction(record, "confidence"), _interval(record)
    outcome: Outcome | None = _word(record, "outcome", get_args(Outcome))
    if exported and outcome:
        return Reading(outcome, _verbatim(record, "answer") or "", *given)
    read = read_text()
    if (outcome or read.outcome) != "answered":
        # A grader may yet find that a seeming refusal is an answer.
        return Reading(outcome or read.outcome, read.answer, given[0] if not outcome else None)
    confidence = read.confidence if given[0] is None else given[0]
    return Reading("answered", read.answer, confidence, given[1] or read.interval)


def _setup(record: Record) -> Setup:
    return _setup_of(json.dumps([record.fields.get(name) for name in _SETUP]))


@lru_cache(maxsize=1024)  # A file has few setups, and naming one takes two hashes.
def _setup_of(cells: str) -> Setup:
    record = Record("", dict(zip(_SETUP, json.loads(cells), strict=True)))
    model = record.text("model") or "imported"
    defaults = {"prompt": "unknown", "mask": "none", "decoder": "default"}
    names = {name: record.text(name) or default for name, default in defaults.items()}
    size = _whole(record, "image_size", MAX_IMAGE_SIZE) or DEFAULT_IMAGE_SIZE
    source: ConfidenceSource = (
        _word(record, "confidence_source", get_args(ConfidenceSource)) or "stated"
    )
    settings = _json(record, "settings") or {"imported": True}
    if not isinstance(settings, dict):
        raise AskanceError("`settings` must be a JSON object, as `export` writes it.")
    key = setup_id(model, size, settings)
    if "imported" in settings:
        key = setup_id(model, size, settings | names | {"source": source})
    return Setup(key, model, **names, confidence_source=source, image_size=size, settings=settings)


def _condition(record: Record) -> Condition:
    corruption, severity = column_name(record.text("corruption")), _whole(record, "severity", 5)
    if severity is None and corruption not in ("", "none", "clean"):
        raise AskanceError(f"it has the corruption {corruption!r} but no `severity`.")
    if not severity:
        return Condition()
    return Condition(corruption or "unknown", severity, _whole(record, "seed", 2**63 - 1) or 0)


def _word(record: Record, name: str, known: Sequence[Word]) -> Word | None:
    if not (written := record.text(name).lower()):
        return None
    if written not in known:
        raise unknown(name, written, known)
    return known[known.index(written)]


def _verbatim(record: Record, name: str) -> str | None:
    value = record.fields.get(name)
    return None if value is None or value == "" else storable(str(value))


def _number(record: Record, name: str) -> float | None:
    written = record.text(name)
    if written.lower() in _MISSING:
        return None
    try:
        # None of these columns reaches a thousand, so a comma is a decimal one.
        number = float(written.removesuffix("%").replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise AskanceError(f"`{name}` is {written!r}, which is not a number.")
    return round(number / 100, 12) if written.endswith("%") else number


def _fraction(record: Record, name: str) -> float | None:
    number = _number(record, name)
    if number is not None and not 0 <= number <= 1:
        raise AskanceError(f"`{name}` is {record.text(name)}. Write 0 to 1, or add a % sign.")
    return number


def _whole(record: Record, name: str, largest: int) -> int | None:
    written = record.text(name).removesuffix(".0")
    if written and not (written.isdecimal() and int(written[:20]) <= largest):
        raise AskanceError(f"`{name}` is {written!r}. Write a whole number from 0 to {largest}.")
    return int(written) if written else None


def _json(record: Record, name: str) -> Any:
    value = record.first([name])
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise AskanceError(f"`{name}` is not valid JSON, as `export` writes it.") from error


def _labels(record: Record, task: Task, references: tuple[str, ...]) -> Labels:
    """Checked here, because labels of another shape would break every later report."""
    match labels := _json(record, "labels") or {}, task, references:
        case [{"benchmark": "chair", "vocabulary": str(), "objects": list()}, "caption", _]:
            pass
        case [
            {"benchmark": "amber", "vocabulary": str(), "objects": list(), "tempting": list()},
            "caption",
            _,
        ]:
            pass
        case [{"benchmark": "pope" | "amber", "splits": [[str(), _], *_]}, "yesno", ["yes" | "no"]]:
            pass
        case _ if labels:
            raise AskanceError("`labels` is not as `export` writes it. Remove the column.")
    return dict(labels)


def _shaped(record: Record, name: str, shape: TypeAdapter[Any]) -> Any:
    try:
        return shape.validate_python(value) if (value := _json(record, name)) else None
    except ValidationError as error:
        raise AskanceError(f"`{name}` is not as `export` writes it. Remove the column.") from error


def _interval(record: Record) -> Interval | None:
    if (value := _json(record, "interval")) is None:
        return _bounds(record)
    match value:
        case [int() | float() as low, int() | float() as high] if (
            -math.inf < low <= high < math.inf
        ):
            return float(low), float(high)
    raise AskanceError(f"`interval` is {value!r}. Write [low, high].")


def _bounds(record: Record) -> Interval | None:
    """The interval in two columns, as the `results` view has it."""
    written = record.text("low"), record.text("high")
    if all(each.lower() in _MISSING for each in written):
        return None
    # A count may reach a thousand, so here 1,200 and 1.200 could each mean two things.
    if all(_PLAIN_NUMBER.fullmatch(each) for each in written):
        low, high = map(float, written)
        if -math.inf < low <= high < math.inf:
            return low, high
    raise AskanceError(
        f"`low` and `high` are {written[0]!r} and {written[1]!r}. "
        "Write two plain numbers, as in 900 and 1200."
    )
