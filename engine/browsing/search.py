"""Reads the search language, as in `dog is:wrong severity:3-5 order:-confidence`."""

import re
from collections.abc import Callable
from typing import Any

from askance.engine.errors import AskanceError, unknown
from askance.store.file import Store
from askance.store.search import ORDERS, STATES, TEXT_FIELDS, Query, Term, Where

_PART = re.compile(r'(?:[^\s"]|"[^"]*")+')
_NAMED = re.compile(r"(-?)([a-z_]+):(.*)", re.IGNORECASE | re.DOTALL)
_ALTERNATIVE = re.compile(r'(?:[^,"]|"[^"]*")+')
_NUMBER = r"(\d+\.?\d*|\.\d+)(%?)"
_MOST_LISTED = 200
_JUST_OVER = 1e-10


def read_query(text: str) -> Query:
    if text.count('"') % 2:
        raise AskanceError("A quotation mark is not closed.")
    terms, order = list[Term](), list[tuple[str, bool]]()
    for part in _PART.findall(text):
        if not (named := _NAMED.fullmatch(part)):
            terms.append(Term("word", (part.replace('"', ""),)))
            continue
        name = named[2].lower()
        written = [each.replace('"', "") for each in _ALTERNATIVE.findall(named[3])]
        if name != "order" and name not in _READERS:
            cause = unknown("search term", f"{name}:", [f"{n}:" for n in (*_READERS, "order")])
            raise AskanceError(f"{cause} To search for such text, put it in quotation marks.")
        if not written or not all(written):
            raise AskanceError(f"{name}: has no value. Write it right after the colon.")
        if name == "order":
            order += map(_order, written)
        else:
            values = [value for each in written for value in _READERS[name](each)]
            if len(values) > _MOST_LISTED:
                raise AskanceError(f"{name}: lists over {_MOST_LISTED} values.")
            terms.append(Term(name, tuple(values), negated=bool(named[1])))
    return Query(tuple(terms), tuple(order))


def where_of(store: Store, query: Query) -> Where:
    known = [run.id for run in store.runs.all()] if query.runs else []
    for number in query.runs:
        if number not in known:
            raise AskanceError(f"{store.path} has no run {number}. `askance runs` lists them.")
    return store.search.where(query)


def _order(text: str) -> tuple[str, bool]:
    name = text.lower().removeprefix("-")
    if name not in ORDERS:
        raise unknown("order", name, ORDERS)
    return name, text.startswith("-")


def _states(text: str) -> list[str]:
    if text.lower() not in STATES:
        raise unknown("state", text.lower(), STATES)
    return [text.lower()]


def _whole_numbers(name: str, largest: int, example: str) -> Callable[[str], range]:
    def read(text: str) -> range:
        match = re.fullmatch(r"([0-9]{1,19})(?:[-–]([0-9]{1,19}))?", text)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        if not first <= last <= largest:
            raise AskanceError(f"{text!r} is not a {name}. Write it as in {example}.")
        return range(first, min(last, first + _MOST_LISTED) + 1)

    return read


def _confidences(text: str) -> list[tuple[float, float]]:
    """A closed range of fractions."""
    if match := re.fullmatch(rf"{_NUMBER}(?:-|–|\.\.){_NUMBER}", text.replace("..", "-")):
        low, high = _fractions(text, [match[1], match[3]])
    elif match := re.fullmatch(rf"([<>]?)(=?){_NUMBER}", text):
        [low], gap = _fractions(text, [match[3]]), 0 if match[2] else _JUST_OVER
        low, high = {">": (low + gap, 2), "<": (-1, low - gap)}.get(match[1], (low, low))
    else:
        low, high = 1, 0
    if low > high:
        raise AskanceError(f"{text!r} is not a confidence. Write it as in 80-100, >90 or <=0.5.")
    return [(low, high)]


def _fractions(text: str, written: list[str]) -> list[float]:
    numbers = [float(each) for each in written]
    is_percent = "%" in text or max(numbers) > 1
    if max(numbers) > 100 or (not is_percent and max(numbers) == 1 and "." not in text):
        raise AskanceError(f"Write the confidence {text!r} in percent, from 0% to 100%.")
    return [round(number / 100, 12) if is_percent else number for number in numbers]


_READERS: dict[str, Callable[[str], Any]] = {
    **{name: lambda text: [text] for name in TEXT_FIELDS},
    "corruption": lambda text: ["none" if text.lower() == "clean" else text],
    "severity": _whole_numbers("severity", 5, "3, 0,3,5 or 0-5"),
    "seed": _whole_numbers("seed", 2**63 - 1, "0 or 1,2"),
    "image_size": _whole_numbers("size", 4096, "640"),
    "run": _whole_numbers("run's number", 2**63 - 1, "2 or 1-3"),
    "confidence": _confidences,
    "is": _states,
}
