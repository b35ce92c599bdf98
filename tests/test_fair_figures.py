"""Figures that stand side by side rest on the same things, or say that they do not."""

import json
import random
import shutil
from pathlib import Path

import pytest

from askance.engine import AskanceError, Study
from askance.engine.grading.desk import Pile
from askance.engine.models.interface import Reply
from tests.support.scripted import design, pets


@pytest.fixture
def report(askance):
    def of_rows(rows, *flags):
        usual = {"question": "Q?", "reference": "yes", "model": "a", "corruption": "noise"}
        Path("rows.jsonl").write_text("\n".join(json.dumps(usual | row) for row in rows))
        assert askance("import", "rows.jsonl").code == 0
        return json.loads(askance("report", "--json", *flags).out)

    return of_rows


def blind(images, severities, **more):
    """A model that ignores the image, and is right about the first ten alone."""
    return [
        {"image": f"{n}.png", "severity": level, "text": "Yes (90%)" if n < 10 else "No (90%)"}
        | more
        for n in images
        for level in severities
    ]


def test_a_curve_rests_on_the_items_that_its_severities_share(report, askance):
    found = report(blind(range(40), [0, 1, 2]) + blind(range(20), [3, 4, 5]))
    points = [(g["accuracy"], g["items"], g["left_out"]) for g in found["calibration"]]
    assert points == [(0.5, 20, 20)] * 3 + [(0.5, 20, 0)] * 3
    assert [(t["slope"], t["items"]) for t in found["trends"]] == [(pytest.approx(0), 20)] * 2
    assert "rests on the 20 items that its severities share" in askance("report").out


def test_severities_with_too_few_items_in_common_make_no_curve(report, askance):
    found = report(blind(range(12), [0, 1]) + blind(range(10, 22), [2, 3]))
    assert [(g["answers"], g["shared"]) for g in found["calibration"]] == [(12, False)] * 4
    assert found["trends"] == [] and "make no curve" in askance("report").out
    assert askance("report", "--html", "page.html").code == 0


def test_a_failed_trial_takes_its_item_off_the_whole_curve(report):
    rows = blind(range(20), [0, 3])
    rows[1] |= {"outcome": "failed"}
    clean, noisy = report(rows)["calibration"]
    assert clean["accuracy"] == noisy["accuracy"] == 9 / 19 and noisy["failed"] == 1


def test_a_filter_on_replies_keeps_all_that_match_and_gives_no_trend(report):
    rows = blind(range(20), [0, 3])
    rows[1] |= {"text": "Yes (10%)"}
    found = report(rows, "--where", "confidence:>50")
    assert [g["answers"] for g in found["calibration"]] == [20, 19] and found["trends"] == []


def test_a_corruption_at_one_severity_stays_out_of_a_pooled_curve(report):
    fog = blind(range(10), [5], corruption="fog", text="No (90%)")
    last = report(blind(range(10), range(6)) + fog, "--by", "model,severity")["calibration"][-1]
    assert (last["accuracy"], last["left_out"]) == (1, 10)


def test_rows_that_pool_other_corruptions_or_items_say_so(report, askance):
    other = blind(range(8), [3], model="b", corruption="fog")
    assert report(blind(range(10), [3]) + other, "--by", "model")["uneven"] == [
        "corruption",
        "item",
    ]
    assert "pool different corruptions" in askance("report", "--by", "model").err
    assert json.loads(askance("report", "--json", "--where", "model:a").out)["uneven"] == []


def test_each_version_behind_a_name_is_a_variant(report, study):
    rows = blind(range(10), [0], model_version="v1") + blind(range(10, 20), [0], model_version="v2")
    groups = report([*rows, *blind([20], [0], outcome="failed")])["calibration"]
    assert [(g["variant"], g["accuracy"]) for g in groups] == [("version=v1", 1), ("version=v2", 0)]
    assert len(study.search("model_version:v2")) == 10


def test_only_equal_pixels_are_paired_and_each_input_size_is_stated(report, askance):
    small = blind(range(10), [3], model="b", image_size=64)
    assert report(blind(range(10), [3]) + small, "--compare", "model")["comparisons"] == []
    assert "same --image-size" in askance("report", "--compare", "model").err
    assert "image_size=64 " in askance("report").out
    assert "image_size=" not in askance("report", "--where", "image_size:64").out
    clip = blind(range(10), [3], model="c", settings={"input_size": 224})
    [pair] = report(clip, "--compare", "model")["comparisons"]
    assert (pair["first"]["input_size"], pair["second"]["input_size"]) == (640, 224)
    assert "640 → 224" in askance("report", "--compare", "model").out


def test_only_a_real_difference_is_marked(report, askance):
    rows = blind(range(40), [3]) + blind(range(40), [3], model="b", text="Yes (90%)")
    [pair] = report(rows, "--compare", "model")["comparisons"]
    assert pair["accuracy_significant"] and pair["confidence_significant"] is False
    assert "*+75.0 [" in askance("report", "--compare", "model").out


def test_many_truncated_replies_leave_only_bounds(report, askance):
    rows = blind(range(20), [0, 3])
    for row in rows[25::2]:
        row |= {"outcome": "truncated"}
    found = report(rows)
    noisy = found["calibration"][1]
    assert (noisy["accuracy"], noisy["ece"], noisy["accuracy_range"]) == (None, None, [0.5, 0.9])
    assert found["trends"] == [] and "50% to 90%" in askance("report").out
    partial = json.loads(askance("report", "--json", "--graded-only").out)
    assert partial["calibration"][1]["accuracy"] == 10 / 12


def test_many_truncated_replies_leave_no_difference(report):
    cut = blind(range(10), [3], model="b") + blind(
        range(10, 20), [3], model="b", outcome="truncated"
    )
    [pair] = report(blind(range(20), [3]) + cut, "--compare", "model")["comparisons"]
    assert (pair["accuracy"], pair["truncated"]) == (None, 10)


def test_the_report_names_its_bins(report, askance):
    report(blind(range(3), [0]))
    assert "ECE over 4 bins" in askance("report", "--bins", "4").out


def judged(images, first=0):
    """Nine in ten are right, and the judge errs one time in ten."""
    draw = random.Random(first)
    truths = {f"{n}.png": draw.random() < 0.9 for n in range(first, first + images)}
    verdicts = {name: right != (draw.random() < 0.1) for name, right in truths.items()}
    usual = {"reference": "cat", "text": "A lynx (90%)", "graded_by": "judge", "severity": 0}
    return truths, [
        usual | {"image": name, "verdict": "correct" if said else "incorrect"}
        for name, said in verdicts.items()
    ]


def grade_truly(study, ids, truths):
    for answer in map(study.answer, ids):
        study.desk.grade(answer, "correct" if truths[answer.item.image] else "incorrect")


def test_a_judges_figures_get_an_interval_only_from_a_spot_check(report, study, askance):
    truths, rows = judged(1000)
    [group] = report(rows)["calibration"]
    assert group["accuracy"] < 0.85 and not group["judge_corrected"]
    assert group["accuracy_ci"] is group["ece_ci"] is group["brier_ci"] is None
    assert "--spot-check" in askance("report").out

    grade_truly(study, study.search("is:wrong")[:30], truths)  # Picked by hand: no sample.
    assert study.report().calibration[0].accuracy.interval is None

    grade_truly(study, study.desk.queue(Pile("judge", 200)), truths)
    [group], truth = study.report().calibration, sum(truths.values()) / 1000
    low, high = group.accuracy.interval
    assert group.judge_corrected and group.spot_checked == 200
    assert low < truth < high < low + 0.1 and abs(group.overconfidence.value) < 0.04


def test_a_spot_check_does_not_speak_for_what_was_judged_after_it(report, study):
    truths, rows = judged(100)
    report(rows)
    grade_truly(study, study.desk.queue(Pile("judge", 30)), truths)
    more, rows = judged(100, first=100)
    assert report(rows)["calibration"][0]["accuracy_ci"] is None
    grade_truly(study, study.desk.queue(Pile("judge", 30)), truths | more)
    assert study.report().calibration[0].accuracy.interval


def test_copies_graded_apart_under_one_name_are_disputed_until_settled(script, tmp_path, askance):
    script.reply = lambda _: Reply("A lynx (50%)", "stop")
    with Study("askance.db") as study:
        study.run(design(severities=0), [pets(tmp_path, 2)])
        study.desk.grade(study.answer(2), "correct")
    shutil.copy("askance.db", "copy.db")
    with Study("askance.db") as study, Study("copy.db") as copy:
        study.desk.grade(study.answer(1), "correct")
        copy.desk.grade(copy.answer(1), "incorrect")
        copy.desk.grade(copy.answer(2), "incorrect")  # A change of mind, and no dispute.
        shown = askance("merge", "copy.db").out
        assert "disagree on 1 case" in shown and "first: correct, first: incorrect" in shown
        assert study.search("is:disputed") == [1]
        assert not study.desk.stands_already(study.answer(1), study.answer(1).verdict)
        study.desk.grade(study.answer(1), "incorrect")
        assert study.search("is:disputed") == []
        study.desk.undo()
        assert study.search("is:disputed") == [1]


def test_a_corruption_or_seed_on_some_items_does_not_add_to_their_weight(report):
    rows = blind(range(40), [0, 1, 2]) + blind(range(20, 30), [1, 2], corruption="snow")
    found = report(rows + blind(range(30, 40), [2], seed=1), "--by", "model,severity")
    assert [(g["accuracy"], g["left_out"]) for g in found["calibration"]] == [
        (0.25, 0),
        (0.25, 10),
        (0.25, 20),
    ]


def test_one_failure_costs_a_pooled_curve_an_item_and_not_a_corruption(report):
    rows = blind(range(20), [0, 3]) + blind(range(20), [3], corruption="snow")
    rows[-1] |= {"outcome": "failed"}
    clean, damaged = report(rows, "--by", "model,severity")["calibration"]
    assert (clean["attempted"], damaged["attempted"]) == (19, 38)


def test_a_spot_check_left_half_way_weighs_only_what_was_graded(report, study):
    truths, rows = judged(600)
    for row in rows[:300]:  # There the judge is always wrong.
        row |= {"question": "Hard?", "verdict": "incorrect" if truths[row["image"]] else "correct"}
    report(rows)
    grade_truly(study, study.desk.queue(Pile("judge", 300, "question:Hard?"))[:20], truths)
    grade_truly(study, study.desk.queue(Pile("judge", 100)), truths)
    weights = study.table().rows.check_weight
    assert (weights[:300].sum(), weights[300:].sum()) == pytest.approx((300, 300))
    with pytest.raises(AskanceError, match="must not pick by replies"):
        study.desk.queue(Pile("judge", 10, "is:wrong"))


def test_a_curve_is_corrected_at_every_severity_or_at_none(report, study):
    truths, rows = judged(60)
    report(rows + [row | {"severity": 3, "text": "A puma (90%)"} for row in rows])
    for where, corrected in (("severity:0", False), ("severity:3", True)):
        grade_truly(study, study.desk.queue(Pile("judge", 20, where)), truths)
        found = study.report()
        assert [group.judge_corrected for group in found.calibration] == [corrected] * 2
        assert bool(found.trends[0].line.slope.interval) == corrected
