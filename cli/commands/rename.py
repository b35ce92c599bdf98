"""askance rename"""

from typing import Annotated

from typer import Argument

from askance.cli import options


def rename(
    name: Annotated[str, Argument(help="A data set or a model of the study.")],
    display_name: Annotated[str, Argument(help="What tables and plots are to call it.")],
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Give a data set or a model a display name. Nothing is asked again."""
    from askance.engine import Study
    from askance.engine.text import one_line

    with Study(db, create=False) as study:
        _, own_name = study.rename(name, display_name)
    print(one_line(f"{own_name} is now shown as {display_name.strip()}."))
