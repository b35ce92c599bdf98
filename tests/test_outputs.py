"""What an output may replace, and studies that must not be changed."""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from askance.engine import AskanceError, Study
from tests.support.scripted import design, pets, pixels, write_images

RELEASED = Path(__file__).parent / "released/format-1/study.sqlite"


@pytest.fixture
def answered(script, tmp_path):
    write_images(tmp_path, 2)
    Path("set.csv").write_text("image,question,answer\n0.png,What?,cat\n1.png,What?,dog\n")
    with Study() as study:
        study.run(design(datasets="set.csv"))


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "export -o other.db",
        "export -o other.db-wal --format csv",
        "export -o renamed.csv",
        "export -o link.csv",
        "export -o set.csv",
        "export -o mine.jsonl",
        "report --html other.db",
        "report --html set.csv",
        "report --html 0.png",
        "report --html study.toml",
        "corrupt 0.png -o 1.png",
        "corrupt 0.png -o mine.png",
    ],
)
def test_no_output_replaces_a_study_or_data(askance, answered, command):
    Study("other.db").close()
    shutil.copy("other.db", "renamed.csv")
    Path("link.csv").symlink_to("set.csv")
    Path("mine.jsonl").write_text('{"question": "What?", "text": "Cat"}\n')
    Path("study.toml").write_text('models = "scripted/a"\n')
    Image.fromarray(pixels(9)).save("mine.png")
    before = contents()
    result = askance(*command.split())
    assert result.code == 1 and "Choose another name" in result.err and contents() == before


@pytest.mark.parametrize(
    "command",
    [
        *(f"export -o out.{ending}" for ending in ("csv", "tsv", "json", "jsonl", "txt")),
        "report --html out.html",
        "corrupt 0.png -o out.png",
    ],
)
def test_an_earlier_output_is_replaced(askance, answered, command):
    assert [askance(*command.split()).code for _ in range(2)] == [0, 0]


def test_a_benchmarks_file_replaces_only_an_earlier_one(askance, study, script, tmp_path):
    write_images(tmp_path, 1)
    Path("set.csv").write_text("image,objects\n0.png,cat\n")
    Path("words.txt").write_text("cat\n")
    study.run(design(datasets=[{"path": "set.csv", "synonyms": "words.txt"}], severities=0))
    export = ("export", "--format", "chair", "-o", "out.jsonl")
    assert [askance(*export).code for _ in range(2)] == [0, 0]
    Path("out.jsonl").write_text('{"image_id": 0, "caption": "My own."}\n')
    assert "did not write" in askance(*export).err
    assert "data that askance.db has read" in askance("export", "-o", "words.txt").err


def test_an_output_that_a_run_has_since_read_is_data(askance, answered):
    askance("export", "-o", "out.csv")
    askance("corrupt", "0.png", "-o", "out.png")
    with Study("second.db") as study:
        exported = {"path": "out.csv", "columns": {"ignore": ["corruption", "severity"]}}
        study.run(design(datasets=[exported, {"path": "out.png", "question": "What?"}]))
    for command in ("export -o out.csv", "corrupt 1.png -o out.png"):
        assert "data that second.db has read" in askance(*command.split()).err


def test_an_export_holds_the_format_that_its_name_promises(askance, answered):
    askance("export", "-o", "out.json")
    askance("export", "-o", "out.tsv")
    assert len(json.loads(Path("out.json").read_text())) == 4
    with Path("out.tsv").open(encoding="utf-8") as file:
        assert [row["text"] for row in csv.DictReader(file, delimiter="\t")] == ["A cat (80%)"] * 4
    for arguments in ("no.xlsx", "no.parquet --format csv", "no.csv.gz", "no.csv --format jsonl"):
        assert askance("export", "-o", *arguments.split()).code == 1
    assert not list(Path().glob("no.*"))


def test_an_export_imports_whatever_the_length_of_its_replies(
    askance, study, script, tmp_path, monkeypatch
):
    script.reply = lambda _: "A cat\n" * 20
    study.run(design(), [pets(tmp_path, 1)])
    study.export("out.csv")
    monkeypatch.setattr("askance.engine.records_file.MAX_CHARACTERS", 50)
    monkeypatch.setattr("askance.store.answers.MAX_ANSWERS", 10)
    assert askance("import", "out.csv", "--db", "copy.db").out.startswith("2 new answers")


def unprivileged(*arguments, **environment):
    """Root may write anywhere, so it gives that up."""
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*prefix, sys.executable, "-m", "askance.cli", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.fixture
def released():
    Path("old").mkdir()
    return Path(shutil.copyfile(RELEASED, "old/study.db"))


def test_a_study_in_a_read_only_folder_is_reported_in_an_ascii_locale(released, tmp_path):
    Path("scratch").mkdir()
    before = contents()
    released.parent.chmod(0o555)
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = unprivileged("report", "--db", released, TMPDIR=str(tmp_path / "scratch"), **locale)
    released.parent.chmod(0o755)
    assert result.returncode == 0, result.stderr
    assert "accuracy" in result.stdout and result.stdout.isascii() and contents() == before


def test_a_read_only_study_is_read_and_refuses_writes(askance, released, script, tmp_path):
    released.chmod(0o444)
    before = contents("old")
    assert askance("runs", "--db", released).code == 0
    with Study(released) as study:
        assert study.export("out.csv") == 76
        plan = study.plan(design(), [pets(tmp_path)])
        for write in (
            lambda: study.start(plan),
            lambda: study.desk.grade(study.answer(1), "correct"),
            lambda: study.import_answers("out.csv"),
        ):
            with pytest.raises(AskanceError, match=r"study\.db is read-only"):
                write()
    assert contents("old") == before and not script.requests


def test_a_merge_leaves_an_older_file_as_it_is(study, released):
    before = contents("old")
    assert study.merge(released).answers == 76 and contents("old") == before


@pytest.mark.parametrize("endings", [("", "-wal"), ("", "-wal", "-shm")])
def test_answers_that_wait_in_the_log_are_merged(study, script, tmp_path, endings):
    Path("copied").mkdir()
    with Study("open.db") as other:
        other.run(design(), [pets(tmp_path)])
        for ending in endings:
            shutil.copy(f"open.db{ending}", "copied")
    before = contents("copied")
    assert study.merge("copied/open.db").answers == 4
    after = contents("copied")
    assert after.keys() == before.keys()
    assert all(after[path] == before[path] for path in before if path.suffix != ".db-shm")


def test_a_read_only_log_that_was_left_behind_does_not_block_writes(answered):
    with closing(sqlite3.connect("file:askance.db?mode=ro", uri=True)) as reader:
        reader.execute("SELECT count(*) FROM answers")
    for ending in ("-wal", "-shm"):
        Path(f"askance.db{ending}").chmod(0o444)
    result = unprivileged("rename", "set", "pets")
    assert result.returncode == 0, result.stderr


def test_an_export_with_a_column_of_the_users_own_is_kept(askance, answered):
    askance("export", "-o", "out.csv")
    header, *rows = Path("out.csv").read_text("utf-8").splitlines()
    Path("out.csv").write_text("\n".join([f"{header},checked", *rows]), "utf-8")
    assert "did not write" in askance("export", "-o", "out.csv").err


@pytest.mark.parametrize("name", ["out.csv", "new.db", "mine.html"])
def test_a_page_replaces_only_an_earlier_page(askance, answered, name):
    askance("export", "-o", "out.csv")
    Path("mine.html").write_text("<!doctype html>\n<title>My thesis</title>")
    before = contents()
    assert askance("report", "--html", name).code == 1 and contents() == before
