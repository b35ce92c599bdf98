"""The search language, `--where`, and removing and restoring answers."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from askance.engine import AskanceError, Study
from askance.engine.grading.desk import Pile
from tests.support.scripted import design, pets


@pytest.fixture
def two_runs(study, script, tmp_path):
    """Ids 1-3 are clean, 4-6 have fog, and 7-9 the mistaken second run's contrast."""
    dataset, confidences = pets(tmp_path, 3), iter(range(10, 100, 10))
    script.reply = lambda _: f"A lynx ({next(confidences)}%)"
    for severities, corruption in ((0, "fog"), ("0,3", "fog"), ("0,3", "contrast")):
        asked = design(corruptions=corruption, severities=severities, limits={"concurrency": 1})
        study.run(asked, [dataset])
    study.desk.grade(study.answer(1), "correct")
    return dataset


def counted(study):
    return study.search("is:counted")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("confidence:20-40", [2, 3, 4]),
        ("confidence:>70", [8, 9]),
        ("confidence:>=0.7", [7, 8, 9]),
        ("confidence:<20%,90", [1, 9]),
        ("run:3", [1, 2, 3, 7, 8, 9]),
        ("run:3 -run:2", [7, 8, 9]),
        ("corruption:clean,fog -is:correct", [2, 3, 5, 6]),
        ("severity:3 order:-confidence", [9, 8, 7, 6, 5, 4]),
        ("image:0.png order:-severity,confidence", [4, 7, 1]),
        ('"lynx: big"', []),
        ('question:"is it" task:open LYNX (10%)', [1]),
    ],
)
def test_a_query_finds_just_its_answers(study, two_runs, query, ids):
    assert study.search(query) == ids


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("modle:a", "Did you mean 'model:'"),
        ("is:wrnog", "Did you mean 'wrong'"),
        ("model:", "has no value"),
        ("run:9", "has no run 9"),
        ("severity:6", "not a severity"),
        ("confidence:high", "not a confidence"),
        ("confidence:>1", "in percent"),
        ("order:size", "Unknown order"),
        ('"open', "not closed"),
    ],
)
@pytest.mark.parametrize("command", ["report --where", "export --where", "grade --where", "remove"])
def test_a_mistake_in_a_query_is_an_error(askance, two_runs, command, query, message):
    result = askance(*command.split(), query)
    assert result.code == 1 and message in result.err and not result.out


def test_a_whole_name_matches_only_itself(study, script, tmp_path):
    study.run(design(severities=0, models="scripted/gpt-4,scripted/gpt-4o"), [pets(tmp_path, 11)])
    assert len(study.search("model:gpt")) == 22
    assert len(study.search("model:GPT-4")) == 11
    assert len(study.search("image:0.png")) == 2


def test_where_narrows_the_report_the_export_and_the_queue(askance, study, two_runs):
    [group] = json.loads(askance("report", "--json", "--by", "model", "--where", "run:1").out)[
        "calibration"
    ]
    assert group["answers"] == 3
    lines = askance(
        "export", "--format", "jsonl", "--where", "confidence:>70 order:-confidence"
    ).out
    assert [json.loads(line)["confidence"] for line in lines.splitlines()] == [0.9, 0.8]
    assert study.desk.queue(Pile(where="corruption:fog order:-confidence")) == [6, 5]


def test_removing_says_what_it_touches_and_waits_for_a_yes(askance, study, two_runs, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    refused = askance("remove", "severity:3")
    assert "6 answers, with 1 grade." in refused.err and refused.code == 1
    assert askance("remove", "severity:3", "--dry-run").code == 0 and len(counted(study)) == 9
    assert "Removed 6 answers" in askance("remove", "severity:3").out
    assert counted(study) == [1, 2, 3]


def test_a_removed_run_leaves_what_other_runs_share(askance, study, two_runs):
    result = askance("remove", "run:3", "--yes")
    assert "3 answers that other runs keep" in result.err and counted(study) == [1, 2, 3, 4, 5, 6]
    assert [run.totals.removed for run in study.runs()] == [0, 0, 6]
    assert study.latest_design().design.corruptions == ("fog",)
    assert "No answer that is not removed" in askance("remove", "run:3", "--yes").err


def test_restoring_brings_back_the_same_report_and_asks_nothing(askance, study, script, two_runs):
    before = askance("report", "--json").out
    askance("remove", "run:3", "--yes")
    askance("remove", "image:1.png", "--yes")
    assert askance("report", "--json").out != before
    askance("restore", "corruption:contrast")
    assert counted(study) == [1, 3, 4, 6, 7, 8, 9]
    assert "Restored 2 answers" in askance("restore").out
    assert askance("report", "--json").out == before and len(script.requests) == 9


def test_removed_answers_stay_out_of_later_runs_and_the_queue(study, script, two_runs):
    study.remove("image:1.png")
    study.run(design(corruptions="fog,contrast"), [two_runs])
    assert len(script.requests) == 9 and study.search("is:removed") == [2, 5, 8]
    assert study.desk.waiting() == len(study.desk.queue(Pile())) == 1


def test_a_later_run_takes_up_the_answers_of_a_removed_one(study, script, two_runs):
    study.remove("run:3")
    study.run(design(corruptions="contrast", severities=3), [two_runs])
    assert len(counted(study)) == len(script.requests) == 9


def test_erasing_keeps_a_grade_that_other_answers_need(askance, study, two_runs):
    assert "Erased 3 answers" in askance("remove", "severity:0", "--forever", "--yes").out
    assert study.answer_ids() == [4, 5, 6, 7, 8, 9] and study.answer(4).verdict == "correct"
    assert [run.run.id for run in study.runs()] == [2, 3] and study.restore() == 0
    assert study.desk.undo() == 4


def test_erasing_leaves_no_trace_in_the_file(askance, script, tmp_path):
    script.reply = lambda _: "A secret (50%)"
    with Study("own.db") as study:
        study.run(design(), [pets(tmp_path)])
        study.desk.grade(study.answer(1), "correct")
        study.desk.undo()
        study.desk.add_note(study.answer(1), "secret")
    askance("remove", "secret", "--forever", "--yes", "--db", "own.db")
    assert b"secret" not in b"".join(path.read_bytes() for path in tmp_path.glob("own.db*"))
    with closing(sqlite3.connect("own.db")) as db:
        assert db.execute("SELECT count(*) FROM images").fetchone() == (0,)


def test_an_empty_query_removes_nothing(study, two_runs):
    with pytest.raises(AskanceError, match="Say which answers"):
        study.remove("order:cost")


def test_a_merge_does_not_bring_removed_answers_back(askance, study, two_runs):
    askance("merge", "askance.db", "--db", "copy.db")
    study.remove("run:3")
    askance("merge", "copy.db")
    assert len(counted(study)) == 6
    assert "has removed 3 answers" in askance("merge", "askance.db", "--db", "copy.db").err
    askance("merge", "askance.db", "--db", "fresh.db")
    assert askance("export").out == askance("export", "--db", "fresh.db").out


def test_nothing_is_erased_under_a_run(askance, study, script, two_runs):
    script.reply, script.delay = lambda _: "A cat (50%)", 1
    run = study.start(study.plan(design(severities=5), [two_runs]))
    while len(script.requests) == 9:
        run.wait(0.01)
    assert "A run is using" in askance("remove", "run:3", "--forever", "--yes").err
    assert run.finish().answered == 3


def test_erasing_a_run_spares_what_a_removed_run_shares(study, two_runs):
    study.remove("run:1,2")
    study.remove(study.plan_removal("run:3", forever=True))
    assert counted(study) == [] and study.restore() == 6


def test_a_full_name_does_not_match_a_longer_one_that_ends_in_it(study, script, tmp_path):
    study.run(design(severities=0, models="scripted/a,scripted/scripted/a"), [pets(tmp_path, 1)])
    assert len(study.search("model:scripted/a")) == 1
