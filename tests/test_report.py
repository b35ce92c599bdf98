import csv
import io
import json

import pytest

from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Reply
from tests.support.scripted import design, pets


def answer_with(study, script, folder, replies, **item):
    waiting = list(replies)

    def reply(_):
        if isinstance(said := waiting.pop(0), Exception):
            raise said
        return said

    script.reply = reply
    study.run(design(severities=0), [pets(folder, len(replies), **item)])


def test_a_worked_example_keeps_each_ending_apart(study, script, tmp_path):
    replies = ["Yes (90%)", "No (90%)", "Yes (70%)", "Yes", "I can't tell.", " "]
    replies += [Reply("Yes (9", "length"), Reply("", "blocked"), RequestError("down")]
    answer_with(study, script, tmp_path, replies, task="yesno", references=("yes",))
    [group] = study.report().to_json()["calibration"]
    counts = ("answers", "attempted", "declined", "empty", "truncated", "blocked", "failed")
    assert [group[name] for name in counts] == [9, 4, 1, 1, 1, 1, 1]
    assert group["accuracy"] == 3 / 4
    assert group["refusal_rate"] == 1 / 5
    assert group["confidence"] == pytest.approx(2.5 / 3)
    assert group["ece"] == pytest.approx(2 / 3 * 0.4 + 1 / 3 * 0.3)


def test_ungraded_is_not_wrong_and_the_graded_part_is_not_a_sample(study, script, tmp_path):
    answer_with(study, script, tmp_path, ["Cat (90%)", "Cat (90%)", "Lynx (50%)", "Dog (50%)"])
    [group] = study.report().calibration
    assert (group.accuracy.value, group.ece.value, group.accuracy_range) == (None, None, (0.5, 1))
    [partial] = study.report(graded_only=True).calibration
    assert (partial.accuracy.value, partial.confidence.value) == (1, 0.9)
    study.grade(study.answer(3), "declined")
    study.grade(study.answer(4), "incorrect")
    [group] = study.report().calibration
    assert (group.accuracy.value, group.refusal_rate.value) == (2 / 3, 1 / 4)


def test_clean_is_on_every_curve_and_counts_once_when_pooled(study, script, tmp_path):
    study.run(design(corruptions="fog,pixelate", severities="0,2"), [pets(tmp_path, 3)])

    def sizes(*by):
        return {tuple(g.key.values()): g.tally.answers for g in study.report(by).calibration}

    assert len(script.requests) == 9
    assert sizes("corruption", "severity") == {
        (c, s): 3 for c in ("fog", "pixelate") for s in (0, 2)
    }
    assert sizes("severity") == {(0,): 3, (2,): 6}
    assert sizes() == {(): 9}


def test_models_and_settings_are_pooled_only_on_request(study, script, tmp_path):
    study.run(design(severities=0, models="scripted/a,scripted/b"), [pets(tmp_path)])
    study.run(design(severities=0, max_tokens=5), [pets(tmp_path)])
    keys = [(group.key["model"], group.key["variant"]) for group in study.report().calibration]
    assert keys == [
        ("scripted/a", "max_tokens=1024"),
        ("scripted/a", "max_tokens=5"),
        ("scripted/b", ""),
    ]
    assert study.report().pooled == []
    assert study.report(["model"]).pooled == ["variant"]


def test_counts_stay_out_of_calibration_and_unanswerable_ones_out_of_coverage(
    study, script, tmp_path
):
    answer_with(study, script, tmp_path, ["[4, 6]", "[6, 9]", "5"], task="count", references=("5",))
    answer_with(
        study,
        script,
        tmp_path,
        ["[1, 2]", "Too many to count."],
        task="count",
        references=(),
        first=9,
    )
    report = study.report([])
    [group] = report.counting
    assert report.calibration == []
    assert (group.coverage.value, group.exact.value) == (0.5, 1)
    assert (group.unanswerable, group.unanswerable_declined.value) == (2, 0.5)


def test_an_export_holds_the_reply_but_no_live_formula(study, script, tmp_path, askance):
    answer_with(study, script, tmp_path, ['=HYPERLINK("x") (90%)', "東京\n\x1b[2J (5%)"])
    rows = [json.loads(line) for line in askance("export", "--format", "jsonl").out.splitlines()]
    assert [row["text"] for row in rows] == ['=HYPERLINK("x") (90%)', "東京\n\x1b[2J (5%)"]
    assert (rows[0]["confidence"], rows[0]["token_confidence"], rows[0]["verdict"]) == (
        0.9,
        None,
        None,
    )
    table = list(csv.DictReader(io.StringIO(askance("export").out)))
    assert table[0]["text"] == '\'=HYPERLINK("x") (90%)'


def test_names_stay_text_in_the_tables(study, script, tmp_path, askance):
    answer_with(study, script, tmp_path, ["Cat"], question="[red]x[/red] \x1b[2J")
    shown = askance("report", "--by", "question").out
    assert "[red]x[/red]" in shown and "\x1b" not in shown
