"""Data sets as they lie on disk: workbooks, links, shards and benchmarks' tables."""

import base64
import unicodedata
from pathlib import Path

import pyarrow
import pytest
from pyarrow.parquet import write_table

from askance.engine import AskanceError, ImageSource, Item, open_dataset
from tests.support.scripted import write_images

FILES = Path(__file__).parent / "cases/files"


def table(text, name="set.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return open_dataset(name)


@pytest.fixture
def encoded(tmp_path):
    return [base64.b64encode(path.read_bytes()).decode() for path in write_images(tmp_path, 3)]


def images_of(dataset):
    """As a run reads them, which is once for each name."""
    by_name = {item.image.name: item.image for item in dataset.items}
    return [base64.b64encode(by_name[item.image.name].read()).decode() for item in dataset.items]


def test_only_a_repeated_header_is_passed_over():
    header = ",,image,question\n"
    dataset = table(f"{header},,a.jpg,A?\nchecked,,b.jpg,B?\n{header},,c.jpg,question\n")
    assert [item.image.name for item in dataset.items] == ["a.jpg", "b.jpg", "c.jpg"]
    assert "`unnamed_1`" in dataset.notes[0]
    with pytest.raises(AskanceError, match="line 3 is a second header"):
        table("image,question,answer\na.jpg,A?,a\nimage,answer,question\nb.jpg,b,B?\n")


def test_a_row_of_letters_is_not_a_header():
    dataset = table("answer,image,question,A,B,C,D\nA,a.jpg,Which?,A,B,C,D\n")
    assert [item.question for item in dataset.items] == ["Which?\nA. A\nB. B\nC. C\nD. D"]


def test_a_workbook_is_read_as_its_cells_show():
    dataset = open_dataset(FILES / "questions.xlsx")
    assert [(item.name, item.question, item.task, item.references) for item in dataset.items] == [
        ("1", "How many?", "count", ("3",)),
        ("2", "Is it a café?", "yesno", ("no",)),
        ("3", "How much?", "open", ("0.3",)),
    ]
    # The first two share a merged cell.
    assert [item.image.name for item in dataset.items] == ["cat.jpg", "cat.jpg", "dog.jpg"]
    assert "not 'About'" in dataset.notes[0] and "row 1" in dataset.notes[1]


def test_a_workbook_is_imported(study):
    study.import_answers(FILES / "questions.xlsx", columns={"text": "Answer"})
    assert [row["text"] for row in study.rows()] == ["3", "FALSE", "0.3"]


def test_linked_folders_are_read_once_and_other_files_are_named(tmp_path):
    write_images(tmp_path / "set/own", 1)
    write_images(tmp_path / "elsewhere", 1)
    for name, target in {"linked": "elsewhere", "again": "set/own", "up": "."}.items():
        (tmp_path / "set" / name).symlink_to(tmp_path / target)
    (tmp_path / "set/raw.cr2").touch()
    dataset = open_dataset("set")
    assert [item.image.name for item in dataset.items] == ["linked/0.png", "own/0.png"]
    assert "raw.cr2" in dataset.notes[0] and "again, up" in dataset.notes[1]


@pytest.mark.parametrize(("folder", "file"), [("NFD", "NFD"), ("NFC", "NFD"), ("NFC", "NFC")])
@pytest.mark.parametrize("written", ["NFC", "NFD"])
def test_a_name_finds_its_file_however_its_accents_are_stored(folder, file, written):
    path = Path(unicodedata.normalize(folder, "été"), unicodedata.normalize(file, "café.png"))
    path.parent.mkdir()
    path.write_bytes(b"pixels")
    dataset = table(unicodedata.normalize(written, "image,question\nété/café.png,What?\n"))
    assert dataset.items[0].image.read() == b"pixels"


def test_an_image_is_shared_by_index_and_never_by_a_repeated_id(encoded):
    first, second, third = encoded
    rows = [(1, 2, first), (2, 1, second), (3, 7, 1), (4, 1, third), (5, 2, first)]
    lines = [f"{index}\t{name}\tQ{index}?\t{image}\n" for index, name, image in rows]
    dataset = table("index\tquestion_id\tquestion\timage\n" + "".join(lines), "set.tsv")
    assert images_of(dataset) == [first, second, first, third, first]
    # A sample depends on these names, so they stay wherever they are not ambiguous.
    assert dataset.items[0].image.name == dataset.items[4].image.name == "set.tsv#2"


def test_rows_that_cannot_be_used_are_named_and_the_rest_read(encoded):
    cells = [encoded[0], encoded[:2], [encoded[1]], "nan"]
    lines = [
        f"{n}\tWhich?\tnan\tcat\tNone\tnan\tA\tOCR\t{cell}\n" for n, cell in enumerate(cells, 1)
    ]
    header = "index\tquestion\thint\tA\tB\tC\tanswer\ttask\timage\n"
    dataset = table(header + "".join(lines), "set.tsv")
    assert images_of(dataset) == encoded[:2]
    assert {item.question for item in dataset.items} == {"Which?\nA. cat\nB. None"}
    several, none, task = dataset.notes
    assert "1 row with several images" in several and several.endswith("line 3.")
    assert none.endswith("1 row with no image: line 5.") and "`task` is not used" in task


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "pets/data").mkdir(parents=True)
    for name in ("test-00000-of-00002", "test-00001-of-00002", "train-00000-of-00001"):
        row = {"image": {"bytes": name.encode(), "path": None}, "Frage": name}
        write_table(pyarrow.Table.from_pylist([row]), f"pets/data/{name}.parquet")


@pytest.mark.parametrize(
    ("path", "split"), [("pets", "test"), ("pets/data/test-00001-of-00002.parquet", None)]
)
def test_a_split_is_loaded_whole(shards, path, split):
    dataset = open_dataset(path, split=split, columns="question=Frage")
    names = ["test-00000-of-00002", "test-00001-of-00002"]
    assert dataset.name == "pets-test" and [item.question for item in dataset.items] == names
    assert [item.image.read().decode() for item in dataset.items] == names


def test_splits_and_missing_shards_are_named(shards, askance):
    assert "(test, train). Choose one, as in --split" in askance("run", "--dataset", "pets").err
    assert "Did you mean 'train'" in askance("run", "--dataset", "pets", "--split", "trian").err
    Path("pets/data/test-00000-of-00002.parquet").unlink()
    assert "only 1 of the split's 2 shards" in open_dataset("pets", split="test").notes[0]


def test_an_item_is_checked_when_it_is_made(tmp_path):
    write_images(tmp_path, 1)
    image = ImageSource.from_path("0.png")
    assert image.read() == Path("0.png").read_bytes()
    assert Item(image, "Is it?", "yesno", "no").references == ("no",)
    with pytest.raises(AskanceError, match="Did you mean 'yesno'"):
        Item(image, "Is it?", "yes/no")
    with pytest.raises(AskanceError, match="from_path"):
        Item("0.png", "Is it?")
