"""The list of answers, and the card for one of them."""

from bisect import bisect_left

from rich.table import Table
from rich.text import Text

from askance.engine import Answer, Study
from askance.engine.text import counted, one_line, printable
from askance.tui.widgets import answer_text as show
from askance.tui.widgets.row_list import RowList, cell

_WIDE = 56
_STATUS_SIGNS = {"counted": "", "explored": "~ ", "removed": "⊘ ", "superseded": "⊘ "}


class AnswerList(RowList):
    def __init__(self, study: Study) -> None:
        super().__init__(self._row)
        self._study = study
        self._all: list[int] = []
        self._ids = self._all
        self._title = ""

    @property
    def is_narrowed(self) -> bool:
        return self._ids is not self._all

    @property
    def highlighted(self) -> int | None:
        return self._ids[self.cursor] if self._ids else None

    def narrow(self, ids: list[int] | None, title: str) -> None:
        self._ids, self._title = (self._all, "") if ids is None else (ids, title)
        self.set_count(len(self._ids))
        self.move_to(0)

    def catch_up(self) -> int | None:
        """Returns the first of the answers that have come in since."""
        if self._all and self._study.answer_count(up_to=self._all[-1]) != len(self._all):
            # Another program has erased some.
            self._all.clear()
            self.narrow(None, "")
        new = self._study.answer_ids(after=self._all[-1] if self._all else 0)
        self._all += new
        self.set_count(len(self._ids))
        self.border_title = Text(one_line(f"{counted(len(self._ids), 'answer')} {self._title}"))
        return next(iter(new), None)

    def reveal(self, answer_id: int) -> bool:
        """Whether it is in the list."""
        if self.is_narrowed:
            place = self._ids.index(answer_id) if answer_id in self._ids else len(self._ids)
        else:
            place = bisect_left(self._ids, answer_id)
        if place < len(self._ids):
            self.move_to(place)
        return place < len(self._ids)

    def next_ungraded(self) -> int | None:
        if not self.is_narrowed:
            return self._study.desk.next_ungraded(self.highlighted or 0)
        after = self.cursor + 1
        return self._study.desk.first_ungraded(self._ids[after:] + self._ids[:after])

    def after_a_grade(self) -> int | None:
        """Where the cursor will probably go."""
        if self.is_narrowed:
            return next(iter(self._ids[self.cursor + 1 : self.cursor + 2]), None)
        return self.next_ungraded()

    def _row(self, place: int, width: int) -> Text:
        answer, wide = self._study.find_answer(self._ids[place]), width >= _WIDE
        if answer is None:
            return Text("erased", "dim")
        condition = answer.condition
        damage = condition.corruption.removeprefix("gaussian_").partition("_")[0][
            : 8 if wide else 3
        ]
        where = f"{damage} {condition.severity}" if condition.severity else "clean"
        said = show.reply_line(answer)
        signs = _STATUS_SIGNS[answer.status] + ("" if answer.setup.mask == "none" else "◐ ")
        spare = width - (22 if wide else 17)
        parts = [
            show.mark(answer),
            cell(one_line(where), 10 if wide else 5, "dim"),
            cell(one_line(answer.item.question), spare * 3 // 5),
            cell(signs + said, spare - spare * 3 // 5, "bold"),
            Text(f"{show.main_confidence(answer):>6}"),
        ]
        return Text(" ").join(parts)


def answer_card(study: Study, answer: Answer) -> Table:
    item = answer.item
    has_objects = "objects" in item.labels
    return show.labelled(
        ("Question", one_line(item.question)),
        ("Reference", "" if item.task == "caption" else show.references(item.references)),
        ("Objects", show.references(tuple(item.labels.get("objects", ())))),
        ("Model", show.setup_name(study, answer.setup)),
        ("Status", show.STATUS_TEXTS[answer.status]),
        ("Reply", show.reply(study, answer)),
        ("Confidence", show.confidences(answer)),
        ("Grade", "press o to overrule a mention" if has_objects else show.standing(answer)),
        ("Notes", printable("\n".join(study.desk.notes(answer)))),
    )
