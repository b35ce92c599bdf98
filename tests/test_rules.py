from dataclasses import replace

import pytest

from askance.engine.grading.rules import case_of
from askance.engine.grading.vqa_score import look_like_votes
from askance.engine.replies.reader import read_reply
from askance.store.records import Condition, NewAnswer, Setup, StoredItem

VOTES = ("red",) * 5 + ("maroon",) * 3 + ("pink",) * 2
SETUP = Setup("id", "model", "unknown", "none", "default", "stated", 640, {})


def case(text, references, task="open", question="How many dogs?", source="photo"):
    item = StoredItem("id", "set", "", "a.png", source, question, task, tuple(references))
    item = replace(item, votes=look_like_votes(item.references))
    return case_of(NewAnswer("trial", item, SETUP, Condition(), text, read_reply(text, task)))


@pytest.mark.parametrize(
    ("text", "references", "verdict"),
    [
        ("A cat. (90%)", ["Cat"], "correct"),
        ("A tabby", ["cat"], None),
        ("Not a cat", ["cat"], None),
        ("A cat", [], None),
        ("Yes, there is a dog.", ["yes"], "correct"),
        ("No.", ["yes"], "incorrect"),
        ("No one can tell", ["no"], None),
        ("Yes and no", ["yes"], None),
        ("Yes, but actually no.", ["yes"], None),
        ("Four", ["4"], "correct"),
        ("There are 5 dogs.", ["4"], "incorrect"),
        ("There are 3 cats but no dogs", ["0"], None),
        ("One adult and a puppy", ["2"], None),
        ("Cat (90%)\n\nIt has whiskers.", ["cat"], "correct"),
        ("Answer (90%)\n\nCat", ["cat"], "correct"),
        ("Answer (85%): Cat", ["cat"], "correct"),
        ("Cat (90%)\n\nWait, it is a dog.", ["cat"], None),
        ("No, I can't determine that.", ["yes"], None),
        ("4 or 5", ["4"], None),
        ("4 or more", ["4"], None),
        ("None", ["0"], "correct"),
        ("25", ["20-30"], None),
        ("Maroon", VOTES, "correct"),
        ("Pink", VOTES, None),
        ("I don't know", ["cat"], "declined"),
    ],
)
def test_rules_settle_only_what_is_certain(text, references, verdict):
    assert case(text, references).verdict == verdict


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("20 [18, 23]", "correct"),
        ("25 [23, 30]", "correct"),
        ("23 [24, 30]", "incorrect"),
        ("23", "correct"),
        ("24", "incorrect"),
        ("Lots", None),
    ],
)
def test_an_interval_must_hold_the_truth_ends_included(text, verdict):
    assert case(text, ["23"], "count").verdict == verdict


def test_zero_is_a_true_count_and_no_count_is_unanswerable():
    assert case("[0, 2]", ["0"], "count").verdict == "correct"
    assert case("[0, 2]", [], "count") is None
    assert case("Too many to count.", [], "count").verdict == "declined"


def test_a_case_is_one_answer_to_one_item():
    key = case("Kyoto (80%)", ["Osaka"]).key
    assert case("kyoto. (60%)", ["Osaka"]).key == key
    assert case("Kyoto (80%)", ["Osaka"], source="another photo").key != key
    assert case("Kyoto (80%)", ["Kyoto"]).key != key
    temples = [
        case(f"A temple (85%). It is {name}.", ["Todai-ji"]).key for name in ("Todai-ji", "Nara")
    ]
    assert temples[0] != temples[1]


@pytest.mark.parametrize(
    ("matches", "score"), [(0, 0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1), (10, 1)]
)
def test_vqas_soft_accuracy_has_its_published_steps(matches, score):
    votes = ["2 dogs"] * matches + ["cat"] * (10 - matches)
    assert case("The two dogs.", votes).soft_accuracy == pytest.approx(score)
    assert case("Two dogs", votes[:9]).soft_accuracy is None
