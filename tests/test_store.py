import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from askance.engine import AskanceError, Study
from askance.store import migrations
from askance.store.file import Store
from askance.store.records import Grader
from tests.support.scripted import design, pets


def execute(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return [db.execute(statement).fetchall() for statement in statements][-1]


def folder_bytes(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", ["text", "foreign", "foreign with a log", "newer"])
def test_a_file_that_is_not_ours_is_refused_untouched(tmp_path, kind):
    path = tmp_path / "other.db"
    if kind == "text":
        path.write_text("name,age\n" * 100)
    elif kind == "newer":
        Study(path).close()
        execute(path, "PRAGMA user_version = 999")
    else:
        mode = "wal" if "log" in kind else "delete"
        execute(path, f"PRAGMA journal_mode = {mode}", "CREATE TABLE answers (id)")
    before = folder_bytes(tmp_path)
    with pytest.raises(AskanceError, match="left as it is"):
        Study(path)
    assert folder_bytes(tmp_path) == before


def test_a_later_step_upgrades_the_file_and_keeps_its_answers(study, script, tmp_path, monkeypatch):
    study.run(design(), [pets(tmp_path)])
    step = "ALTER TABLE answers ADD COLUMN later"
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, step])
    with Study(study.path) as upgraded:
        assert len(upgraded.answer_ids()) == 4
    assert execute(study.path, "SELECT count(later), count(*) FROM answers") == [(0, 4)]


def test_a_step_that_fails_changes_nothing(study, monkeypatch):
    step = "DROP VIEW results; NOT SQL"
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, step])
    with pytest.raises(sqlite3.OperationalError):
        Study(study.path)
    assert execute(study.path, "SELECT count(*) FROM results") == [(0,)]


def test_several_processes_can_create_one_file_at_once(tmp_path):
    program = """
import sys
from pathlib import Path
from askance.store.file import Store
sys.stdin.read()
for number in range(15):
    Store(Path(f"{number}.db")).catalog.add_map(sys.argv[1], b"")"""
    command = [sys.executable, "-c", program]
    writers = [subprocess.Popen([*command, str(n)], stdin=subprocess.PIPE) for n in range(4)]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 4
    assert execute(tmp_path / "14.db", "SELECT count(*) FROM maps") == [(4,)]


def test_a_person_outranks_a_judge_and_a_judge_a_rule(study, script, tmp_path):
    study.run(design(severities=0), [pets(tmp_path, 1)])
    answer = study.answer(1)

    def standing():
        return study.answer(1).verdict, study.answer(1).graded_by

    assert standing() == ("correct", "rule")
    study.desk.grade(answer, "declined")
    with closing(Store(study.path)) as store:
        store.grades.add(1, answer.case_key, "incorrect", Grader("judge", "a model"))
    assert standing() == ("declined", "person")
    assert study.desk.undo() == 1
    assert standing() == ("incorrect", "judge")
    assert study.desk.undo() is None
    assert execute(study.path, "SELECT count(*) FROM grades") == [(3,)]


def test_undo_leaves_other_peoples_grades(study, script, tmp_path):
    study.run(design(severities=0), [pets(tmp_path, 1)])
    with Study(study.path, grader="second") as other:
        other.desk.grade(other.answer(1), "incorrect")
    assert study.desk.undo() is None
    assert study.answer(1).verdict == "incorrect"


def test_each_image_is_stored_once(study, script, tmp_path):
    study.run(design(severities="0-5", models="scripted/a,scripted/b"), [pets(tmp_path, 3)])
    counts = "SELECT (SELECT count(*) FROM images), (SELECT count(*) FROM results)"
    assert execute(study.path, counts) == [(3, 36)]
