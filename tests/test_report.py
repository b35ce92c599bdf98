import csv
import io
import json
import re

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
    study.desk.grade(study.answer(3), "declined")
    study.desk.grade(study.answer(4), "incorrect")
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


def imported(study, folder, rows):
    (folder / "rows.jsonl").write_text(
        "\n".join(json.dumps({"question": "Q?", "reference": "yes"} | row) for row in rows)
    )
    study.import_answers(folder / "rows.jsonl")


def sweep(model, right_up_to, **more):
    return [
        {"model": model, "image": f"{image}.png", "corruption": "fog", "severity": severity}
        | {"text": "Yes (90%)" if image < right_up_to - severity else "No (90%)"}
        | more
        for image in range(10)
        for severity in range(4)
    ]


def test_the_trend_of_ece_by_hand(study, tmp_path):
    imported(study, tmp_path, sweep("a", 8))
    trend, gap = study.report().to_json()["trends"]
    assert (gap["figure"], gap["slope"], gap["items"]) == ("overconfidence", pytest.approx(0.1), 10)
    assert (trend["slope"], trend["intercept"], trend["r_squared"]) == pytest.approx((0.1, 0.1, 1))
    assert trend["slope_ci"][0] < 0.1 < trend["slope_ci"][1]


def test_a_comparison_uses_only_trials_that_both_models_attempted(study, tmp_path):
    second = [
        row | {"text": "I can't tell."} if row["image"] == "9.png" else row for row in sweep("b", 6)
    ]
    imported(study, tmp_path, sweep("a", 8) + second[4:])
    [pair] = study.report(["model"], compare="model").comparisons
    assert (pair.first["model"], pair.second["model"], pair.pairs) == ("a", "b", 32)
    assert (pair.accuracy.value, pair.ece.value, pair.confidence.value) == pytest.approx(
        (-0.25, 0.25, 0)
    )


def test_masks_are_paired_only_at_the_same_precision(study, tmp_path):
    def settings(precision, mask):
        return {"mask": mask or "none", "settings": {"precision": precision, "mask": mask}}

    imported(
        study,
        tmp_path,
        sweep("a", 8, **settings("float32", None)) + sweep("a", 6, **settings("bfloat16", "pgd")),
    )
    assert study.report([], compare="mask").comparisons == []
    imported(study, tmp_path, sweep("a", 7, **settings("bfloat16", None)))
    [pair] = study.report([], compare="mask").comparisons
    assert (pair.second["mask"], pair.accuracy.value) == ("pgd", pytest.approx(-0.1))


def test_kinds_of_confidence_are_compared_but_never_pooled(study, tmp_path):
    imported(
        study,
        tmp_path,
        sweep("a", 8, token_confidence=0.6)
        + sweep("b", 8, token_confidence=0.5, confidence_source="token"),
    )
    assert [(g.confidence_source, g.confidence.value) for g in study.report([]).calibration] == [
        ("stated", pytest.approx(0.9)),
        ("token", 0.5),
    ]
    gaps = [pair.confidence.value for pair in study.report([], compare="confidence").comparisons]
    assert gaps == pytest.approx([-0.3, -0.4])


def test_the_page_is_self_contained_and_names_stay_text(study, tmp_path, askance):
    imported(study, tmp_path, sweep("<script>alert(1)</script> $\\bad{$", 8) + sweep("b", 6)[:4])
    assert askance("report", "--html", "page.html", "--figures", "plots").code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    figures = list((tmp_path / "plots").iterdir())
    assert len(figures) == page.count("<img") >= 10
    assert all(path.read_bytes().startswith(b"%PDF") for path in figures)


def test_an_empty_study_reports_nothing_in_every_form(study, askance):
    assert json.loads(askance("report", "--json", "--compare", "model").out)["calibration"] == []
    assert askance("report", "--html", "page.html").code == askance("report").code == 0


def test_repeated_answers_to_one_question_are_all_paired(study, tmp_path):
    said = {"a": ["Yes", "No", "No"], "b": ["No", "Yes", "Yes"]}
    imported(
        study, tmp_path, [{"model": m, "image": "0.png", "text": t} for m in said for t in said[m]]
    )
    [pair] = study.report([], compare="model").comparisons
    assert (pair.pairs, pair.accuracy.value) == (3, pytest.approx(1 / 3))
