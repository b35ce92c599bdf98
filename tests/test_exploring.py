"""The explorer, and the ways from a figure or a search to the answers."""

from dataclasses import replace

import pytest

from askance.engine import AskanceError
from askance.engine.browsing.cases import cases_behind
from askance.engine.report.report import View
from askance.tui.screens.zoom import ZoomScreen
from askance.tui.widgets.picture import PictureView
from tests.support.driving import confirm, opened, screen_text, shows, until
from tests.support.scripted import design, pets

YES = {"task": "yesno", "references": ("yes",)}


def main_picture(app):
    return app.screen.query(PictureView).first().picture


def scripted(script, *replies):
    waiting = list(replies)
    script.reply = lambda _: waiting.pop(0)


async def test_browsing_shows_each_models_stored_answer_and_asks_nothing(study, script, tmp_path):
    script.reply = lambda request: f"Saw {request.picture.digest[:5]} (80%)"
    dataset, models = pets(tmp_path, 2), ["scripted/a", "scripted/b"]
    study.run(design(models=models, corruptions="gaussian_noise,defocus_blur", seed=4), [dataset])
    asked = len(script.requests)
    async with opened(study, dataset, (140, 40), models, "explore") as (app, pilot):
        seen = set()
        for keys in (["0"], ["right"] * 3, ["c"], ["down"], ["C"]):
            await pilot.press(*keys)
            await until(pilot, lambda: app.step.current and app.step._drawn == app.step.current.id)
            seen.add(digest := main_picture(app).digest[:5])
            assert screen_text(app).count(f"Saw {digest}") == 3
        await pilot.press("left")
        await shows(pilot, "not asked at this severity")
        await pilot.press("3", "tab", "x")
        await shows(pilot, "incorrect, by a person")
        assert app.step.current.setup.model == "scripted/b"
        await pilot.press("down", "z")
        await shows(pilot, "not graded yet")
        assert app.step.current.item.image == "1.png"
    assert len(seen) == 5 and len(script.requests) == asked


async def test_enter_asks_one_ladder_once_it_is_confirmed(study, script, tmp_path):
    async with opened(study, pets(tmp_path, 3), models=["scripted/a"], step="explore") as (
        app,
        pilot,
    ):
        await pilot.press("down")
        await shows(pilot, "not asked yet")
        await pilot.press("a", "enter")
        await shows(pilot, "6 requests")
        assert not script.requests
        await confirm(pilot)
        await until(pilot, lambda: app.step.line and len(app.step.line.answers) == 6)
        await pilot.press("w", "c")
        await shows(pilot, "1/1 of the study")
        await until(pilot, lambda: app.step.ladder and not app.runs.busy)
        await pilot.press("enter")
        await shows(pilot, "5 requests")
        await confirm(pilot)
        await until(pilot, lambda: len(study.answer_ids()) == 11)
    assert {row["image"] for row in study.rows()} == {"1.png"}


async def test_the_mouse_picks_a_rung_and_zoom_shows_the_real_pixels(study, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: None)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    async with opened(study, pets(tmp_path, 1), step="explore") as (app, pilot):
        await pilot.click(app.step._rungs.rungs[4])
        await until(pilot, lambda: app.step.ladder and study.browser.ready(app.step.ladder, 4))
        await shows(pilot, "gaussian_noise 4")
        whole = main_picture(app)
        await pilot.press("v", "plus", "left", "left", "left", "V")
        assert isinstance(app.screen, ZoomScreen)
        assert (main_picture(app).pixels == whole.pixels[12:36, :32]).all()
    (saved,) = tmp_path.glob("askance-*.png")
    assert type(whole).from_png(saved.read_bytes()).digest == whole.digest


def test_the_cases_behind_a_figure_are_its_own_with_the_confident_errors_first(
    study, script, tmp_path
):
    scripted(script, "Yes (95%)", "No (60%)", "No (100%)", "I can't tell.", "No (91%)", "Yes (90%)")
    study.run(design(severities=0, limits={"concurrency": 1}), [pets(tmp_path, 6, **YES)])
    script.reply = lambda _: "No (99%)"
    study.run(design(severities=3), [pets(tmp_path, 1, **YES)])
    table, (clean, noisy) = study.table(), study.report().calibration
    assert cases_behind(table, View(), clean) == [3, 5, 2, 1, 6, 4]
    assert cases_behind(table, View(), noisy) == [7]
    for number, each in enumerate(clean.bins):
        assert len(cases_behind(table, View(), clean, number)) == each.answers
    assert cases_behind(table, View(), clean, 9) == [3, 5, 1]


async def test_a_bin_leads_to_its_answers_where_a_regrade_changes_the_figure(
    study, script, tmp_path
):
    scripted(script, "No (60%)", "Yes (95%)", "No (100%)")
    study.run(
        design(severities=0, limits={"concurrency": 1}), [dataset := pets(tmp_path, 3, **YES)]
    )
    async with opened(study, dataset, (140, 40), step="statistics") as (app, pilot):
        await shows(pilot, "33% [")
        await pilot.press("v", "down", "enter")
        await shows(pilot, "2 answers with confidence 90% to 100%")
        await until(pilot, lambda: app.step._drawn == 3)
        await pilot.press("a")
        await until(pilot, lambda: app.step.current.id == 2)
        await pilot.press("e")
        await shows(pilot, "2/3 of the study")
        await pilot.press("[")
        await until(pilot, lambda: app.step.curves[0].overall.accuracy.value == 2 / 3)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("LYNX", [2]),
        ("is:ungraded", [2, 3]),
        ("is:correct image:0.png", [1]),
        ('"cat\'s 50%"', [3]),
        ("%'; --", []),
        ("severity:1-5", []),
        ("severity:0 is:declined", [4]),
    ],
)
def test_search(study, script, tmp_path, query, found):
    scripted(script, "Cat (9%)", "A lynx", "The cat's 50% share", "I can't tell.")
    study.run(design(severities=0, limits={"concurrency": 1}), [pets(tmp_path, 4)])
    assert study.search(query) == found


@pytest.mark.parametrize("query", ["is:wrnog", "severity:9", '"open'])
def test_a_search_that_cannot_be_read_says_why(study, query):
    with pytest.raises(AskanceError):
        study.search(query)


async def test_searching_narrows_the_list_and_escape_widens_it(study, script, tmp_path):
    scripted(script, "Cat", "A lynx", "A puma")
    study.run(design(severities=0, limits={"concurrency": 1}), [dataset := pets(tmp_path, 3)])
    async with opened(study, dataset, step="answers") as (app, pilot):
        await pilot.press("/", *"puma", "enter")
        await shows(pilot, "1 answer matching puma")
        await pilot.press("escape")
        await shows(pilot, "3 answers")
        assert app.step.current.text == "A puma"


async def test_keys_typed_ahead_do_not_confirm_spending(study, script, tmp_path, monkeypatch):
    monkeypatch.setattr("askance.tui.screens.confirm.QUIET_SECONDS", 600)
    async with opened(study, pets(tmp_path, 1), models=["scripted/a"], step="ask") as (_, pilot):
        await pilot.press("enter")
        await shows(pilot, "Send these requests?")
        await pilot.press(*"why")
        assert "Send these requests?" in screen_text(pilot.app) and not script.requests


def test_asking_one_row_or_retyping_its_question_leaves_other_references_alone(
    study, script, tmp_path
):
    first = (dataset := pets(tmp_path, 1)).items[0]
    dataset = replace(dataset, items=[first, replace(first, references=("dog",))])
    study.run(design(severities=0), [replace(dataset, chosen=[0])])
    study.run(design(severities=0), [replace(dataset, chosen=[1])])
    study.run(design(severities=0), [replace(dataset, items=[first]).asking(first.question)])
    assert [row["reference"] for row in study.rows()] == [["cat"], ["dog"]]
    lines = [study.browser.ladder(item, "fog").lines for item in dataset.items]
    assert [line.answers[0].id for (line,) in lines] == [1, 2]


async def test_the_answer_that_a_key_grades_is_the_one_on_show(study, script, tmp_path):
    script.reply = lambda request: f"Saw {request.picture.digest[:5]}"
    dataset, models = pets(tmp_path, 1), [f"scripted/m{number}" for number in range(1, 8)]
    for seed in (0, 1):
        study.run(design(models=models, severities=3, seed=seed), [dataset])
    async with opened(study, dataset, step="answers") as (app, pilot):
        await until(pilot, lambda: app.step.current)
        await pilot.press("e")
        await until(pilot, lambda: app.step._drawn == 1 and app.step.id == "explore")
        study.run(design(models="scripted/m0", severities=3), [dataset])
        await until(pilot, lambda: len(app.step.ladder.lines) == 8)
        assert app.step.current.id == 1
        await pilot.press("shift+tab", "shift+tab")
        await shows(pilot, "› m7")
        await pilot.press("x", "tab", "0", "z")
        await shows(pilot, "› m7")
        assert (app.step.current.condition.severity, app.step.current.verdict) == (3, None)
