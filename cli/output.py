"""Results go to standard output or a file, and everything else to standard error."""

import json
import sys
from collections.abc import Sequence

from askance.engine.errors import AskanceError
from askance.engine.text import one_line

_MOST_TOLD = 10


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def tell_some(messages: Sequence[str], where_all_are: str) -> None:
    for message in messages[:_MOST_TOLD]:
        tell(message)
    if rest := len(messages[_MOST_TOLD:]):
        tell(f"And {rest:,} more. {where_all_are}")


def tell_skipped(problems: Sequence[str], *, in_full: bool = False) -> None:
    messages = [f"Skipped {problem}" for problem in problems]
    if in_full:
        for message in messages:
            tell(message)
    else:
        tell_some(messages, "`askance run --dry-run` lists the images that it cannot open.")


def confirm(question: str, otherwise: str) -> None:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise AskanceError(f"{otherwise} Answer y, or pass --yes.")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
