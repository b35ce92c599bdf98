import random

from askance.engine import Design, open_dataset
from tests.support.driving import opened

KEYS = [*"[]]axdnzmgctovbpfie4035?/+s", "enter", "escape", "escape", "space", "tab", "y"]
KEYS += ["up", "down", "left", "right", "end", "home", "backspace"]
SIZES = [(80, 24), (140, 40), (40, 12), (100, 31)]


async def test_random_keys_and_resizes_crash_nothing_and_lose_no_grade(study, script):
    draw, demo = random.Random(0), open_dataset("demo")
    replies = ["Yes (80%)", "A [b]lynx", "3 [1, 9]", "", "I can't tell.", "A cat on a sofa"]
    script.reply = lambda _: draw.choice(replies)
    study.run(Design(models="scripted/a", corruptions="pixelate", severities="0,2"))
    keys, given, grade, undo = random.Random(0), [], study.desk.grade, study.desk.undo
    study.desk.grade = lambda answer, verdict: (
        grade(answer, verdict),
        given.append((answer.id, answer.case_key, verdict)),
    )
    study.desk.undo = lambda: (undo(), given and given.pop())[0]
    async with opened(study, demo, models=["scripted/a"]) as (app, pilot):
        await pilot.press("]", "]", "]")
        for count in range(300):
            key = keys.choice(KEYS)
            # Ticking a local model would start a download.
            if not (key == "space" and app.step.TITLE == "Ask"):
                await pilot.press(key)
            if count % 25 == 0:
                await pilot.resize_terminal(*keys.choice(SIZES))
        assert app.is_running
    standing = {case: (answer_id, verdict) for answer_id, case, verdict in given}
    for case, (answer_id, verdict) in standing.items():
        answer = study.answer(answer_id)
        assert answer.case_key != case or answer.verdict == verdict
