import pytest
from PIL import Image
from textual import events

from askance.engine import Study, open_dataset
from askance.tui.widgets.picture import PictureView
from tests.support.driving import confirm, opened, screen_text, shows, until
from tests.support.scripted import design, pets, write_images


async def drawn(pilot):
    step = pilot.app.step
    await until(pilot, lambda: step.current and step._drawn == step.current.id)


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_a_newcomer_goes_through_every_step(study, script, tmp_path, size):
    script.reply = lambda _: "A lynx (80%)"
    async with opened(study, pets(tmp_path, 3), size) as (app, pilot):
        await pilot.press("space", "space", "enter")
        await pilot.press("down", "space", "down", "space", "5")
        await shows(pilot, "jpeg_compression 5")
        await pilot.press("enter", "space", "+", *"scripted/a", "enter")
        await shows(pilot, "2 items × 3 conditions × 1 model")
        await pilot.press("enter")
        await shows(pilot, "Send these requests?")
        assert not script.requests
        await confirm(pilot)
        await shows(pilot, "6 answers")
        await drawn(pilot)
        await pilot.press("a")
        await drawn(pilot)
        await pilot.press("x")
        await shows(pilot, "0 to grade")
        app.clear_notifications()
        await pilot.press("enter")
        await shows(pilot, "confidence is stated confidence")
        [curve] = app.step.curves
        assert [(p.accuracy.value, round(p.ece.value, 9)) for p in curve.points] == [(0.5, 0.3)] * 3
        await pilot.press(*"v" * (3 if size[1] < 38 else 1))
        await shows(pilot, "Reliability")


async def test_a_folder_needs_a_typed_question_and_names_its_broken_file(study, script, tmp_path):
    write_images(tmp_path / "mine", 2)[0].write_bytes(b"broken")
    async with opened(study, open_dataset("demo"), models=["scripted/a"]) as (app, pilot):
        await pilot.press("o", *"nowhere", "enter")
        await shows(pilot, "nowhere does not exist")
        await pilot.press("ctrl+u", *"mine", "enter")
        await shows(pilot, "0.png: not a readable image")
        await pilot.press("]", "]", "enter")
        await shows(pilot, "These images have no")
        await pilot.press(*"Who [is] it?", "enter")
        await shows(pilot, "Send these requests?")
        await confirm(pilot)
        await until(pilot, lambda: not app.runs.busy)
    assert {(row["image"], row["question"]) for row in study.rows()} == {("1.png", "Who [is] it?")}


async def test_the_preview_is_what_the_model_is_shown(study, script, tmp_path):
    dataset = pets(tmp_path, 1)
    study.run(design(severities=4), [dataset])
    async with opened(study, dataset) as (app, pilot):
        await pilot.press("]", "4")
        view = app.step.query_one(PictureView)
        await until(
            pilot, lambda: view.picture and view.picture.digest == script.requests[0].picture.digest
        )


async def test_a_held_key_grades_nothing_unseen_and_undo_walks_back(study, script, tmp_path):
    script.reply = lambda _: "A lynx"
    study.run(design(severities=0), [dataset := pets(tmp_path, 30)])
    async with opened(study, dataset) as (app, pilot):
        await pilot.press("]", "]", "]")
        await drawn(pilot)
        view, grade, seen = app.step.query_one(PictureView), study.desk.grade, []

        def watched(answer, verdict):
            seen.append(view.picture.digest == study.picture(answer)[0].digest)
            grade(answer, verdict)

        study.desk.grade = watched
        for _ in range(8):
            for _ in range(5):
                app.post_message(events.Key("x", "x"))
            await pilot.pause(0.05)
        await drawn(pilot)
        assert seen and all(seen) and study.desk.waiting() == 30 - len(seen)
        await pilot.press(*"z" * len(seen))
    assert study.desk.waiting() == 30


async def test_a_run_can_be_stopped_and_the_screen_stays_alive(study, script, tmp_path):
    script.delay = 0.5
    async with opened(study, pets(tmp_path, 30), models=["scripted/a"]) as (app, pilot):
        await pilot.press("]", "]", "enter")
        await shows(pilot, "Send these requests?")
        await confirm(pilot)
        await until(pilot, study.answer_ids)
        await pilot.press("?")
        await shows(pilot, "Undo")
        await pilot.press("escape", "s")
        await until(pilot, lambda: not app.runs.busy)
    assert len(study.answer_ids()) == len(script.requests) < 210


async def test_quitting_during_a_run_keeps_its_answers(study, script, tmp_path):
    script.delay = 0.3
    async with opened(study, pets(tmp_path, 30), models=["scripted/a"]) as (_, pilot):
        await pilot.press("]", "]", "enter")
        await shows(pilot, "Send these requests?")
        await confirm(pilot)
        await until(pilot, study.answer_ids)
        await pilot.press("q")
    assert len(study.answer_ids()) == len(script.requests) < 210


async def test_answers_from_another_run_appear_and_stay_text(study, script, tmp_path):
    script.reply = lambda _: "[b]x[/b] \x1b[2J [/oops]"
    async with opened(study, dataset := pets(tmp_path, 1)) as (app, pilot):
        await pilot.press("]", "]", "]")
        await shows(pilot, "No answers yet")
        with Study(study.path) as batch:
            batch.run(design(), [dataset])
        await shows(pilot, "[b]x[/b] \ufffd[2J [/oops]")
        await pilot.press("m")
        await shows(pilot, "cannot be masked")
        assert "\x1b" not in screen_text(app)


@pytest.mark.parametrize("shape", [(640, 32), (32, 640), (640, 480)])
async def test_any_image_fits_any_window(study, tmp_path, shape):
    Image.new("RGB", shape, "red").save(tmp_path / "odd.png")
    async with opened(study, open_dataset(tmp_path / "odd.png"), (140, 40)) as (app, pilot):
        view = app.step.query_one(PictureView)
        await until(pilot, lambda: view.picture)
        assert view.query_one(".image").region.area
        for size in [(80, 24), (30, 12), (12, 6), (3, 2), (200, 9), (140, 40)]:
            await pilot.resize_terminal(*size)
            await pilot.pause()
            image = view.query_one(".image").region
            assert not image.area or view.region.contains_region(image)
