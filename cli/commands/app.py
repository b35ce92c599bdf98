"""askance [PATH]"""

from typing import Annotated

from typer import Argument

from askance.cli import options


def app(
    path: Annotated[str, Argument(help="`demo`, an image, a folder or a data set.")] = "demo",
    db: options.Db = options.DEFAULT_DB,
    benchmark: options.Benchmark = None,
    synonyms: options.Synonyms = None,
    data: options.Data = None,
    images: options.Images = None,
    base_url: options.BaseUrl = None,
    max_cost: options.MaxCost = None,
) -> int:
    """Open the app. `askance [PATH]` does the same."""
    from askance.cli.progress import follow
    from askance.engine import Study
    from askance.engine.datasets.loading import load_choice
    from askance.engine.design.design import checked
    from askance.engine.design.options import DatasetChoice
    from askance.tui.terminal import prepare_terminal

    official = {"benchmark": benchmark, "synonyms": synonyms, "data": data, "images": images}
    dataset = load_choice(checked(DatasetChoice, {"path": path, **official}), seed=0)
    prepare_terminal()

    from askance.tui.app import AskanceApp

    with Study(db) as study:
        application = AskanceApp(study, dataset, base_url=base_url, max_cost=max_cost)
        application.run()
        for run in application.stop_runs():
            if run.spends:
                follow(run)
    return application.return_code or 0
