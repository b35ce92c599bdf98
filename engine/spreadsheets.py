"""The sheets of an Excel or OpenDocument workbook, as the text that a CSV file would hold."""

from datetime import datetime
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from askance.engine.errors import AskanceError


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each sheet that has any, by the sheet's name."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            # calamine finds merged cells only in Excel's files.
            is_excel = path.suffix.lower() != ".ods"
            sheets = {
                sheet.name: _rows(workbook, sheet.name, is_excel)
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
            }
    except (CalamineError, OSError) as error:
        raise AskanceError(f"not a readable workbook ({error}). Save it as CSV (UTF-8).") from error
    return {name: rows for name, rows in sheets.items() if rows}


def _rows(workbook: CalamineWorkbook, name: str, is_excel: bool) -> list[list[str]]:
    """A cell that is merged over several rows, such as a model's name, holds for each of them."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=is_excel)
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if is_excel else ():
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return f"{cell:.15g}"  # As many digits as a spreadsheet shows, and 3 in place of 3.0.
    return cell.isoformat() if isinstance(cell, datetime) else str(cell)
