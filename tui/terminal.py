"""Checks the terminal, and asks it about graphics before Textual takes over its input."""

import logging
import os
import sys

from askance.engine import AskanceError
from askance.engine.checkup import Finding


def prepare_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise AskanceError(
            "The app needs a terminal for input and output. In a script, use `askance run`."
        )
    if 0 in os.get_terminal_size():
        raise AskanceError("This terminal reports a size of 0×0. Set one: `stty rows 24 cols 80`.")
    # A terminal that ignores the queries gets half-blocks, which needs no logged traceback.
    logging.getLogger("textual_image").addHandler(logging.NullHandler())
    import textual_image.widget  # noqa: F401


def describe_graphics() -> Finding:
    subject = "terminal graphics"
    try:
        prepare_terminal()
    except AskanceError as error:
        return Finding(subject, "absent", str(error))
    from textual_image import renderable

    protocols: dict[object, str] = {renderable.SixelImage: "sixel", renderable.TGPImage: "Kitty"}
    if protocol := protocols.get(renderable.Image):
        return Finding(subject, "ok", protocol)
    return Finding(subject, "absent", "half-blocks; a sixel or Kitty terminal shows real pixels")
