"""Asks for a file's name, and then writes the file without holding up the screen."""

import os
from collections.abc import Callable
from pathlib import Path

from askance.engine import AskanceError
from askance.engine.files import check_target
from askance.tui.background import in_background
from askance.tui.base_app import complain
from askance.tui.screens.prompt import PromptScreen
from askance.tui.steps.step import Step


async def ask_and_save(
    step: Step, title: str, hint: str, suggestion: str, write: Callable[[Path], object]
) -> None:
    app, warned = step.app, set[Path]()

    async def save(target: Path) -> None:
        try:
            await in_background(lambda: write(target))
        except (AskanceError, OSError) as error:
            complain(app, error)
        else:
            app.notify(f"Wrote {target}", markup=False)

    def accept(text: str) -> None:
        target = Path(os.path.expanduser(text.strip().strip("'\"")))  # noqa: PTH111
        suffix = ".toml" if suggestion.endswith(".toml") else None
        check_target(target, step.study.path, suffix=suffix)
        if target.exists() and target not in warned:
            warned.add(target)
            raise AskanceError(f"{target} exists. Press enter again to replace it.")
        app.run_worker(save(target), group="saving")

    await app.push_screen(PromptScreen(title, hint, accept, suggestion))
