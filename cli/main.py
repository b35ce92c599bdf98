"""The `askance` command."""

import gc
import os
import sys
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import typer

from askance.cli.commands import (
    app,
    corrupt,
    doctor,
    example,
    export,
    grade,
    import_,
    jobs,
    judge,
    keys,
    maps,
    mask,
    merge,
    remove,
    rename,
    report,
    restore,
    run,
    runs,
    score,
)
from askance.cli.encoding import replace_unencodable

cli = typer.Typer(
    help="Shows whether a vision-language model knows when it is wrong.\n\n"
    "`askance [PATH]` opens the app, on the demo set or on an image, folder or data set.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
COMMANDS: dict[str, Callable[..., int | None]] = {
    "app": app.app,
    "run": run.run,
    "runs": runs.runs,
    "jobs": jobs.jobs,
    "grade": grade.grade,
    "judge": judge.judge,
    "report": report.report,
    "export": export.export,
    "import": import_.import_,
    "merge": merge.merge,
    "remove": remove.remove,
    "restore": restore.restore,
    "rename": rename.rename,
    "score": score.score,
    "corrupt": corrupt.corrupt,
    "mask": mask.mask,
    "maps": maps.maps,
    "example": example.example,
    "keys": keys.keys,
    "doctor": doctor.doctor,
}
for _name, _command in COMMANDS.items():
    cli.command(_name)(_command)


@cli.callback(invoke_without_command=True)
def _top(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        from importlib.metadata import version as installed

        print(f"askance {installed('askance')}")


def invoke(arguments: list[str]) -> int:
    """Run one command line and return its exit code. A mistake is one line, never a traceback."""
    try:
        return int(cli(_with_command(arguments), prog_name="askance", standalone_mode=False) or 0)
    except typer.TyperException as error:
        _complain(f"{getattr(error, 'format_message', error.__str__)()} See `askance --help`.")
        return 2
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except OSError as error:
        _complain(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
        return 1
    except MemoryError:
        _complain("Out of memory. Close other programs, or use a part of the data.")
        return 1
    except Exception as error:
        from askance.engine import AskanceError

        if not isinstance(error, AskanceError):
            raise
        _complain(str(error))
        return 1


def main() -> None:
    # Libraries' warnings and download bars would tear the app's screen and the progress bars.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    # torch's threads would spin for long, which halves their speed on cores that are shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # At Python's default, a fifth of the start-up goes on looking for garbage among the imports.
    gc.set_threshold(100_000)
    replace_unencodable()
    code = invoke(sys.argv[1:])
    if "torch" in sys.modules or code == 130:
        # All is committed by now. A worker may still be inside torch, where it cannot be stopped.
        if ray := sys.modules.get("ray"):
            ray.shutdown()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def _with_command(arguments: list[str]) -> list[str]:
    first = arguments[0] if arguments else ""
    if first in (*COMMANDS, "-h", "--help", "--version"):
        return arguments
    if (
        first != "demo"
        and not Path(first).exists()
        and get_close_matches(first, COMMANDS, cutoff=0.7)
    ):
        return arguments
    return ["app", *arguments]


def _complain(message: str) -> None:
    from askance.engine.text import one_line

    print(f"askance: {one_line(message)}", file=sys.stderr)
