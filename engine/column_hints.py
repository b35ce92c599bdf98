"""What the name or the values of a column that no reader knows suggest about it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import TypeVar

from askance.engine.column_map import ColumnMap
from askance.engine.design.options import TASKS
from askance.engine.errors import AskanceError
from askance.engine.records_file import Record

T = TypeVar("T")

_DAMAGE = "corruption|distortion|perturbation|degradation|augmentation|transform|noise|blur"
_KIND = "(name|id|type|kind|used|key|slug|path|label|style|variant|strategy|method)?s?"
# Each is matched against the whole name, without its spaces and punctuation.
_HINTS = {
    "text": "(model|raw|full|llm|vlm)?(pred|prediction|output|response|reply|completion|generation"
    "|hyp|hypothesis)s?(text|answer|caption)?"
    "|(model|raw|llm|vlm|generated|gen|predicted)(answer|ans|caption|text)",
    "model": f"(l?lm|vlm|mllm|lmm|engine|system|checkpoint|ckpt|agent|(l?lm|vlm|base)?modell?o?)"
    f"{_KIND}",
    "severity": f".*severit.*|({_DAMAGE})?(sev|level|lvl|intensity|strength|sigma)",
    "corruption": f"(image)?({_DAMAGE}|corrupt|condition){_KIND}",
    "reference": "(true|correct(?!$)|right(?!$)|gold|gt|expected|target|groundtruth|ref"
    "|reference|actual)(ans|answer|label|option|choice|text|value|output|count|caption)?s?"
    "|solution|answerkey|labels",
    "confidence": ".*(confidence|certainty|probability).*"
    "|(.*conf|(pred|answer)?prob|p)(score|pct|percent|level|value)?",
    # A benchmark's own automatic score, as in `official_correct`, does not outrank the rules.
    "verdict": "(?!official).*(correct|correctness|verdict)|(is|was|human|manual|judge|gpt|llm)?"
    "(right|wrong|graded?|judge?ment|hit|acc|accuracy|(exact)?match|em|pass|passed|success|ok"
    "|score|result|eval|evaluation|truefalse)|(human|manual|judge)(label|rating)?",
    "dataset": f"(dataset|benchmark|corpus){_KIND}",
    "prompt": f"(prompt|prompting|template){_KIND}",
    "decoder": f"(decoder|decoding){_KIND}",
    "mask": f"(mask|masking){_KIND}",
    "image": "(image|img|photo|picture|pic)(id|name|url|path|file|filename)?s?",
    "low": "(ci|interval)?(lo|low|lower|min)(bound)?",
    "high": "(ci|interval)?(hi|high|upper|max)(bound)?",
}
_TYPO = 0.8


def likely_role(column: str) -> str | None:
    bare = re.sub(r"[\W_]", "", column)
    return next((role for role, hint in _HINTS.items() if re.fullmatch(hint, bare)), None)


def task_word(written: str) -> str:
    return written and re.sub(r"[/_ .-]", "", unicodedata.normalize("NFKC", written).lower())


def without_foreign_tasks(
    columns: ColumnMap,
    records: Callable[[ColumnMap], Iterable[Record]],
    read: Callable[[ColumnMap], T],
) -> tuple[T, ColumnMap, list[str]]:
    """Read a file, and read it again without `task` if that holds a benchmark's own categories.

    Returns the result, the map that gave it, and a note if the column was left out.
    """
    try:
        return read(columns), columns, []
    except AskanceError:
        if "task" in columns.chosen or not columns.has("task"):
            raise
        words = {task_word(record.text("task")) for record in records(columns)} - {""}
        foreign = [word for word in words if not get_close_matches(word, TASKS, cutoff=_TYPO)]
        if not foreign or 2 * len(foreign) < len(words):
            raise
    note = f"`task` is not used, since it holds other things than {', '.join(TASKS)}."
    columns = columns.ignoring("task")
    return read(columns), columns, [note]
