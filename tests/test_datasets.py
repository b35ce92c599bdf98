import base64
import json
import tomllib

import pytest

from askance.engine import AskanceError, open_dataset, read_design
from askance.engine.datasets.loading import load_choice
from askance.engine.datasets.subsets import listed_items
from askance.engine.grading.rules import true_count
from askance.engine.packaged import example_studies
from tests.support.scripted import write_images

CLEAN = 'image,question,answer\n0.png,"Red, or café?",red|crimson\n1.png,Is it big?,no\n'
EXPECTED = [
    ("0.png", "Red, or café?", "open", ("red", "crimson")),
    ("1.png", "Is it big?", "yesno", ("no",)),
]
ROWS = [
    {
        "file_name": "0.png",
        "Question": "Red, or café?",
        "answers": [{"answer": "red"}, {"answer": "crimson"}],
    },
    {"file_name": "1.png", "Question": "Is it big?", "answers": False},
]


def opened(folder, name, contents):
    (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return open_dataset(folder / name)


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r").replace("é", "e\u0301")),
        (
            "a.csv",
            "sep=;\nMy questions;;\n\nAnswer ;IMAGE;Question;\n"
            "red|crimson;0.png;Red, or café?;\n;;;\nno;1.png; Is it big? ;\n",
        ),
        (
            "a.tsv",
            "Image Path\tprompt\tanswers\n"
            "0.png\tRed, or café?\t['red', 'crimson']\n1.png\tIs it big?\tno",
        ),
        ("a.json", json.dumps(ROWS)),
        ("a.json", json.dumps({"version": 1, "data": ROWS})),
        ("a.json", "\n".join(map(json.dumps, ROWS))),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS))),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, contents):
    items = opened(tmp_path, name, contents).items
    assert [
        (item.image.name, item.question, item.task, item.references) for item in items
    ] == EXPECTED


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.csv", CLEAN.replace('"', ""), "line 2 has more cells"),
        ("a.csv", CLEAN.replace('?"', "?"), "line 2 has a stray or unclosed quote"),
        ("a.csv", CLEAN.encode("cp1252"), "Save it as UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "Save it as UTF-8"),
        ("a.csv", CLEAN + ",Total,2\n", "line 4: no image"),
        ("a.csv", "0.png,What?\n", "no header row"),
        ("a.csv", "image,question,Question\n", "two columns"),
        ("a.csv", "image,question\n", "no rows"),
        ("a.csv", "image,task\n0.png,cuont\n", "Did you mean 'count'"),
        ("a.json", '[{"image": "0.png"},\n{]', "line 2 is not valid JSON"),
        ("a.jsonl", "[1]", "line 1 is not an object"),
        ("a.parquet", "PAR1", "not a readable Parquet"),
        ("a.xlsx", "PK", "Save it as CSV"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, name, contents, cause):
    with pytest.raises(AskanceError, match=f"{name}.*{cause}"):
        opened(tmp_path, name, contents)


def test_missing_images_are_listed_before_anything_is_spent(tmp_path, askance, script):
    write_images(tmp_path / "images", 1)
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    result = askance("run", "--dataset", "a.csv", "--model", "scripted/a", "--dry-run")
    assert "1.png: no such image" in result.err and result.out.startswith("16 trials")


def test_vlmevalkits_options_and_repeated_images(tmp_path):
    first, second = (
        base64.b64encode(path.read_bytes()).decode() for path in write_images(tmp_path, 2)
    )
    table = "index\tquestion\tA\tB\tanswer\timage\n"
    table += f"1\tÉ?\tcat\tdog\tB\t{first}\n2\tQ?\tx\ty\tA\t3\n3\tR?\tx\ty\tA\t{second}\n"
    items = opened(tmp_path, "set.tsv", "\ufeff" + table).items
    assert (items[0].question, items[0].references) == (
        "É?\nA. cat\nB. dog",
        ("B", "dog", "B. dog"),
    )
    assert [base64.b64encode(item.image.read()).decode() for item in items] == [
        first,
        second,
        second,
    ]


def test_the_papers_example_picks_its_36_questions_without_annotations_or_images(tmp_path):
    (tmp_path / "study.toml").write_text(example_studies()["calibration"], encoding="utf-8")
    choice = read_design(tmp_path / "study.toml").datasets[1]
    listed = [
        each.split(": ")
        for each in tomllib.loads(example_studies()["calibration"])["datasets"][1]["ids"]
    ]
    questions = [
        {"image_id": int(image), "question": text, "question_id": int(image) * 1000 + number}
        for image, question in listed
        for number, text in enumerate(["Another question?", question])
    ]
    (tmp_path / "vqa").mkdir()
    opened(tmp_path, choice.path, json.dumps({"data_subtype": "test2015", "questions": questions}))
    items = load_choice(choice, 0).chosen_items
    assert len(items) == 36 and all(
        item.name.endswith("1") and not item.references for item in items
    )
    assert items[0].image.name == "COCO_test2015_000000341181.jpg"


def test_ids_that_are_not_there_are_named():
    demo = open_dataset("demo")
    assert len(listed_items(demo, ["horse", "brick.png"]).chosen) == 3
    with pytest.raises(AskanceError, match="lacks 1 of the listed ids: zebra"):
        listed_items(demo, ["horse", "zebra"])


def test_the_four_formats_hold_the_same_questions_and_images(data):
    def contents(items):
        return [(item.question, item.task, item.references, item.image.read()) for item in items]

    official = open_dataset(data / "vqa")
    assert len(official.items) == 102 and sum(item.task == "yesno" for item in official.items) == 33
    table = open_dataset(data / "formats/vqav2_10_vlmevalkit.tsv").items
    expected = contents(listed_items(official, [item.name for item in table]).chosen_items)
    for name in ("vqav2_10_vlmevalkit.tsv", "vqav2_10.parquet", "imagefolder"):
        assert contents(open_dataset(data / "formats" / name).items) == expected


def test_jus_keeps_zero_apart_from_no_number(data):
    items = open_dataset(data / "jus").items
    truths = [true_count(item.references) for item in items if item.task == "count"]
    assert (len(items), len(truths), truths.count(0), truths.count(None)) == (39, 13, 1, 5)


@pytest.mark.parametrize("count", ["3-5", "about 20", "1 200", "2.300"])
def test_a_count_that_cannot_be_read_does_not_pass_for_unanswerable(tmp_path, count):
    (tmp_path / "set.csv").write_text(f"image,question,answer,task\na.jpg,How many?,{count},count")
    with pytest.raises(AskanceError, match=r"line 2.*plain number"):
        open_dataset("set.csv")


def test_references_are_read_as_their_task_needs(tmp_path):
    rows = ['"1,200",count', "unknown,count", "FALSE,yesno", "Y,ＹＥＳ/no.", "1,open"]
    lines = ["image,question,Correct answer,task", *(f"a.jpg,Well?,{row}" for row in rows)]
    (tmp_path / "set.csv").write_text("\n".join(lines))
    references = [item.references for item in open_dataset("set.csv").items]
    assert references == [("1,200",), ("unknown",), ("no",), ("yes",), ("1",)]
