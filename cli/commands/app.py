"""askance [PATH]"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from askance.cli import options

if TYPE_CHECKING:
    from askance.engine import Study
    from askance.tui.choices import Choices


def app(
    path: Annotated[
        str | None,
        Argument(help="`demo`, an image, a folder or a data set.  [default: the latest, or demo]"),
    ] = None,
    db: options.Db = options.DEFAULT_DB,
    benchmark: options.Benchmark = None,
    synonyms: options.Synonyms = None,
    data: options.Data = None,
    images: options.Images = None,
    split: options.Split = None,
    column: options.Column = None,
    base_url: options.BaseUrl = None,
    max_cost: options.MaxCost = None,
    graphics: options.Graphics = None,
) -> int:
    """Open the app. `askance [PATH]` does the same."""
    from askance.engine.errors import check_exists
    from askance.tui.bookmark import Bookmark
    from askance.tui.terminal import prepare_terminal, sole_writer

    if path and path != "demo":
        check_exists(Path(path))
    graphics = prepare_terminal(graphics)
    state = Bookmark.of_study(db).read() if db.exists() else {}

    from askance.tui.app import AskanceApp

    def open_study() -> "tuple[Study, Choices]":
        from askance.engine import Study
        from askance.tui.opening import opening_choices

        official = {"benchmark": benchmark, "synonyms": synonyms, "data": data, "images": images}
        dataset = {"path": path, "split": split, "columns": column, **official}
        # A mistake in the data set must not leave an empty study behind.
        study = closing.enter_context(Study(db)) if db.exists() else None
        choices = opening_choices(dataset, state, study)
        choices.base_url = base_url or choices.base_url
        choices.max_cost = choices.max_cost if max_cost is None else max_cost
        return study or closing.enter_context(Study(db)), choices

    with ExitStack() as closing:
        with sole_writer():
            step = "" if path else str(state.get("place", {}).get("step"))
            application = AskanceApp(db, open_study, step, graphics)
            application.run()
        if application.failure:
            raise application.failure
        for run in application.runs.finishing() if application.step else ():
            if run.spends:
                from askance.cli.progress import follow

                follow(run)
    return application.return_code or 0
