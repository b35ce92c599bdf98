"""askance grade"""

from typing import Annotated

from typer import BadParameter, Option

from askance.cli import options


def grade(
    db: options.Db = options.DEFAULT_DB,
    grader: Annotated[
        str | None, Option(help="Your name.  [default: ASKANCE_GRADER, or the login name]")
    ] = None,
    spot_check: Annotated[
        int | None, Option(min=1, metavar="N", help="Grade N random cases that a judge graded.")
    ] = None,
    second_opinion: Annotated[
        bool, Option("--second-opinion", help="Grade what other people have graded.")
    ] = False,
    where: options.Where = "",
    graphics: options.Graphics = None,
) -> int:
    """Open the grading queue. One key grades, saves and advances."""
    from askance.engine import Study
    from askance.engine.grading.desk import Pile
    from askance.tui.terminal import prepare_terminal, sole_writer

    if spot_check and second_opinion:
        raise BadParameter("Choose --spot-check or --second-opinion, not both.")
    pile = Pile("judge" if spot_check else "person" if second_opinion else None, spot_check, where)
    with Study(db, create=False, grader=grader) as study:
        study.desk.check(pile)  # A mistake in it is told before the screen opens.
        graphics = prepare_terminal(graphics)

        from askance.tui.grading_app import GradingApp

        with sole_writer():
            application = GradingApp(study, pile, graphics)
            application.run()
    return application.return_code or 0
