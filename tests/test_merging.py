import shutil
import sqlite3
import time
from dataclasses import replace

import pytest

from askance.engine import AskanceError, Study
from askance.engine.models.failures import RequestError
from tests.support.scripted import design, pets


def copy_of(study, name, grader):
    with sqlite3.connect(study.path) as source, sqlite3.connect(name) as target:
        source.backup(target)
    return Study(name, grader=grader)


def contents(study):
    names = ("trial", "text", "confidence", "verdict", "graded_by", "grader", "note")
    return sorted(tuple(str(row[name]) for name in names) for row in study.rows())


@pytest.fixture
def asked(study, script, tmp_path):
    script.reply = lambda request: f"A {request.picture.digest[:4]} (70%)"
    study.run(design(severities=0), [pets(tmp_path, 4)])
    return study


def test_two_graders_files_join_in_either_order_with_every_grade(asked, askance):
    with copy_of(asked, "b.db", "second") as other:
        asked.desk.grade(asked.answer(1), "correct")
        asked.desk.grade(asked.answer(2), "correct")
        time.sleep(0.005)
        other.desk.grade(other.answer(2), "incorrect")
        other.desk.grade(other.answer(3), "incorrect")
        other.desk.grade(other.answer(4), "correct")
        other.desk.undo()
        other.desk.add_note(other.answer(1), "blurry")
        other.desk.correct_confidence(other.answer(3), "20")
        shown = askance("merge", "b.db", "askance.db", "--db", "joined.db").out
        assert (asked.merge("b.db").grades, other.merge(asked.path).grades) == (3, 2)
        with Study("joined.db") as joined:
            assert contents(asked) == contents(other) == contents(joined)
        again = asked.merge("b.db")
    assert (again.answers, again.grades, again.remarks) == (0, 0, 0)
    assert [row["verdict"] for row in asked.rows()] == ["correct", "incorrect", "incorrect", None]
    assert (asked.answer(3).reading.confidence, asked.desk.notes(asked.answer(1))) == (
        0.2,
        ["blurry"],
    )
    assert "disagree on 1 case" in shown and "first: correct, second: incorrect" in shown
    assert asked.search("is:disputed") == [2] and asked.report().agreement[0].cases == 1


def test_an_undo_travels_and_a_fast_clock_does_not_outrank_a_later_grade(asked):
    with copy_of(asked, "b.db", "second") as other:
        for number in (1, 2):
            other.desk.grade(other.answer(number), "correct")
        with sqlite3.connect("b.db") as file:
            file.execute("UPDATE grades SET created = '2999' || substr(created, 5)")
        asked.merge("b.db")
        other.desk.undo()
        asked.merge("b.db")
    asked.desk.grade(asked.answer(1), "incorrect")
    assert [asked.answer(number).verdict for number in (1, 2)] == ["incorrect", None]


def test_halves_of_a_study_join_into_one_that_has_nothing_left_to_ask(study, script, tmp_path):
    def down(_):
        raise RequestError("down")

    dataset, script.reply = pets(tmp_path, 2), down
    study.run(design(severities=0), [dataset])
    script.reply = lambda _: "A lynx (50%)"
    study.run(design(severities=3), [dataset])
    study.desk.grade(study.answer(3), "correct")
    with Study("b.db") as other:
        script.reply = lambda _: "Cat (90%)"
        other.run(design(severities="0,3,5"), [dataset])
    merged = study.merge("b.db")
    assert (merged.answers, merged.unlike_replies, len(study.answer_ids())) == (4, 2, 6)
    assert [row["verdict"] for row in study.rows()].count("correct") == 5
    shutil.rmtree(tmp_path / "pets0")
    assert study.picture(study.answer(6))[1]


def test_other_pixels_or_another_programs_file_merge_nothing(study, script, tmp_path):
    dataset = pets(tmp_path, 1)
    study.run(design(), [dataset])
    with Study("b.db") as other:
        other.run(design(severities="3,5"), [dataset])
    with sqlite3.connect("b.db") as file:
        file.execute("UPDATE renditions SET pixels = 'other'")
    (tmp_path / "notes.db").write_text("not a study" * 100)
    refusals = {"b.db": "differently", "notes.db": "not an askance", "none.db": "not a study"}
    for path, message in (refusals | {study.path: "merged into"}).items():
        with pytest.raises(AskanceError, match=message):
            study.merge(path)
    assert len(study.answer_ids()) == 2


def test_grades_of_the_same_moment_rank_alike_in_both_files(asked):
    with copy_of(asked, "b.db", "second") as other:
        for study, verdict in ((asked, "correct"), (other, "incorrect")):
            study.desk.grade(study.answer(1), verdict)
            with sqlite3.connect(study.path) as file:
                file.execute("UPDATE grades SET created = '2027-01-01T00:00:00.000Z'")
        asked.merge("b.db"), other.merge(asked.path)
        assert contents(asked) == contents(other)


def test_rule_grades_come_along_and_follow_this_studys_references(study, script, tmp_path):
    script.reply = lambda _: "Yes (90%)"
    agreed = pets(tmp_path, 1, "Is it?", "yesno", ("yes",))
    ours, theirs = (pets(tmp_path, 1, "Is it not?", "yesno", (truth,)) for truth in ("no", "yes"))
    theirs = replace(theirs, items=[*agreed.items, *theirs.items])
    study.run(design(severities=0), [replace(ours, items=[*agreed.items, *ours.items])])
    with Study("b.db") as other:
        extra = pets(tmp_path, 1, "Is it really?", "yesno", ("no",))
        other.run(design(severities=3), [replace(theirs, items=[*theirs.items, *extra.items])])
    assert study.merge("b.db").unlike_items == 1
    assert [(row["verdict"], row["graded_by"]) for row in study.rows()] == [
        (verdict, "rule")
        for verdict in ("correct", "incorrect", "correct", "incorrect", "incorrect")
    ]
