"""askance report"""

from pathlib import Path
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
    where: options.Where = "",
    compare: Annotated[
        str | None, Option(help="Paired differences by model, prompt, mask, decoder or confidence.")
    ] = None,
    confidence: Annotated[
        str | None, Option(help="stated, token or agreement.  [default: each model's own kind]")
    ] = None,
    bins: Annotated[int, Option(help="Equal bins for ECE. The paper's diagrams have 4.")] = 10,
    graded_only: Annotated[
        bool, Option("--graded-only", help="Give partial figures while answers await grades.")
    ] = False,
    json: options.Json = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write one page with it all.")] = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help="Save each plot as a file.")] = None,
    figure_format: Annotated[str, Option(help="pdf, png or svg.")] = "pdf",
) -> None:
    """Accuracy, confidence, calibration error and refusals, with 95% intervals."""
    from askance.cli.output import print_json, tell
    from askance.cli.publishing import print_sheets, write_figures, write_page
    from askance.engine import Study
    from askance.engine.design.options import listed
    from askance.engine.display.layout import remarks, sheets
    from askance.engine.files import check_page_target
    from askance.engine.report.grouping import DEFAULT_BY
    from askance.engine.report.report import View, build_report

    view = View(DEFAULT_BY if by is None else listed(by), confidence, bins, graded_only, compare)
    if html:
        check_page_target(html, db)
    with Study(db, create=False) as study:
        table = study.table(where)
        summary = build_report(table, view)
        for remark in remarks(summary):
            tell(remark)
        if html:
            write_page(html, study, table, summary)
    if figures:
        write_figures(figures, figure_format.lower(), table, summary, db)
    if json:
        print_json(summary.to_json())
    elif not html and not figures:
        print_sheets(sheets(summary))
    if not table.items:
        is_empty = not where and not table.selection.left_out
        tell(
            f"{db} has no answers yet. Start with `askance run`."
            if is_empty
            else "No answer is selected."
        )
    elif not graded_only and any(group.ungraded for group in summary.calibration):
        tell("Grade the rest with `askance grade`, or pass --graded-only for partial figures.")
