"""askance runs"""

from askance.cli import options


def runs(db: options.Db = options.DEFAULT_DB, json: options.Json = False) -> None:
    """List the study's runs, with their designs. run:N finds a run's answers."""
    from askance.cli.output import print_json, tell
    from askance.cli.publishing import print_sheets
    from askance.engine import Study
    from askance.engine.display.runs_layout import runs_sheet

    with Study(db, create=False) as study:
        found, selection = study.runs(), study.select("is:explored")
    if json:
        print_json([run.to_json() for run in found])
    elif found:
        print_sheets([runs_sheet(found)])
    else:
        tell(f"{db} has no runs. Start one with `askance run`.")
    if explored := selection.included.get("explored"):
        tell(f"Answers asked while exploring, which are in no run: {explored:,}.")
