"""askance [PATH]"""

from typing import Annotated

from typer import Argument

from askance.cli import options


def app(
    path: Annotated[
        str | None,
        Argument(
            help="`demo`, an image, a folder or a data set.  [default: the last one, or demo]"
        ),
    ] = None,
    db: options.Db = options.DEFAULT_DB,
    benchmark: options.Benchmark = None,
    synonyms: options.Synonyms = None,
    data: options.Data = None,
    images: options.Images = None,
    base_url: options.BaseUrl = None,
    max_cost: options.MaxCost = None,
    graphics: options.Graphics = None,
) -> int:
    """Open the app. `askance [PATH]` does the same."""
    from askance.engine import Study
    from askance.tui.bookmark import Bookmark
    from askance.tui.choices import opening_choices
    from askance.tui.terminal import prepare_terminal, sole_writer

    official = {"benchmark": benchmark, "synonyms": synonyms, "data": data, "images": images}
    state = Bookmark.of_study(db).read() if db.exists() else {}
    choices = opening_choices({"path": path, **official}, state)
    choices.base_url, choices.max_cost = base_url or choices.base_url, max_cost
    graphics = prepare_terminal(graphics)

    from askance.tui.app import AskanceApp

    with Study(db) as study:
        if not (path or state) and study.has_answers():
            choices.place.stored_cursor = 0
        with sole_writer():
            application = AskanceApp(study, choices, graphics)
            application.run()
        for run in application.runs.finishing():
            if run.spends:
                from askance.cli.progress import follow

                follow(run)
    return application.return_code or 0
