"""Drives the app by its keys."""

import time
from contextlib import asynccontextmanager

from askance.tui.app import AskanceApp
from askance.tui.choices import Choices


@asynccontextmanager
async def opened(study, dataset, size=(80, 24), models=(), step="images"):
    choices = dataset if isinstance(dataset, Choices) else Choices(dataset)
    choices.models[:] = models or choices.models
    app = AskanceApp(study.path, lambda: (study, choices), step or choices.place.step)
    async with app.run_test(size=size, notifications=True) as pilot:
        await until(pilot, lambda: app.step)
        yield app, pilot
        for run in app.runs.finishing():
            run.wait()


async def until(pilot, condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"Timed out at:\n{screen_text(pilot.app)}"
        await pilot.pause(0.02)
    await pilot.pause()


async def shows(pilot, text):
    await until(pilot, lambda: text in screen_text(pilot.app))


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def confirm(pilot):
    await until(pilot, lambda: getattr(pilot.app.screen, "is_armed", False))
    await pilot.press("y")
