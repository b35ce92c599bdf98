import json

import pytest

from askance.engine.grading.desk import Pile
from askance.engine.grading.judge import read_verdict
from tests.support.scripted import design, pets
from tests.support.vendors import MODELS, Say

JUDGE = ["judge", "--model", "scripted/judge", "--yes"]


@pytest.fixture
def four_cases(study, script, tmp_path):
    script.reply = lambda _: "A lynx (83%)"
    study.run(design(), [pets(tmp_path, 4)])
    script.requests.clear()
    script.reply = lambda _: "Incorrect."


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("**Correct**", "correct"),
        ("It names a lynx.\nVerdict: incorrect", "incorrect"),
        ("Not correct", None),
        ("The correct answer is a cat.", None),
        ("correct\nor rather\nincorrect", None),
        ("", None),
    ],
)
def test_only_a_plain_verdict_is_read(text, verdict):
    assert read_verdict(text) == verdict


def test_a_judge_grades_each_case_once_and_blind(askance, study, script, four_cases):
    assert askance(*JUDGE).out.startswith("4 grades")
    assert {(row["verdict"], row["graded_by"], row["grader"]) for row in study.rows()} == {
        ("incorrect", "judge", "scripted/judge")
    }
    brief = script.requests[0].turns[0]
    assert (
        '"A lynx"' in brief and '"cat"' in brief and "83" not in brief and "scripted" not in brief
    )
    assert askance(*JUDGE).out.startswith("0 grades") and len(script.requests) == 4


def test_a_report_says_when_it_rests_on_a_judges_grades(askance, study, four_cases):
    waiting = study.desk.queue(Pile())
    assert "judge" not in askance("report").out
    askance(*JUDGE)
    assert "a judge model's" in askance("report").out
    study.desk.grade(study.answer(waiting[0]), "correct")
    assert study.report().calibration[0].judged == 3


def test_prose_leaves_the_answer_ungraded_and_is_not_paid_for_twice(
    askance, study, script, four_cases
):
    script.reply = lambda _: "Well, a lynx is a kind of cat, so that is partly correct."
    assert askance(*JUDGE).out.startswith("0 grades and 4 unreadable")
    askance(*JUDGE)
    assert (study.desk.waiting(), len(script.requests)) == (4, 4)


def test_a_persons_grades_stand_and_agreement_is_reported(askance, study, four_cases):
    graded = study.desk.queue(Pile())[:2]
    for answer_id, verdict in zip(graded, ["correct", "incorrect"], strict=True):
        study.desk.grade(study.answer(answer_id), verdict)
    askance(*JUDGE, "--include-graded")
    assert [(study.answer(each).verdict, study.answer(each).graded_by) for each in graded] == [
        ("correct", "person"),
        ("incorrect", "person"),
    ]
    [pair] = json.loads(askance("report", "--json").out)["agreement"]
    assert (pair["first"]["kind"], pair["cases"], pair["agreed"], pair["kappa"]) == (
        "judge",
        2,
        0.5,
        0,
    )
    assert (
        len(study.desk.queue(Pile("judge"))) == 2 and len(study.desk.queue(Pile("judge", 1))) == 1
    )


@pytest.mark.parametrize("vendor", MODELS)
def test_a_hosted_judge_grades_imported_answers_that_have_no_image(
    askance, vendors, tmp_path, vendor
):
    (tmp_path / "a.csv").write_text("question,text,reference\nWhat?,Lynx,cat\nWho?,Ann,\n")
    askance("import", "a.csv")
    vendors.respond = lambda _: Say("correct")
    assert askance("judge", "--model", MODELS[vendor], "--yes").out.startswith("1 grade ")
    assert b"image/png" not in vendors.calls[0].raw
