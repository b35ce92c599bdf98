"""askance import"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from askance.cli import options


def import_(
    file: Annotated[Path, Argument(help="CSV, TSV, .xlsx, JSON or JSON Lines.")],
    db: options.Db = options.DEFAULT_DB,
    column: options.Column = None,
) -> None:
    """Bring in answers made elsewhere. Only `question` and `text` are required."""
    from askance.cli.output import tell
    from askance.cli.progress import watching
    from askance.engine import Study
    from askance.engine.monitor import Monitor
    from askance.engine.text import counted

    monitor = Monitor()
    with Study(db) as study, watching(monitor):
        imported = study.import_answers(file, monitor, columns=column, tell=tell)
    graded = f", {imported.grades:,} of them newly graded" if imported.grades else ""
    print(f"{counted(imported.answers, 'new answer')}; {imported.known:,} already there{graded}.")
    if imported.disputed:
        tell(
            f"In {counted(imported.disputed, 'row')} the verdict or reference differs from the "
            "study's, which stands. Only a higher graded_by (rule, judge, person) overrules."
        )
