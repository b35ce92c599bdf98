"""askance example"""

from typing import Annotated

from typer import Argument


def example(name: Annotated[str | None, Argument(help="Leave it out for a list.")] = None) -> None:
    """Print an example study, to save and edit: askance example calibration > study.toml"""
    from askance.engine.errors import unknown
    from askance.engine.packaged import example_studies

    studies = example_studies()
    if name is None:
        for each, text in studies.items():
            print(f"{each:<16}{text.splitlines()[0].removeprefix('# ')}")
    elif name in studies:
        print(studies[name], end="")
    else:
        raise unknown("example", name, studies)
