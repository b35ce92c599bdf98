"""Prints a report, or writes it to files."""

from collections.abc import Iterable
from pathlib import Path

from rich.console import Console

from askance.cli.output import tell
from askance.cli.progress import watching
from askance.engine import AskanceError, Study
from askance.engine.display.sheet import Sheet
from askance.engine.files import check_target, replacing
from askance.engine.monitor import Monitor
from askance.engine.report.report import Report
from askance.engine.report.table import Table
from askance.engine.text import counted
from askance.tui.widgets.sheet import whole_sheet

_NO_LIMIT = 10_000


def print_sheets(sheets: Iterable[Sheet]) -> None:
    # A figure is never cut or folded to fit: the terminal wraps a line that is too long.
    console = Console(width=_NO_LIMIT, highlight=False)
    for sheet in sheets:
        console.print(whole_sheet(sheet))


def write_page(target: Path, study: Study, table: Table, report: Report) -> None:
    monitor = Monitor()
    with watching(monitor):
        study.write_page(target, table, report, monitor)
    tell(f"Wrote {target}.")


def write_figures(folder: Path, format: str, table: Table, report: Report, db: Path) -> None:
    from askance.engine.display.page import figure_files

    monitor, written = Monitor(), 0
    with watching(monitor):
        files = figure_files(table, report, format, monitor)
        folder.mkdir(parents=True, exist_ok=True)
        for name, contents in files:
            check_target(folder / name, db)
            with replacing(folder / name) as path:
                path.write_bytes(contents)
            written += 1
    tell(f"Wrote {counted(written, 'figure')} to {folder}.")


def write_benchmark_files(study: Study, benchmark: str, target: Path | None, where: str) -> None:
    """One file goes to standard output or to a named file; several need a folder."""
    files = dict(study.benchmark_files(benchmark, where))
    if target and not target.suffix.startswith(".json"):
        if target.is_file():
            raise AskanceError(f"{target} is a file. Name a folder, or a .json or .jsonl file.")
        target.mkdir(parents=True, exist_ok=True)
        for name in files:
            check_target(target / name, study.path)
        for name, text in files.items():
            _write_text(target / name, text)
        tell(f"Wrote {counted(len(files), 'file')} to {target}.")
    elif len(files) > 1:
        raise AskanceError(f"That makes {len(files)} files. Name a folder for them with -o.")
    elif target:
        check_target(target, study.path)
        _write_text(target, "".join(files.values()))
    else:
        print("".join(files.values()), end="")


def _write_text(target: Path, text: str) -> None:
    with replacing(target) as path:
        path.write_text(text, encoding="utf-8")
