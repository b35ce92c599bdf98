"""Stored replies are read again by a newer reader, and people's work stays with its answers."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from askance.engine import Dataset, ImageSource, Item, Study
from tests.support.scripted import design, pets, write_images


def as_an_older_reader_left_it(*changes):
    with closing(sqlite3.connect("askance.db")) as db, db:
        for change in (*changes, "DELETE FROM versions"):
            db.execute(change)


def answered(script, folder, *replies, references=("B",)):
    """One item, with each reply at another severity."""
    said = iter(replies)
    script.reply = lambda _: next(said)
    asked = design(severities=range(len(replies)), limits={"concurrency": 1})
    with Study() as study:
        study.run(asked, [pets(folder, 1, references=references)])


def in_old_case(key, answer_id):
    change = f"SET case_key = '{key}', verdict = NULL, rule = NULL, answer = text"
    return f"UPDATE answers {change} WHERE id = {answer_id}"


def graded(key, answer_id, verdict):
    return (
        "INSERT INTO grades (case_key, answer_id, verdict, kind, grader) "
        f"VALUES ('{key}', {answer_id}, '{verdict}', 'person', 'first')",
        f"UPDATE answers SET verdict = '{verdict}', graded_by = 'person' WHERE case_key = '{key}'",
    )


def verdicts(study):
    return [(row["verdict"], row["graded_by"]) for row in study.rows()]


def test_a_misread_reply_is_mended_but_a_correction_stays(script, tmp_path):
    answered(script, tmp_path, "B (80%)", "B (80%)")
    with Study() as study:
        study.desk.correct_confidence(study.answer(2), "30%")
    as_an_older_reader_left_it(
        "UPDATE answers SET confidence = 0.16, outcome = 'empty' WHERE id = 1"
    )
    with Study() as study:
        assert [(row["outcome"], row["confidence"]) for row in study.rows()] == [
            ("answered", 0.8),
            ("answered", 0.3),
        ]
    assert len(script.requests) == 2


def test_a_grade_follows_its_answer_to_a_new_case_and_can_be_undone(script, tmp_path):
    answered(script, tmp_path, "Answer: a lynx", "Answer: a lynx")
    as_an_older_reader_left_it(
        in_old_case("old", 1), in_old_case("old", 2), *graded("old", 1, "correct")
    )
    with Study() as study:
        assert verdicts(study) == [("correct", "person")] * 2
        assert study.answer(1).case_key != "old"
        study.desk.undo()
        assert verdicts(study) == [(None, None)] * 2


def test_a_grade_does_not_spread_over_another_verdict(script, tmp_path):
    answered(script, tmp_path, "B", "Answer: B")
    as_an_older_reader_left_it(in_old_case("old", 2), *graded("old", 2, "incorrect"))
    with Study() as study:
        assert verdicts(study) == [("correct", "rule"), ("incorrect", "person")]


def test_a_case_that_splits_keeps_its_grade_on_every_part(script, tmp_path):
    answered(script, tmp_path, "A lynx", "A puma")
    as_an_older_reader_left_it(
        in_old_case("old", 1), in_old_case("old", 2), *graded("old", 1, "correct")
    )
    with Study() as study:
        assert verdicts(study) == [("correct", "person")] * 2
        assert study.answer(1).case_key != study.answer(2).case_key


def test_an_imported_confidence_goes_only_if_it_came_from_the_text():
    rows = [{"text": "B. 16.36%"}, {"text": "Route 70", "confidence": 0.7}]
    lines = [json.dumps({"question": "Q?", "reference": "B"} | row) for row in rows]
    Path("rows.jsonl").write_text("\n".join(lines))
    with Study() as study:
        study.import_answers("rows.jsonl")
    as_an_older_reader_left_it("UPDATE answers SET confidence = 0.1636 WHERE id = 1")
    with Study() as study:
        assert [row["confidence"] for row in study.rows()] == [None, 0.7]


def test_a_corrected_reference_makes_a_seeming_refusal_an_answer(script, tmp_path):
    answered(script, tmp_path, "Unanswerable (70%)")
    with Study() as study:
        assert verdicts(study) == [("declined", "rule")]
        study.run(design(severities=0), [pets(tmp_path, 1, references=("unanswerable",))])
        [row] = study.rows()
    assert (row["verdict"], row["confidence"], len(script.requests)) == ("correct", 0.7, 1)


def test_ten_references_are_votes_only_if_the_data_set_has_votes(study, script, tmp_path):
    image = ImageSource.from_path(write_images(tmp_path / "set", 1)[0])
    ten, script.reply = ("sofa", *"bcdefghij"), lambda _: "Sofa (90%)"
    sets = {
        "synonyms": [Item(image, "What?", "open", ten)],
        "said": [Item(image, "What?", "open", ten, votes=True)],
        "seen": [Item(image, "What?", "open", ten), Item(image, "Who?", "open", ("me",) * 10)],
    }
    study.run(design(severities=0), [Dataset(name, items) for name, items in sets.items()])
    assert {
        r["dataset"]: (r["verdict"], r["soft_accuracy"]) for r in study.rows("question:what")
    } == {
        "synonyms": ("correct", None),
        "said": (None, 0.3),
        "seen": (None, 0.3),
    }


def test_a_grade_in_a_case_of_its_own_survives_a_merge_and_a_new_final_rule(script, tmp_path):
    answered(script, tmp_path, "B", "Answer: B")
    shutil.copy("askance.db", "ungraded.db")
    as_an_older_reader_left_it(in_old_case("old", 2), *graded("old", 2, "incorrect"))
    with Study() as study, Study("ungraded.db") as other:
        strict = replace(pets(tmp_path, 1, references=("B",)), final_rule="exact")
        other.merge(study.path)
        study.run(design(severities="0,1"), [strict])
        assert verdicts(study) == verdicts(other) == [("correct", "rule"), ("incorrect", "person")]
