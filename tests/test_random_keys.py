import os
import random

from textual import events
from textual.keys import key_to_character

from askance.engine import Design, open_dataset
from askance.engine.models.registry import PROVIDERS
from askance.tui import viewer
from askance.tui.screens import open as opening
from askance.tui.screens import saving
from tests.support.driving import opened

KEYS = [*"]]][aaxxdnzmgcCtovVbpfiew4035sy", "enter", "escape", "escape", "space", "tab"]
KEYS += ["up", "down", "left", "right", "end", "home", "backspace", "question_mark", "slash"]
KEYS += ["plus", "minus", "ctrl+p", "ctrl+t", "shift+tab"]
KEYS = [{"]": "right_square_bracket", "[": "left_square_bracket"}.get(each, each) for each in KEYS]
SIZES = [(80, 24), (140, 40), (40, 12), (100, 31), (9, 4)]
BURSTS = 450


def keep_to_the_test(monkeypatch, folder):
    """Typed at random, a path could be anywhere, and a model could be a download."""

    def within(original, path_of):
        def guarded(subject, *others, **options):
            if not os.path.realpath(path_of(subject)).startswith(os.path.realpath(folder)):
                raise PermissionError(13, "Outside the test", path_of(subject))
            return original(subject, *others, **options)

        return guarded

    monkeypatch.setitem(PROVIDERS, "hf", PROVIDERS["scripted"])
    monkeypatch.setattr(viewer, "open_in_viewer", lambda _: "Opened")
    monkeypatch.setattr(saving, "check_target", within(saving.check_target, str))
    monkeypatch.setattr(opening, "load_choice", within(opening.load_choice, lambda c: c.path))


async def test_thousands_of_random_keys_crash_nothing_and_lose_no_grade(
    study, script, tmp_path, monkeypatch
):
    keep_to_the_test(monkeypatch, tmp_path)
    draw, demo = random.Random(0), open_dataset("demo")
    replies = ["Yes (80%)", "A [b]lynx", "3 [1, 9]", "", "I can't tell.", "A cat on a sofa"]
    script.reply = lambda _: draw.choice(replies)
    study.run(Design(models="scripted/a", corruptions="gaussian_noise", severities="0,3"))
    keys = random.Random(int(os.getenv("ASKANCE_KEYS_SEED", "0")))
    given, everything, grade, undo = [], [], study.desk.grade, study.desk.undo

    def noted(answer, verdict):
        grade(answer, verdict)
        given.append((answer.id, answer.case_key, verdict))
        everything.append(verdict)

    study.desk.grade = noted
    study.desk.undo = lambda: (undo(), given and given.pop())[0]
    pressed, steps = 0, set()
    async with opened(study, demo, models=["scripted/a"], step="answers") as (app, pilot):
        for count in range(BURSTS):
            # As a fast typist does, it does not wait for the screen between keys.
            for key in keys.choices(KEYS, k=keys.randint(1, 9)):
                app.post_message(events.Key(key, key_to_character(key)))
                pressed += 1
            await pilot.pause()
            steps.add(app.step.id)
            if count % 20 == 0:
                await pilot.resize_terminal(*keys.choice(SIZES))
        assert app.is_running
    assert pressed > 2000 and len(steps) == 6 and everything
    standing = {case: (answer_id, verdict) for answer_id, case, verdict in given}
    for case, (answer_id, verdict) in standing.items():
        answer = study.answer(answer_id)
        assert answer.case_key != case or answer.verdict == verdict
