import json

import pytest

from askance.engine import Study
from askance.engine.models.failures import RequestError
from tests.support.scripted import design, pets, write_images


def exported(askance, db="askance.db"):
    return [
        json.loads(line)
        for line in askance("export", "--format", "jsonl", "--db", db).out.splitlines()
    ]


@pytest.fixture
def varied(study, script, tmp_path):
    replies = iter(
        [
            " A cat (80%)\n",
            "=1+1 (5%)",
            "'-x",
            'A "lynx",\r\n東京',
            "",
            "I can't tell.",
            None,
            "NA",
            "[3, 9]",
            "7",
        ]
    )

    def reply(_):
        if (text := next(replies)) is None:
            raise RequestError("down")
        return text

    script.reply = reply
    datasets = [
        pets(tmp_path, 4, references=("cat", "a|b")),
        pets(tmp_path, 1, task="count", references=("5",), first=7),
    ]
    study.run(design(seed=3), datasets)
    study.desk.grade(study.answer(2), "incorrect")
    study.desk.grade(study.answer(1), "correct")
    study.desk.correct_confidence(study.answer(1), "none")
    study.desk.add_note(study.answer(4), "@odd")
    return datasets


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.tsv", "out.json"])
def test_an_export_imports_back_whole_and_only_once(askance, script, varied, name):
    before = exported(askance)
    askance("export", "-o", name)
    assert askance("import", name).out.startswith("0 new answers; 10 already")
    assert askance("import", name, "--db", "copy.db").out.startswith("10 new answers")
    assert askance("import", name, "--db", "copy.db").out.startswith("0 new answers")
    assert exported(askance) == exported(askance, "copy.db") == before
    assert askance("report", "--json").out == askance("report", "--json", "--db", "copy.db").out
    with Study("copy.db") as copy:
        assert copy.plan(design(seed=3), varied).pending == 1  # The one that failed.


def test_an_old_export_does_not_undo_a_newer_grade(askance, study, varied):
    askance("export", "-o", "old.csv")
    study.desk.grade(study.answer(2), "declined")
    assert "1 row" in askance("import", "old.csv").err
    assert study.answer(2).verdict == "declined"


def test_verdicts_filled_in_elsewhere_are_taken(askance, study, varied, tmp_path):
    rows = [
        row | {"verdict": "Incorrect"}
        for row in exported(askance)
        if row["outcome"] == "answered" and not row["verdict"]
    ]
    (tmp_path / "graded.json").write_text(json.dumps(rows))
    askance("import", "graded.json")
    assert study.desk.waiting() == 0 and len(study.answer_ids()) == 10


def test_question_and_text_are_enough_and_repeated_rows_all_count(askance, tmp_path):
    (tmp_path / "a.csv").write_text(
        "Question;Text\nWhat?;Cat (80%)\nWhat?;Cat (80%)\nWhat?;Dog (60%)\n"
    )
    assert askance("import", "a.csv").out.startswith("3 new")
    (tmp_path / "a.csv").write_text("question,text\nWhat?,Fox\nWhat?,Dog (60%)\nWhat?,Cat (80%)\n")
    assert askance("import", "a.csv").out.startswith("1 new")
    assert [row["confidence"] for row in exported(askance)] == [0.8, 0.8, 0.6, None]


def test_each_row_keeps_the_verdict_that_it_came_with(askance, tmp_path):
    verdicts = ["correct", "incorrect", "correct", "declined", "incorrect"]
    lines = [
        f"a.png,What?,Cat,{severity + 1},fog,{verdict}" for severity, verdict in enumerate(verdicts)
    ]
    (tmp_path / "a.csv").write_text(
        "\n".join(["image,question,text,severity,corruption,verdict", *lines])
    )
    askance("import", "a.csv")
    assert [row["verdict"] for row in exported(askance)] == verdicts


@pytest.mark.parametrize(
    ("column", "value", "cure"),
    [
        ("confidence", "85", "add a % sign"),
        ("severity", "9", "0 to 5"),
        ("verdict", "corect", "Did you mean"),
        ("labels", "[1]", "Remove the column"),
        ("interval", "[9]", "[low, high]"),
        ("corruption", "fog", "no `severity`"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(askance, tmp_path, column, value, cure):
    (tmp_path / "a.csv").write_text(f"question,text,{column}\nWhat?,Cat,\nWhat?,Dog,{value}\n")
    result = askance("import", "a.csv")
    assert result.code == 1 and "line 3" in result.err and cure in result.err
    assert exported(askance) == []


def test_a_corrected_reference_or_a_late_image_adds_no_answer(askance, study, tmp_path):
    for reference in ("dog", "cat"):
        (tmp_path / "a.csv").write_text(
            f"image_path,question,text,answers\n0.png,What?,Cat,{reference}\n"
        )
        askance("import", "a.csv")
    write_images(tmp_path, 1)
    askance("import", "a.csv")
    assert [(row["image"], row["verdict"]) for row in exported(askance)] == [("0.png", "correct")]
    assert study.picture(study.answer(1))[0].size == (64, 48)


def test_rows_with_no_image_share_no_grade(askance, tmp_path):
    (tmp_path / "a.csv").write_text(
        "model,question,text,verdict\nA,What?,Cat,correct\nB,What?,Cat,\n"
    )
    askance("import", "a.csv")
    assert [row["verdict"] for row in exported(askance)] == ["correct", None]


def test_a_column_that_may_be_the_truth_is_not_dropped(askance, tmp_path):
    (tmp_path / "in.csv").write_text("question,text,answer\nWhat?,Dog (90%),cat")
    assert "Call it `reference`" in askance("import", "in.csv").err
