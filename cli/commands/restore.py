"""askance restore"""

from typing import Annotated

from typer import Argument

from askance.cli import options


def restore(
    query: Annotated[
        list[str] | None, Argument(help="Which answers, such as run:2.  [default: all]")
    ] = None,
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Bring removed answers back into the figures. Nothing is asked again."""
    from askance.engine import Study
    from askance.engine.text import counted

    with Study(db, create=False) as study:
        restored = study.restore(options.as_query(query or []))
    print(f"Restored {counted(restored, 'answer')}.")
