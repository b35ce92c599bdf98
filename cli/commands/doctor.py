"""askance doctor"""

from itertools import chain

_MARKS = {"ok": "ok", "absent": "--", "broken": "FAIL"}


def doctor() -> int:
    """Check keys, the GPU, terminal graphics and libraries. Sends nothing."""
    from askance.engine.checkup import Finding, attempt, check_machine
    from askance.engine.errors import AskanceError
    from askance.engine.text import one_line
    from askance.tui.terminal import prepare_terminal

    def describe_graphics() -> Finding:
        try:
            kind = prepare_terminal()
        except AskanceError as error:
            return Finding("terminal graphics", "absent", str(error))
        if kind == "blocks":
            return Finding("terminal graphics", "absent", "half-blocks; sixel or Kitty is finer")
        return Finding("terminal graphics", "ok", kind)

    healthy = True
    for finding in chain([attempt("terminal graphics", describe_graphics)], check_machine()):
        print(f"{_MARKS[finding.state]:<5}{finding.subject:<24}{one_line(finding.detail)}")
        healthy &= finding.state != "broken"
    return 0 if healthy else 1
