"""Finds the column of a result file that holds the replies, and never takes the truth for it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from askance.engine.column_hints import likely_role
from askance.engine.column_map import ColumnMap, Roles, quoted, unused_notes
from askance.engine.errors import AskanceError
from askance.engine.hallucination.yes_no import read_yes_no
from askance.engine.records_file import Record, read_records

_REPLY = ("caption", "answer", "ans", "response", "text")
_ROLES: dict[str, Roles] = {
    "chair": {"image_id": ("image_id", "image", "question_id"), "objects": ("objects",)},
    "pope": {
        "label": ("label",),
        "question_id": ("question_id",),
        "question": ("question", "prompt"),
        "image": ("image", "image_id", "file_path"),
        "split": ("split", "category"),
    },
    "amber": {"id": ("id",)},
}
_SETTINGS = ("model", "corruption", "severity", "decoder", "mask")
_ROWS_LOOKED_AT = 200
_WORDS_IN_A_CAPTION = 2


class ResultFile:
    """Its `records` have the reply as `text`."""

    def __init__(self, path: Path, benchmark: str, choices: Sequence[str]) -> None:
        roles = {"text": ("text", "reply", *_REPLY), **_ROLES[benchmark]}
        given = ColumnMap(roles, choices)
        self.notes: list[str] = []
        rows = list(read_records(path, given.wanted, self.notes))
        if not rows:
            raise AskanceError("it has no rows.")
        self._is_chosen = "text" in given.chosen
        self._reply = given.chosen.get("text") or _reply_column(rows, given)
        columns = ColumnMap(roles, [*choices, f"text={self._reply}"])
        self.records = list(columns.mapped(rows))
        self._rows, self._unused = rows, columns.unused()
        self.notes += unused_notes(self._unused)
        for name in self._unused:
            if likely_role(name) in _SETTINGS and len({row.text(name) for row in rows}) > 1:
                raise AskanceError(
                    f"its rows differ in `{name}`, and would be scored as one. Give each its own "
                    f"file, or pool them with --column ignore={name}."
                )

    def check_captions(self) -> None:
        """`caption` is the model's in CHAIR's files, and a person's in COCO's."""
        if self._reply != "response":
            self._refuse_rivals(
                name
                for name in self._unused
                if not re.search("prompt|question|query|instruction|^gt|truth|^ref|human", name)
                and likely_role(name) is None
                and _mostly([len(t.split()) >= _WORDS_IN_A_CAPTION for t in self._texts(name)])
                and _mostly_distinct(self._texts(name))
            )

    def check_not_truth(self, labels: Sequence[str]) -> None:
        """Replies that all equal their label may be the labels, if another column has answers."""
        replies = [record.text("text").lower() for record in self.records]
        if sorted(replies) == sorted(labels):
            self._refuse_rivals(
                name
                for name in self._unused
                if _mostly([bool(read_yes_no(text)) for text in self._texts(name)])
                and [row.text(name).lower() for row in self._rows] != replies
            )

    def _texts(self, name: str) -> list[str]:
        values = (row.fields.get(name) for row in self._rows[:_ROWS_LOOKED_AT])
        return [value if isinstance(value, str) else "" for value in map(unlisted, values)]

    def _refuse_rivals(self, rivals: Iterable[str]) -> None:
        if not self._is_chosen and (names := list(rivals)):
            raise _ambiguous([self._reply, *names])


def _reply_column(rows: list[Record], columns: ColumnMap) -> str:
    present = dict.fromkeys(name for row in rows for name in row.fields)
    free = [name for name in present if name not in (*columns.ignored, *columns.chosen.values())]
    names = [name for name in free if name in _REPLY or likely_role(name) == "text"]
    # In POPE's own files `text` is the question.
    is_question = all("?" in row.text("text") or not row.text("text") for row in rows)
    if "text" in names and is_question and len(names) > 1:
        names.remove("text")
    if not names:
        raise AskanceError(
            f"none of {quoted(free)} is known as the reply. Pass --column text=NAME."
        )
    if any(len({row.text(name) for name in names}) > 1 for row in rows):
        raise _ambiguous(names)
    return names[0]


def _ambiguous(names: list[str]) -> AskanceError:
    likeliest = next((name for name in names if name not in _REPLY), names[-1])
    return AskanceError(
        f"it has both {quoted(names[:-1])} and `{names[-1]}`, and either may be the reply. "
        f"Say which, as in --column text={likeliest}."
    )


def unlisted(value: object) -> object:
    """lmms-eval keeps a reply in lists of one, as in `[["Yes"]]`."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _mostly(facts: list[bool]) -> bool:
    return 2 * sum(facts) > len(facts)


def _mostly_distinct(texts: list[str]) -> bool:
    return 2 * len(set(texts)) > len(texts)
