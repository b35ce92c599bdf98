"""Whole studies in the app, and what it remembers."""

import csv
import os
from pathlib import Path

import pytest
from textual import events

from askance.engine import AskanceError, open_dataset
from askance.tui.bookmark import Bookmark
from askance.tui.choices import Choices
from askance.tui.keymap import keymap_file, read_keymap
from askance.tui.opening import opening_choices
from askance.tui.widgets.answer_rows import AnswerList
from tests.support.driving import confirm, opened, screen_text, shows, until
from tests.support.scripted import design, pets, write_images

SNAPSHOTS = Path(__file__).parent / "snapshots"


def choices_for(study, path=None):
    return opening_choices({"path": path}, Bookmark.of_study(study.path).read(), study)


async def test_a_choice_is_priced_saved_and_run_in_batch_as_the_same_trials(
    study, script, tmp_path, askance
):
    write_images(tmp_path / "photos", 12)
    (tmp_path / "out").mkdir()
    async with opened(study, open_dataset("demo"), models=["scripted/a"]) as (app, pilot):
        await pilot.press("o", *"hot", "enter")
        await shows(pilot, "all 12 items")
        await pilot.press("/", "1", "enter", "a", "]", "]", *"Who?")
        await shows(pilot, "scripted/a: 21 requests (about $0.00")
        await pilot.press("escape", "w", *"out/s.toml", "enter")
        await shows(pilot, "Wrote out/s.toml")
        await pilot.press("enter")
        await shows(pilot, "Send these requests?")
        await confirm(pilot)
        await until(pilot, lambda: not app.runs.busy)
    assert {row["image"] for row in study.rows()} == {"1.png", "10.png", "11.png"}
    assert "21 trials: 21 answered" in askance("run", "out/s.toml", "--dry-run").out


async def test_a_paused_run_resumes_and_asks_nothing_twice(study, script, tmp_path):
    script.delay = 0.2
    async with opened(study, pets(tmp_path, 12), models=["scripted/a"], step="ask") as (app, pilot):
        await pilot.press("p")
        await shows(pilot, "Nothing is running")
        await pilot.press("enter")
        await shows(pilot, "Send these requests?")
        await confirm(pilot)
        await until(pilot, study.answer_ids)
        await pilot.press("p")
        await shows(pilot, "Press p to resume")
        assert len(study.answer_ids()) < 84
        script.delay = 0
        await pilot.press("p")
        await shows(pilot, "Send these requests?")
        await confirm(pilot)
        await until(pilot, lambda: not app.runs.busy)
    assert len(study.answer_ids()) == len(script.requests) == 84


async def test_export_and_the_report_are_written_and_never_over_a_file_unasked(
    study, script, tmp_path
):
    study.run(design(), [dataset := pets(tmp_path, 2)])
    (target := tmp_path / "askance.csv").write_text("mine")
    async with opened(study, dataset, step="statistics") as (_, pilot):
        await pilot.press("e", "enter")
        await shows(pilot, "Press enter again")
        assert target.read_text() == "mine"
        await pilot.press("enter", "w", "enter")
        await until(pilot, (tmp_path / "askance.html").exists, 60)
        await pilot.press("e", *"askance.db", "enter", "enter")
        await shows(pilot, "is an input")
    assert len(list(csv.DictReader(target.open(encoding="utf-8-sig")))) == len(study.answer_ids())


async def test_the_app_returns_to_where_it_was_left(study, tmp_path):
    write_images(tmp_path / "photos", 4)
    async with opened(study, choices_for(study, "photos"), models=["scripted/a"]) as (app, pilot):
        await pilot.press("space", "down", "[", "c", "4", "ctrl+t")
        theme = app.theme
    async with opened(study, choices_for(study), step=None) as (app, pilot):
        await shows(pilot, "defocus_blur 4")
        assert "3/4 of photos" in screen_text(app) and app.theme == theme == "textual-light"
        assert (app.choices.ticked, app.choices.models) == ({0}, ["scripted/a"])
    (tmp_path / "photos/0.png").unlink()
    assert not choices_for(study).ticked
    (tmp_path / "photos").rename(tmp_path / "moved")
    assert choices_for(study).dataset.name == "demo"


async def test_keys_can_be_remapped_and_the_palette_runs_them(study, script, tmp_path, askance):
    script.reply = lambda _: "A lynx"
    study.run(design(severities=0), [dataset := pets(tmp_path, 3)])
    keymap_file().parent.mkdir()
    keymap_file().write_text(askance("keys").out.replace('correct = "a"', 'correct = "y"'))
    assert read_keymap() == {"grade_correct": "y"}
    async with opened(study, dataset, step="answers") as (app, pilot):
        await until(pilot, lambda: app.step._drawn == 1)
        await pilot.press("a")
        assert study.answer(1).verdict is None and "y Correct" in screen_text(app)
        await pilot.press("y")
        await until(pilot, lambda: app.step._drawn == 2)
        await pilot.press("ctrl+p", *"grade it wrong")
        await shows(pilot, "Key: x")
        await pilot.press("enter")
        await until(pilot, lambda: study.answer(2).verdict)
    assert [row["verdict"] for row in study.rows()] == ["correct", "incorrect", None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('grade_corect = "y"', "Did you mean"),
        ("undo = 3", "as text"),
        ("undo = y", "keys.toml"),
        ('grade_correct = "x"', "grade_correct and grade_incorrect"),
        ('undo = "]"', "undo and next_step"),
        ('undo = "Strg+Y"', "not a key"),
    ],
)
def test_a_mistake_in_the_keys_file_is_named(text, message):
    keymap_file().parent.mkdir()
    keymap_file().write_text(text)
    with pytest.raises(AskanceError, match=message):
        read_keymap()


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
@pytest.mark.parametrize(
    ("step", "ready"),
    [("explore", "by a rule"), ("answers", "0 to grade"), ("statistics", "Expected calibration")],
)
async def test_screens_match_their_snapshots(study, script, tmp_path, size, step, ready):
    """After a change that is meant, run this with ASKANCE_NEW_SNAPSHOTS=1 and read the diff."""
    replies = iter(["Yes (90%)", "No (70%)", "Yes (80%)", "Yes (60%)", "No (90%)", "No (50%)"] * 2)
    script.reply = lambda _: next(replies)
    dataset = pets(tmp_path, 6, "Is it a cat?", "yesno", ("yes",))
    study.run(design(limits={"concurrency": 1}), [dataset])
    path = SNAPSHOTS / "{}-{}x{}.txt".format(step, *size)
    async with opened(study, dataset, size, ["scripted/a"], step) as (app, pilot):
        await shows(pilot, ready)

        def text():
            return "".join(f"{line.rstrip()}\n" for line in screen_text(app).splitlines())

        if os.getenv("ASKANCE_NEW_SNAPSHOTS"):
            await pilot.pause(3)
            path.write_text(text(), encoding="utf-8")
        await until(pilot, lambda: text() == path.read_text(encoding="utf-8"))


def test_keys_may_be_swapped_and_written_in_any_case(askance):
    keymap_file().parent.mkdir()
    keymap_file().write_text('grade_correct = "x"\ngrade_incorrect = "a"\nundo = "Ctrl+Y, U"')
    assert read_keymap() == {"grade_correct": "x", "grade_incorrect": "a", "undo": "ctrl+y,U"}
    assert 'grade_correct = "x"' in askance("keys").out


@pytest.mark.parametrize(
    ("step", "opener"),
    [
        ("answers", "/"),
        ("answers", "t"),
        ("images", "/"),
        ("images", "o"),
        ("explore", "/"),
        ("ask", "+"),
    ],
)
async def test_text_that_arrives_with_its_fields_key_stays_text(
    study, script, tmp_path, step, opener
):
    study.run(design(), [dataset := pets(tmp_path, references=("dog",))])
    async with opened(study, dataset, step=step) as (app, pilot):
        await pilot.pause(0.2)
        app.post_message(events.Key({"/": "slash", "+": "plus"}.get(opener, opener), opener))
        for letter in "adxg":
            app.post_message(events.Key(letter, letter))
        await until(pilot, lambda: getattr(app.focused, "value", None) == "adxg", seconds=3)
    assert {row["verdict"] for row in study.rows()} == {None}


def ran(askance, *flags):
    write_images(Path("photos"), 4)
    asked = ["--dataset", "photos", "--question", "What?", "--corruption", "fog", "--yes"]
    assert askance("run", *asked, "--model", "scripted/a,scripted/b", *flags).code == 0


async def test_the_app_opens_on_the_latest_design_and_finds_it_answered(study, script, askance):
    Bookmark.of_study(study.path).write(Choices(open_dataset("demo")).remembered())
    ran(askance, "--limit", "2", "--severity", "0,2", "--max-tokens", "9", "--seed", "4")
    choices = opening_choices({"path": None}, Bookmark.of_study(study.path).read(), study)
    assert (choices.dataset.name, len(choices.ticked), choices.question) == ("photos", 2, "What?")
    assert (choices.models, choices.corruptions) == (["scripted/a", "scripted/b"], ["fog"])
    async with opened(study, choices, step="ask") as (_, pilot):
        await shows(pilot, "seed 4 · max_tokens 9")
        await pilot.press("enter")
        await shows(pilot, "answered already")
    assert len(script.requests) == 8 and len(study.runs()) == 1


def test_a_server_that_a_study_file_names_gets_no_key_in_the_app(study, askance, vendors):
    server = f"{vendors.url}/own/v1"
    ran(askance, "--severity", "0", "--model", "compatible/x", "--base-url", server)
    choices = opening_choices({"path": None}, {}, study)
    assert [(m.base_url, m.url_from_file) for m in choices.design().models] == [(server, server)]


async def test_answers_are_removed_and_restored_by_key(study, script, askance):
    ran(askance, "--severity", "0")
    async with opened(study, opening_choices({"path": None}, {}, study), step="answers") as (
        _,
        pilot,
    ):
        await pilot.press("slash", *"model:b", "enter")
        await shows(pilot, "4 answers matching")
        await pilot.press("X")
        await shows(pilot, "4 answers, with 0 grades.")
        await confirm(pilot)
        await shows(pilot, "removed from the")
        assert {row["model"] for row in study.rows()} == {"scripted/a"}
        await pilot.press("R")
        await until(pilot, lambda: len(list(study.rows())) == 8)
        study.remove(study.plan_removal("model:b", forever=True))
        await shows(pilot, "4 answers ─")


async def test_the_app_outlives_answers_that_another_program_erases(study, script, askance):
    script.reply = lambda request: f"A lynx, number {len(script.requests)}"
    ran(askance, "--severity", "0")
    choices = opening_choices({"path": None}, {}, study)
    async with opened(study, choices, step="answers") as (app, pilot):
        await shows(pilot, "8 answers")
        study.remove(study.plan_removal("model:b", forever=True))
        app.step.query_one(AnswerList).refresh()
        assert "erased" in screen_text(app)
        await shows(pilot, "4 answers ─")
        app.step.action_queue()
        await until(pilot, lambda: getattr(app.screen, "current", None))
        study.remove(study.plan_removal("model:a", forever=True))
        await pilot.press("a", "space")
        await until(pilot, lambda: app.screen.current is None)


async def test_statistics_shows_explored_answers_only_on_request(study, script, askance):
    ran(askance, "--severity", "0,3")
    choices = opening_choices({"path": None}, {}, study)
    async with opened(study, choices, step="explore") as (app, pilot):
        await until(pilot, lambda: app.step.ladder)
        await pilot.press("enter")
        await confirm(pilot)
        await until(pilot, lambda: len(study.search("is:explored")) == 8)
        await pilot.press("left_square_bracket")
        await shows(pilot, "Not in these figures: 8 explored answers")
        assert app.step.curves[0].severities == [0, 3]
        await pilot.press("x")
        await shows(pilot, "Explored answers, in no run")
        assert app.step.curves[0].severities == [1, 2, 4, 5]


async def test_ask_says_so_when_the_latest_runs_data_set_is_gone(study, script, askance):
    ran(askance, "--severity", "0")
    Path("photos").rename("moved")
    async with opened(study, opening_choices({"path": None}, {}, study), step="ask") as (_, pilot):
        await shows(pilot, "data set was not found")
