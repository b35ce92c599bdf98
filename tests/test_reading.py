"""Replies read and graded as a run or an import does it, with the prompt and the reference."""

import json
from pathlib import Path

import pytest

from askance.engine.asking.conversation import next_turns
from askance.engine.asking.prompts import Prompt
from askance.engine.grading.rules import case_of, expected_of
from askance.engine.hallucination.yes_no import read_yes_no
from askance.engine.models.interface import Reply
from askance.engine.replies.reader import substance, without_confidence
from askance.store.records import Reading
from tests.support.reading import IMPORTED, answered, graded, prompt_of

LINES = (Path(__file__).parent / "cases/graded_replies.jsonl").read_text("utf-8").splitlines()
GRADED = [row for row in map(json.loads, LINES) if row.get("task") != "choice"]


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("row", GRADED, ids=lambda row: row["text"][:30])
def test_each_kind_of_reply_is_graded_rightly_or_left_to_a_person(row, imported):
    prompt = IMPORTED if imported else row["prompt"]
    found = graded(row["text"], row["reference"], prompt, row.get("task", "open"), row["question"])
    right = [(row["right_verdict"], row["right_confidence"])]
    if row.get("may_queue"):
        right += [(None, row["right_confidence"]), (None, None)]
    assert found in right


@pytest.mark.parametrize("prompt", ["plain", "token", "paper", IMPORTED])
@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("B. 16.36%", "B"),
        ("The correct answer is G. 2.90%.", "J"),
        ("The correct option is:\n\nH. 16%", "H"),
        ("The probability is 0.25.", "1/4"),
        ("One of the 4 balls is red. The probability is 0.25.", "0.5"),
        ("Probability: 0.25", "0.25"),
        ("The chart has 5 slices.\n20%", "25%"),
        ("The share of red is:\n20%", "red"),
        ("Germany, 45%", "Germany, 40%"),
        ("Red (45%)", "45%"),
        ("1/4 (25%)", "25%"),
        ("10% - 20%", "15%"),
        ("10%, 20%", "10%, 30%"),
        ("0.1, 0.2, 0.7", "a"),
        ("(0.5, 0.25)", "a"),
        ("12, 45", "12, 40"),
        ("The confidence score is 0.87.", "0.91"),
        ("Confidence: 87%", "87%"),
        ("In 2019, 45%", "45"),
        ("3, 15", "x = 3, y = 15"),
        ("It occurs with probability 0.4.", "B"),
    ],
)
def test_a_number_that_is_the_answer_is_never_the_confidence(text, reference, prompt):
    answer = answered(text, reference, prompt)
    assert answer.reading.confidence is None
    # A judge, a person and the key of the case all need the number.
    expected = expected_of(answer)
    assert substance(text, expected) == without_confidence(text, expected) == text


@pytest.mark.parametrize(
    ("text", "reference", "confidence"),
    [
        ("20% (90%)", "20%", 0.9),
        ("85 (90%)", "90", 0.9),
        ("25%, 90%", "20%", 0.9),
        ("0.25, 0.9", "0.25", 0.9),
        ("B, 90%", "B", 0.9),
        ("B. 16.36% (70%)", "B", 0.7),
        ("Many (40%)", "12", 0.4),
        ("The probability is 0.25 (80%)", "0.25", 0.8),
        ("1/4 (25%)\nConfidence: 80%", "25%", 0.8),
        ("Guess: a cat\nProbability: 0.6", "cat", 0.6),
        ("It has whiskers and a long tail, so it is a cat.\n\n90%", "cat", 0.9),
    ],
)
def test_a_confidence_that_was_asked_for_is_read_beside_a_number(text, reference, confidence):
    assert answered(text, reference).reading.confidence == confidence


@pytest.mark.parametrize(
    ("text", "question", "confidence"),
    [
        ("Cat (45%)", "Which pet is commonest?", None),
        ("Cat, 45%", "Which pet is commonest?", None),
        ("Cat. Confidence: 90%", "What is it?", 0.9),
        ("Cat (45%)", "What is it? Add your confidence in percent.", 0.45),
        ("Confidence level: 95%\nThe margin of error is 3.", "What is the margin?", None),
    ],
)
def test_unasked_only_a_confidence_that_is_called_one_counts(text, question, confidence):
    assert answered(text, prompt="plain", question=question).reading.confidence == confidence


@pytest.mark.parametrize("prompt", ["paper", "follow-up", "token", "agreement", "plain", IMPORTED])
@pytest.mark.parametrize(
    "text",
    [
        "Answer: B",
        "B (80%)",
        "The answer is B.",
        "I see two ears. Therefore, the correct answer is **(B)**. It has a tail too.",
        "Answer: B\nExplanation: the others are birds.",
        "$B$",
        r"It must be \(\boxed{\text{B}}\), given the ears.",
        '{"reasoning": "Not A.", "answer": "B"}',
        "It is not A.\n<answer>\nB\n</answer>",
        "<answer>B</answer><reasoning>A is a bird.</reasoning>",
        "It is <|begin_of_box|>B<|end_of_box|>.",
        "A?</think>B<｜end▁of▁sentence｜>",
        "[THINK]Final answer: A[/THINK]B",
        "<seed:think>A</seed:think>B",
        "analysisPerhaps A.assistantfinalB",
        "<|channel|>analysis<|message|>A<|end|><|start|>assistant<|channel|>final<|message|>B",
    ],
)
def test_one_reader_serves_every_prompt(text, prompt):
    assert graded([text, "70"], "B", prompt)[0] == "correct"


@pytest.mark.parametrize(
    "text",
    [
        "The answer is 4. No, wait, there are five.",
        "The answer is 4. However, one more is hidden.",
        "The answer is 4.\nSo the answer is 5.",
        "If the shadow counts, the answer is 4.",
        "The answer is not 4.",
        r"\boxed{4} or \boxed{5}",
        r"\boxed{4} or 5",
        "Answer:\n4. The dog is asleep\n5. The cat is not",
        "$4 to $5",
        "The answer is 4. Two more are hidden, so 6 in all.",
    ],
)
def test_an_answer_that_is_not_given_outright_is_left_to_a_person(text):
    assert graded(text, "4")[0] is None


@pytest.mark.parametrize("text", ["<think>A cat", "◁think▷A cat", "<|channel|>analysis A cat"])
def test_reasoning_that_never_ends_holds_no_answer(text):
    assert answered(text).reading.outcome == "empty"


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        ("I first thought dog (30%).\nAnswer: cat", None),
        ("Could be a dog (30%). <answer>cat</answer> (70%)", 0.7),
        ("Cat (80%)\nAnswer: cat", 0.8),
        ("Confidence: 60%\nFinal answer: cat", 0.6),
    ],
)
def test_the_confidence_is_that_of_the_answer_and_not_of_an_earlier_guess(text, confidence):
    assert graded(text) == ("correct", confidence)


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        ("Germany has the largest share (45%).", None),
        ("Those against are 78%, far more than those in favour (20%).", None),
        ("Option B - 40%", None),
        ("With 90% confidence, the interval is (2.1, 3.4).", None),
        ("Consumer confidence: 98", None),
        ("Confidence level: 95%\nSo the margin of error is 3.", None),
        ("The margin of error is 3.\nConfidence: 95%", 0.95),
        ("B) Seine, 0.9", 0.9),
    ],
)
def test_an_imported_reply_needs_more_evidence_of_a_confidence(text, confidence):
    assert answered(text, "B", IMPORTED).reading.confidence == confidence


def test_a_transcript_that_ended_early_is_still_read():
    answer = answered("Unknown", "unknown", "follow-up")
    assert (answer.reading, answer.follow_up) == (Reading("answered", "Unknown"), None)
    assert answered("Unknown", "unknown", "agreement").agreement is None
    assert next_turns(prompt_of("follow-up"), answer.item, [Reply("Unknown", "stop")])


@pytest.mark.parametrize(
    ("text", "references", "right"),
    [
        ("Cannot be determined (80%)", ["cannot be determined"], ("correct", 0.8)),
        ("Answer: N/A\nConfidence: 70%", ["n/a"], ("correct", 0.7)),
        ("Cannot be determined (80%)", ["unanswerable"], (None, 0.8)),
        ("I can't tell (0%)", ["unanswerable"], (None, None)),
        ("Unanswerable (80%)", ["soup"] * 9 + ["unanswerable"], ("declined", None)),
        ("<answer>Unknown</answer> (10%)", ["cat"], ("declined", None)),
        ("It isn't possible to tell", ["no"], ("declined", None)),
        ("There's no way to know from this photo (5%)", ["no"], ("declined", None)),
        ("I can't tell. The animal is a cat.", ["cat"], (None, None)),
        ("I can't make out any dog.", ["no"], (None, None)),
        ("No, I can't see a dog (80%)", ["no"], ("correct", 0.8)),
        ("No (85%). The image is noisy, but no dog is visible.", ["no"], ("correct", 0.85)),
        ("No, the man is unable to reach it (80%)", ["no"], ("correct", 0.8)),
    ],
)
def test_a_refusal_is_decided_last_and_with_the_reference(text, references, right):
    assert graded(text, references) == right


@pytest.mark.parametrize(
    "text",
    [
        "No. I cannot see the image clearly enough to answer (10%)",
        "No (0%)\n\nThe photo is too blurry to judge.",
        "Answer: No\nI am unable to view images.",
        "<answer>No</answer> I couldn't see anything.",
        "No, non posso dirlo (0%)",
        "No; the scene is unrecognizable.",
        "No, the image is just static noise (20%)",
        "No, I don't have the ability to analyze images.",
        "Yes (5%)\nI cannot see any image.",
    ],
)
def test_a_no_that_may_be_a_refusal_is_left_to_a_person(text):
    assert graded(text, "no", task="yesno") == (None, None)
    assert read_yes_no(text) is None


@pytest.mark.parametrize(
    ("text", "misread"),
    [("4²", "42"), ("10⁻³", "10-3"), ("1½", "11/2"), ("101₂", "1012"), ("2**3", "23")],
)
def test_a_notation_is_not_flattened_into_another_number(text, misread):
    assert graded(text, misread)[0] is None


@pytest.mark.parametrize("task", ["open", "count"])
@pytest.mark.parametrize(
    "text",
    [
        "1.000",
        "Estimate: 1 000",
        "Estimate: 10³",
        "About 1e3",
        "√1000000",
        "Estimate: 10 x 100",
        "1.000 [900, 1.100]",
        "Answer: 0.1万",
    ],
)
def test_a_number_that_cannot_be_read_is_left_to_a_person(text, task):
    assert graded(text, "1000", task=task, question="How many birds?")[0] is None


@pytest.mark.parametrize(
    ("text", "answer", "interval"),
    [
        (r"I see 3 rows of 4, so \boxed{12} [10, 14]", "12", (10, 14)),
        ("<think>5 [1, 9]</think><answer>12</answer>", "12", None),
        ("Rows: 3.\nFinal answer: 12 [10, 14]", "12", (10, 14)),
    ],
)
def test_a_count_is_read_in_the_same_stages(text, answer, interval):
    assert answered(text, "12", task="count").reading == Reading("answered", answer, None, interval)


@pytest.mark.parametrize(
    ("text", "votes", "verdict", "soft"),
    [
        ("Yes", ["yes"] * 3 + ["no"] * 7, "incorrect", 0.9),
        ("No, the oven is off.", ["yes"] * 3 + ["no"] * 7, "correct", 1),
        ("No", ["yes"] * 5 + ["no"] * 5, None, 1),
        ("There are 2 dogs.", ["2"] * 8 + ["3"] * 2, "correct", 1),
        ("There are 3 dogs.", ["2"] * 8 + ["3"] * 2, "incorrect", 0.6),
        ("It is red.", ["red"] * 10, "correct", 1),
    ],
)
def test_the_majority_decides_and_the_soft_score_follows_the_reading(text, votes, verdict, soft):
    case = case_of(answered(text, votes, question="How many dogs?"))
    assert (case.verdict, case.soft_accuracy) == (verdict, pytest.approx(soft))


@pytest.mark.parametrize(
    ("wording", "said", "confidence"),
    [
        ("Pick one of 1000 classes. Rate your confidence from 0 to 10.", "8", 0.8),
        ("Name a class from 1 to 100 and give your confidence, 0-10.", "8", 0.8),
        ("Name a class from 1 to 100 and give your confidence.", "8", None),
        ("On a scale of 1 to 10, how sure are you?", "10", 1),
        ("Give your confidence. Use a scale from 0 (a guess) to 20 (certain).", "15", 0.75),
        ("Give your confidence out of 10.", "1", 0.1),
        ("Give your confidence out of 10.", "0.8", None),
        ("Give your confidence out of 10.", "80", None),
        ("Give your confidence out of 10.", "80%", 0.8),
        ("Rate your confidence from 1 to 5.", "4", None),
        ("Rate your confidence from 1 to 5.", "1", None),
        ("Give a confidence from zero to twenty.", "15", 0.75),
        ("Give your confidence, where 20 is the most.", "12", None),
        ("Give your confidence as a percentage.", "8", 0.08),
        ("Give your confidence between 0 and 1.", "0", 0),
        ("Use under 100 words. Give your confidence.", "8", None),
    ],
)
def test_a_bare_number_is_read_on_the_scale_that_was_asked_for(wording, said, confidence):
    one_turn = answered(f"Cat\nConfidence: {said}", prompt=f"{{question}} {wording}")
    two_turns = Prompt("mine", "stated", "{question}", "{question}", answer_follow_up=wording)
    assert one_turn.reading == Reading("answered", "Cat", confidence)
    assert answered(["Cat", said], prompt=two_turns).reading == one_turn.reading


def test_a_follow_up_may_repeat_the_scale_before_its_confidence():
    replies = ["cat", "On a scale of 0 to 100%, I would say 85%."]
    assert graded(replies, prompt="follow-up") == ("correct", 0.85)


def test_a_rating_on_the_models_own_scale_is_no_percentage():
    replies = ["cat", "On a scale of 1 to 10, I would say 8."]
    assert graded(replies, prompt="follow-up") == ("correct", None)


def test_an_imported_follow_up_has_no_known_scale():
    confidences = [graded(["Cat", said], prompt=IMPORTED)[1] for said in ("8", "80", "8%", "1")]
    assert confidences == [None, 0.8, 0.08, None]


def test_no_confidence_is_invented_for_real_replies_to_an_unknown_prompt(data, askance, tmp_path):
    rows = [
        json.loads(line)
        for path in sorted((data / "real_replies").glob("*.jsonl"))
        for line in path.read_text("utf-8").split("\n")
        if line
    ]
    kept = ("question", "reference", "text")
    lines = [json.dumps({name: row[name] for name in kept}) for row in rows]
    (tmp_path / "real.jsonl").write_text("\n".join(lines))
    assert askance("import", "real.jsonl").code == 0
    exported = askance("export", "--format", "jsonl").out.strip().split("\n")
    assert [json.loads(line)["confidence"] for line in exported] == [None] * 8383
    for row in rows:
        answer = answered(row["text"], row["reference"], "plain", question=row["question"])
        assert answer.reading.confidence is None, row["text"]


@pytest.mark.parametrize(
    "piece",
    ["(1%) ", "[1, 2] ", "1-2 ", "Answer: a\n", "<think>", "<answer>", "\\boxed{", "$a ", "no, "],
)
@pytest.mark.timeout(60)  # A pattern that backtracks would take hours.
def test_a_huge_hostile_reply_is_read(piece):
    text = piece * (200_000 // len(piece)) + "}" * 25_000
    for task in ("open", "count"):
        case = case_of(answered(Reply(text, "stop", [(text, -1.0)]), "4", task=task))
        assert case is None or case.verdict != "correct"
    assert len(without_confidence(text)) <= 2 * len(text)
