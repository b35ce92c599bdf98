"""A report's table as Rich draws it, in the app and on the command line."""

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from askance.engine.report.sheet import Sheet


def sheet_table(sheet: Sheet, *, ruled: bool = True) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD if ruled else None,
        pad_edge=False,
        show_edge=False,
        collapse_padding=ruled,
        header_style="bold" if ruled else "dim",
    )
    for place, header in enumerate(sheet.headers):
        table.add_column(
            Text(header), justify="left" if place < sheet.labels else "right", no_wrap=True
        )
    for row in sheet.rows:
        table.add_row(*map(Text, row))
    return table


def whole_sheet(sheet: Sheet) -> Group:
    heading = [
        Text(sheet.title, "bold underline"),
        *([Text(sheet.subtitle)] if sheet.subtitle else []),
    ]
    return Group(
        *heading, Text(), sheet_table(sheet), *(Text(note, "dim") for note in sheet.notes), Text()
    )
