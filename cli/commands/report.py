"""askance report"""

from typing import Annotated

from typer import Option

from askance.cli import options


def report(
    db: options.Db = options.DEFAULT_DB,
    by: Annotated[
        str | None,
        Option(
            help="Group by these, and pool the rest: dataset, model, variant, prompt, mask, "
            "decoder, corruption, severity (the default is all of these), seed, task, image, "
            "question."
        ),
    ] = None,
    confidence: Annotated[
        str | None, Option(help="stated or token.  [default: each model's own kind]")
    ] = None,
    bins: Annotated[int, Option(help="Equal bins for ECE.")] = 10,
    graded_only: Annotated[
        bool, Option("--graded-only", help="Give partial figures while answers await grades.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Accuracy, confidence, calibration error and refusals, with 95% intervals."""
    from askance.cli.output import print_json, tell
    from askance.cli.tables import print_sheet
    from askance.engine import Study
    from askance.engine.design.options import listed
    from askance.engine.report.layout import pooling_note, sheets

    with Study(db, create=False) as study:
        fields = None if by is None else listed(by)
        figures = study.report(fields, confidence=confidence, bins=bins, graded_only=graded_only)
    if note := pooling_note(figures):
        tell(note)
    if json:
        print_json(figures.to_json())
        return
    tables = sheets(figures)
    for sheet in tables:
        print_sheet(sheet)
    if not tables:
        tell(f"{db} has no answers yet. Start with `askance run`.")
    elif not graded_only and any(group.ungraded for group in figures.calibration):
        tell("Grade the rest in the app, or pass --graded-only for partial figures.")
