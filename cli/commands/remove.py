"""askance remove"""

from typing import Annotated

from typer import Argument, Option

from askance.cli import options


def remove(
    query: Annotated[list[str], Argument(help="Which answers, such as run:2 or model:NAME.")],
    db: options.Db = options.DEFAULT_DB,
    forever: Annotated[
        bool, Option("--forever", help="Erase them, with their grades. This cannot be undone.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Count them; change nothing.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Take answers out of the figures. `askance restore` brings them back."""
    from askance.cli.output import confirm, tell
    from askance.engine import Study
    from askance.engine.text import counted, one_line

    with Study(db, create=False) as study:
        removal = study.plan_removal(options.as_query(query), forever=forever)
        if dry_run:
            print("\n".join(map(one_line, removal.describe())))
            return
        for line in removal.describe():
            tell(line)
        if not yes:
            question = "Erase them for good?" if forever else "Take them out of the figures?"
            confirm(question, "Nothing was removed.")
        study.remove(removal)
    answers = counted(removal.answers, "answer")
    print(f"Erased {answers}." if forever else f"Removed {answers}. `askance restore` undoes it.")
