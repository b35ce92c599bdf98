"""askance score"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askance.cli import options


def score(
    benchmark: Annotated[str, Argument(metavar="chair|pope|amber")],
    file: Annotated[Path, Argument(help="Results, as that benchmark's own scripts write them.")],
    synonyms: Annotated[Path | None, Option(exists=True, help="CHAIR's vocabulary.")] = None,
    data: Annotated[
        Path | None,
        Option(exists=True, help="COCO's annotations, POPE's questions or AMBER's data."),
    ] = None,
    split: Annotated[
        str | None, Option(help="POPE's split, if neither the rows nor the file's name say.")
    ] = None,
    column: options.Column = None,
    json: options.Json = False,
) -> None:
    """Score someone's result file, with no study. Official files download on first use."""
    from askance.cli.output import print_json, tell
    from askance.cli.publishing import print_sheets
    from askance.engine.design.options import column_choices
    from askance.engine.display.scored_file import file_json, file_sheets
    from askance.engine.hallucination.results import score_file

    scores = score_file(
        benchmark.lower(),
        file,
        synonyms=synonyms,
        data=data,
        split=split and split.lower(),
        columns=column_choices(column),
    )
    for note in scores.notes:
        tell(f"{file}: {note}")
    if json:
        print_json(file_json(scores))
    else:
        print_sheets(file_sheets(scores))
