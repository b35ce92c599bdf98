"""Prints a report's tables."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from askance.engine.report.layout import Sheet

_NO_LIMIT = 10_000


def print_sheet(sheet: Sheet) -> None:
    # A figure is never cut or folded to fit: the terminal wraps a line that is too long.
    console = Console(width=_NO_LIMIT, highlight=False)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for place, header in enumerate(sheet.headers):
        table.add_column(Text(header), justify="left" if place < sheet.labels else "right")
    for row in sheet.rows:
        table.add_row(*map(Text, row))
    console.print(Text(sheet.title, style="bold"))
    if sheet.subtitle:
        console.print(Text(sheet.subtitle))
    console.print()
    console.print(table)
    for note in sheet.notes:
        console.print(Text(note, style="dim"))
    console.print()
