"""One person's grading: grades, corrections and notes, each committed at once."""

import getpass
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from askance.engine.browsing.search import read_query, where_of
from askance.engine.errors import AskanceError
from askance.engine.grading.rules import case_of
from askance.engine.hallucination.answers import ruling_text
from askance.engine.hallucination.marks import Mention, Ruling
from askance.engine.replies.reader import read_follow_up
from askance.store.file import Store
from askance.store.records import Answer, Grader, GraderKind, Verdict
from askance.store.search import Where


@dataclass(frozen=True, slots=True)
class Pile:
    """Which cases a person is shown. By default, those with no grade."""

    recheck: GraderKind | None = None
    """Cases that a judge, or another person, has graded."""
    size: int | None = None
    """For a spot check: a random sample of this many of a judge's cases."""
    where: str = ""
    """Only the answers that match, in the search language."""


class Desk:
    def __init__(self, store: Store, name: str | None) -> None:
        self._store = store
        self._name = name

    @cached_property
    def grader(self) -> Grader:
        return Grader("person", self._name or os.getenv("ASKANCE_GRADER") or getpass.getuser())

    def grade(self, answer: Answer, verdict: Verdict) -> None:
        """The grade serves the same answer to the same item, everywhere and in later runs."""
        if answer.case_key is None:
            raise AskanceError(f"There is nothing to grade: {_why_ungradable(answer)}.")
        self._store.grades.add(answer.id, answer.case_key, verdict, self.grader)

    def undo(self) -> int | None:
        """Withdraw this person's latest grade. Returns the id of its answer, if there was one."""
        return self._store.grades.undo(self.grader)

    def correct_confidence(self, answer: Answer, typed: str) -> None:
        """Set what the reply really stated, for this answer alone. "none" clears it."""
        task, typed = answer.item.task, typed.strip()
        if task != "count" and re.fullmatch(r"0?[.,]\d+", typed):
            raise AskanceError(f"{typed} may be a share or a percentage. Type it as in 80%.")
        typed = typed.removesuffix("%")
        if answer.reading.outcome not in ("answered", "declined") or task == "caption":
            raise AskanceError(f"It has no confidence to correct: {_why_ungradable(answer)}.")
        confidence, interval = read_follow_up(typed if task == "count" else f"{typed}%", task)
        if confidence is None and interval is None and typed.lower() != "none":
            wanted = "a range, such as 20-30" if task == "count" else "a percentage from 0 to 100"
            raise AskanceError(f"Type {wanted}, or none.")
        reading = replace(answer.reading, confidence=confidence, interval=interval)
        with self._store.transaction():
            self._store.grades.correct(answer.id, answer.reading, reading, self.grader.name)
            if task == "count":
                self._store.grades.file_under(answer.id, case_of(replace(answer, reading=reading)))

    def overrule(self, answer: Answer, mention: Mention, ruling: Ruling | None) -> None:
        """It changes the corrected figures, and never the standard ones. None takes it back."""
        self._store.grades.add_ruling(
            answer.id, ruling_text(mention.start, ruling), self.grader.name
        )

    def add_note(self, answer: Answer, text: str) -> None:
        if text.strip():
            self._store.grades.add_note(answer.id, text.strip(), self.grader.name)

    def notes(self, answer: Answer) -> list[str]:
        return self._store.grades.notes(answer.id)

    def queue(self, pile: Pile) -> list[int]:
        """One answer's id for each case, with an item's cases together."""
        store, where = self._store, self.check(pile)
        if pile.size is not None:
            # In the order drawn, so that a spot check left half way is still a random sample.
            return store.grades.draw_spot_check(store.queues.judged(where), pile.size)
        if pile.recheck:
            return store.queues.graded_by_others(pile.recheck, self.grader, where)
        return store.queues.ungraded(where)

    def check(self, pile: Pile) -> Where:
        """Raise if the pile's query is mistaken."""
        query = read_query(pile.where)
        if pile.size is not None and query.depends_on_replies:
            raise AskanceError(
                "A spot check must not pick by replies or grades. Aim it by what was asked, "
                "as in model:NAME or severity:5."
            )
        if not pile.recheck and query.states & {"correct", "wrong", "judged", "disputed"}:
            raise AskanceError(
                "The queue holds only ungraded answers. To grade these again, search for them in "
                "the app's Answers step."
            )
        return where_of(self._store, query.among("counted", "explored"))

    def stands_already(self, answer: Answer, verdict: Verdict) -> bool:
        """Whether the grade would change nothing, not even settle a dispute."""
        agrees = (answer.verdict, answer.graded_by) == (verdict, "person")
        return agrees and not self._store.grades.is_disputed(str(answer.case_key))

    def still_waits(self, answer: Answer, pile: Pile) -> bool:
        if answer.case_key is None:
            return False
        if pile.recheck:
            return self._store.grades.given_by(answer.case_key, self.grader) is None
        return answer.verdict is None

    def next_ungraded(self, after: int = 0) -> int | None:
        return self._store.queues.next_ungraded(after)

    def first_ungraded(self, ids: Sequence[int]) -> int | None:
        return self._store.queues.first_ungraded(ids)

    def waiting(self) -> int:
        """How many key presses would finish the grading."""
        return self._store.queues.ungraded_count()


def _why_ungradable(answer: Answer) -> str:
    if answer.item.task == "caption":
        return "captions take no part in calibration"
    if answer.reading.outcome != "answered":
        return f"a reply that is {answer.reading.outcome} is counted apart"
    return "this counting question has no true number"
