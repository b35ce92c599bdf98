"""Results go to standard output or a file, and everything else to standard error."""

import json
import sys

from askance.engine.text import one_line


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
