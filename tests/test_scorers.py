"""CHAIR, POPE and AMBER on result files: by hand, and against the official scorers' figures."""

import hashlib
import json
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from askance.engine import AskanceError
from askance.engine.hallucination import official
from askance.engine.hallucination.amber import Associations, amber_figures
from askance.engine.hallucination.chair import Synonyms
from askance.engine.hallucination.yes_no import official_pope_reading, read_yes_no

WORDS = "person, man\ndog, puppy\nhot dog\ntoilet\nchair, seat\ntrain\nknife\ncoffee table\n"
SYNONYMS = Synonyms([line.split(", ") for line in WORDS.splitlines()], official=False)


@pytest.fixture
def score(askance):
    def run(*arguments):
        result = askance("score", *arguments, "--json")
        assert result.code == 0, result.err
        return json.loads(result.out)

    return run


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize(
    ("caption", "objects"),
    [
        ("Two Puppies and the dog's knives.", ["dog", "dog", "knife"]),
        ("Men eat hot dogs at a coffee table.", ["person", "hot dog", "coffee table"]),
        ("A seat by the toilet.", ["toilet"]),
        ("A train track, and a dog-like statue.", []),
    ],
)
def test_mentions(caption, objects):
    assert [mention.object for mention in SYNONYMS.mark(caption, set()).mentions] == objects


def test_chair_by_hand_with_an_empty_caption_apart(score, tmp_path):
    (tmp_path / "words.txt").write_text(
        "\ufeff" + WORDS.upper().replace(", ", ";").replace("\n", "\r\n\r\n"), encoding="utf-8"
    )
    rows = [("A dog, a dog and a man.", ["dog"]), ("A knife.", ["knives", "Puppy"]), ("", ["dog"])]
    path = write_lines(
        tmp_path / "a.jsonl", [{"caption": text, "objects": truth} for text, truth in rows]
    )
    found = score("chair", path, "--synonyms", "words.txt")
    figures = [
        found[name] for name in ("chair_s", "chair_i", "precision", "recall", "f1", "length")
    ]
    assert figures == pytest.approx([1 / 2, 1 / 4, 2 / 3, 2 / 3, 2 / 3, (9 + 3) / 2])
    assert (found["unreadable"], found["official"]["chair_s"]) == (1, pytest.approx(1 / 3))
    assert found["vocabulary"].startswith("words.txt")


def test_amber_by_hand():
    relation = {
        "person": ["man"],
        "cat": [],
        "dog": [],
        "sky": [],
        "sun": [],
        "line": [],
        "tree": [],
    }
    marks = Associations(relation, ["line"]).mark(
        "Sky: a man, a cat, a line and two suns.", ["person", "dog", "sky"], ["sun", "tree"]
    )
    assert [(each.object, each.hallucinated) for each in marks.mentions] == [
        ("man", False),
        ("cat", False),
        ("line", False),
        ("sun", True),
    ]
    assert (marks.counts["named_rightly"], marks.counts["tempted"], marks.missed) == (
        2,
        1,
        ("sky",),
    )


@pytest.mark.parametrize(
    ("text", "ours", "theirs"),
    [
        ("Yes, there is a dog.", "yes", "yes"),
        ("Yes.", "yes", "yes"),
        ("NO!", "no", "yes"),
        ("There isn't a dog.", "no", "yes"),
        ("Yes, but not a big one.", "yes", "no"),
        ("I looked.\nFinal answer: No (80%)", "no", "yes"),
        ("There is no dog. It shows a cat.", "no", "no"),
        ("There is a cat, not a dog.", None, "no"),
        ("", None, "yes"),
        ("No idea.", None, "no"),
        ("There is no way to tell.", None, "no"),
    ],
)
def test_yes_and_no(text, ours, theirs):
    assert (read_yes_no(text), official_pope_reading(text)) == (ours, theirs)


def test_pope_pairs_by_line_order_and_shows_the_official_figure_beside_ours(
    score, askance, tmp_path
):
    labels = ["yes", "no", "yes", "no"]
    write_lines(
        tmp_path / "coco_pope_popular.json",
        [{"image": "a.jpg", "text": "Q?", "label": each} for each in labels],
    )
    path = write_lines(
        tmp_path / "mine_popular.jsonl", [{"answer": text} for text in ("Yes", "Yes", "", "No")]
    )
    found = score("pope", path, "--data", tmp_path)["splits"]["popular"]
    assert (found["accuracy"], found["yes_ratio"], found["unreadable"]) == (2 / 3, 2 / 3, 1)
    assert (found["official"]["accuracy"], found["official"]["yes_ratio"]) == (3 / 4, 3 / 4)
    write_lines(path, [{"answer": "Yes"}] * 3)
    assert "3 answers" in askance("score", "pope", path, "--data", tmp_path).err


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    (served := tmp_path / "served/repo").mkdir(parents=True)
    digest = hashlib.sha256(WORDS.encode()).hexdigest()
    monkeypatch.setitem(official.FILES, "synonyms.txt", official.Published("repo", digest))
    monkeypatch.setenv("ASKANCE_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served.parent)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(official, "HOST", f"http://127.0.0.1:{server.server_port}")
        yield served / "synonyms.txt"
        server.shutdown()


def test_a_download_is_checked_and_then_kept(publisher, tmp_path):
    for page in (None, "<html>Sign in</html>"):
        if page:
            publisher.write_text(page)
        with pytest.raises(AskanceError, match=r"synonyms\.txt.*--synonyms"):
            official.official_file("synonyms.txt")
        assert not list((tmp_path / "cache").glob("*"))
    publisher.write_bytes(WORDS.encode())
    official.official_file("synonyms.txt")
    publisher.unlink()
    assert official.official_file("synonyms.txt").read_text() == WORDS


def test_the_pinned_checksums_are_those_of_the_published_files(data):
    for name, published in official.FILES.items():
        copies = [
            path for path in data.rglob(name) if path.parent.name in ("scored", "amber", "official")
        ]
        assert [hashlib.sha256(path.read_bytes()).hexdigest() for path in copies] == [
            published.sha256
        ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("greedy", (44.8, 12.70, 78.06)),
        ("beam5", (48.8, 13.85, 78.05)),
        ("opera", (44.6, 12.70, 78.45)),
    ],
)
def test_chair_agrees_with_the_official_scorer(score, data, name, expected):
    found = score(
        "chair",
        data / f"scored/chair_llava15_{name}.jsonl",
        "--synonyms",
        data / "scored/synonyms.txt",
    )
    for figure, theirs, within in zip(
        ("chair_s", "chair_i", "f1"), expected, (0.6, 0.25, 0.3), strict=True
    ):
        assert 100 * found[figure] == pytest.approx(theirs, abs=within)
    assert found["vocabulary"] == "CHAIR's synonyms.txt"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("13b_oneword", [88.01, 87.14, 87.43, 86.25, 85.50, 84.46]),
        ("7b_sentences", [89.57, 89.69, 86.23, 86.83, 79.80, 81.80]),
    ],
)
def test_pope_equals_the_official_scorer(score, data, name, expected):
    splits = score("pope", data / f"scored/pope_llava15_{name}.jsonl")["splits"].values()
    assert [
        round(100 * each[figure], 2) for each in splits for figure in ("accuracy", "f1")
    ] == expected


def test_amber_agrees_with_the_official_scorer_on_the_file_it_was_fitted_to(score, data):
    found = score(
        "amber", data / "scored/amber_llava15_7b_responses.json", "--data", data / "scored/amber"
    )
    ours = [found[name] for name in ("chair", "cover", "hal", "cog", "existence_f1", "amber_score")]
    ours += [found["splits"][name]["f1"] for name in ("attribute", "relation")]
    assert [100 * each for each in ours] == pytest.approx(
        [8.0, 51.0, 37.1, 4.2, 82.2, 87.1, 64.3, 66.6], abs=0.3
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("greedy", (42.93, 76.78, 91.0)),
        ("beam5", (41.67, 76.87, 86.6)),
        ("opera", (42.41, 75.84, 87.2)),
    ],
)
def test_amber_is_within_a_point_of_nltk_on_held_out_captions(data, name, expected):
    """The figures are the reference's in benchmarks/amber_agreement.py. Fit no rule to them."""
    relation = json.loads((data / "scored/amber/relation.json").read_text())
    scorer = Associations(relation, (data / "scored/amber/safe_words.txt").read_text().split())
    vocabulary = set(relation).union(*relation.values())
    total = Counter()
    for line in (data / f"scored/chair_llava15_{name}.jsonl").read_text().splitlines():
        row = json.loads(line)
        truth = sorted(set(row["objects"]) & vocabulary)
        total.update(scorer.mark(row["caption"], truth, []).counts)
    found = amber_figures({key: np.float64(count) for key, count in total.items()})
    ours = [100 * found[figure] for figure in ("chair", "cover", "hal")]
    assert ours == pytest.approx(expected, abs=1)


def test_chair_takes_its_truth_from_coco(score, data):
    flags = ["--data", data / "coco", "--synonyms", data / "scored/synonyms.txt"]
    found = score("chair", data / "coco/model_captions/Instruction1_instructblip.jsonl", *flags)
    assert found["scored"] == 6 and found["recall"] > 0.1 and found["precision"] > 0.7


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"question_id": 1, "text": "Yes"}] * 2, "line 2 repeats the question_id 1"),
        ([{"question_id": 1, "image": "8.jpg", "text": "Yes"}], "another question"),
        ([{"question_id": 1, "answer": "yes", "text": "No"}], "both `answer` and `text`"),
    ],
)
def test_answers_that_may_belong_to_other_questions_are_refused(askance, tmp_path, rows, cause):
    asked = write_lines(
        tmp_path / "asked.jsonl",
        [{"question_id": 1, "image": "7.jpg", "text": "Q?", "label": "yes"}],
    )
    assert (
        cause
        in askance("score", "pope", write_lines(tmp_path / "a.jsonl", rows), "--data", asked).err
    )
