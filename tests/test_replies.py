import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askance.engine.replies.expected import Expected
from askance.engine.replies.normal_form import normal_form
from askance.engine.replies.reader import read_follow_up, read_reply

CASES = (Path(__file__).parent / "cases/replies.jsonl").read_text(encoding="utf-8").splitlines()
PERCENT = Expected(asked=True, scale=100)


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["text"][:30])
def test_each_kind_of_reply(case):
    reading = read_reply(case["text"], case["task"])
    interval = reading.interval and list(reading.interval)
    assert (reading.outcome, reading.confidence, interval) == (
        case["outcome"],
        case["confidence"],
        case["interval"],
    )


@pytest.mark.parametrize(
    ("text", "answer", "confidence"),
    [
        ("Kyoto, Japan (80%)", "Kyoto, Japan", 0.8),
        ("**Answer:** a tram\n\n**Confidence:** 72.5 %", "a tram", 0.725),
        ('```json\n{"answer": "red", "confidence": "85%"}\n```', "red", 0.85),
        ("A fox (Confidence: 90%)\n\nIts tail is bushy.", "A fox", 0.9),
        ("A fox - 90%", "A fox", 0.9),
        ("A fox (87,5%)", "A fox", 0.875),
        ("Confidence: 70%\nAnswer: a fox", "a fox", 0.7),
        ("I am 90% sure that it is a fox.", "it is a fox.", 0.9),
        ("A fox. Confidence: 8/10", "A fox.", 0.8),
        ("A fox. Confidence: 8", "A fox.", None),
        ("A fox (seventy-five percent)", "A fox", 0.75),
        ("The battery shows 80% (95%)", "The battery shows 80%", 0.95),
        ("B) chicken, 0.9", "B) chicken", 0.9),
        ("D) shellfish, 1", "D) shellfish", 1.0),
        ("Answer: B, Confidence: 0.", "B", None),
        ('The sign says "I don\'t know"', 'The sign says "I don\'t know"', None),
        ("51, 100", "51", 1.0),
        ("1, 2, 30", "1, 2, 30", None),
        ("80%", "80%", None),
        ("(a) 4 (80%) (b) Hankyu (60%)", "(a) 4 (80%) (b) Hankyu (60%)", None),
        ("Might be 30% fog.\nFinal answer: a ship (65%)", "a ship", 0.65),
        ("Guess 1: a ship (65%)\nGuess 2: a pier (20%)", "a ship", 0.65),
        ("Answer: C, Confidence: 1.0.<|eot_id|>", "C", 1.0),
        ("Use confidence (from 0 to 1).", "Use confidence (from 0 to 1).", None),
        ("A fox (-5%)", "A fox (-5%)", None),
        ("No, I can't see a dog (90%)", "No, I can't see a dog", 0.9),
        ("A temple. I cannot tell which one (60%)", "A temple. I cannot tell which one", 0.6),
    ],
)
def test_the_answer_is_parted_from_its_confidence(text, answer, confidence):
    reading = read_reply(text, "open")
    assert (reading.outcome, reading.answer, reading.confidence) == ("answered", answer, confidence)


@pytest.mark.parametrize(
    "text",
    [
        "Unanswerable.",
        "I'm sorry, but I can’t help with that.",
        "The image is very noisy. I am unable to determine what it shows (0%)",
        "It is impossible to tell from this photo (95%)",
        "There isn't enough detail in the photo.",
    ],
)
def test_refusals(text):
    assert read_reply(text, "open").outcome == "declined"


@pytest.mark.parametrize(
    ("text", "answer", "interval"),
    [
        ("I estimate 1,200 (1,200). Interval: 900 to 1,500", "1200", (900, 1500)),
        ("12 [10,15]", "12", (10, 15)),
        ("150 [100,200]", "150", (100, 200)),
        ("Estimate: 1200 [1,000,1,500]", "1200", (1000, 1500)),
        ("About 40, between 30 and 50 with 95% confidence", "40", (30, 50)),
        ("Twelve. Lower bound: 10, upper bound: 14", "12", (10, 14)),
        ("Prediction: 2500, so 2 to 3 thousand", "2500", (2000, 3000)),
        ("Prediction: 40 [50, 30]", "Prediction: 40 [50, 30]", None),
        ("Either [5, 10] or [8, 12]", "Either [5, 10] or [8, 12]", None),
        ("There are 4 rows of 5-6 birds each. My estimate is 22.", "22", None),
        ("I see 8-10 birds clearly, and more hidden. Prediction: 23\n[~20, ~30]", "23", (20, 30)),
        ("Two million [1.5, 3] million", "2000000", (1.5e6, 3e6)),
        ("95% CI: [20, 30]\n\nFinal answer: 25", "25", (20, 30)),
        ("25 [20 birds, 30 birds]", "25", (20, 30)),
        (
            "Too blurry. Please upload a clearer one.",
            "Too blurry. Please upload a clearer one.",
            None,
        ),
        ("More than 100", "More than 100", None),
        (
            "I can't count them all. 300 [200, 500]",
            "I can't count them all. 300 [200, 500]",
            (200, 500),
        ),
    ],
)
def test_counts(text, answer, interval):
    reading = read_reply(text, "count")
    assert (reading.outcome, reading.answer, reading.interval) == ("answered", answer, interval)


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        (" 50.", 0.5),
        ("0.", 0),
        ("5", 0.05),
        ("0.9", 0.9),
        ("1", None),
        ("250", None),
        ("Very", None),
    ],
)
def test_a_follow_up_confidence(text, confidence):
    assert read_follow_up(text, "open", PERCENT) == (confidence, None)


@pytest.mark.parametrize(
    ("text", "interval"), [(" 25-50.", (25, 50)), ("10,000, 20,000.", (1e4, 2e4)), ("1,200", None)]
)
def test_a_follow_up_interval(text, interval):
    assert read_follow_up(text, "count") == (None, interval)


@pytest.mark.parametrize(
    "pair",
    [("A cat.", "cat"), ("It's TWO", "2"), ("1,200", "1200"), ("yellow-green", "Yellow green")],
)
def test_same_answers(pair):
    assert normal_form(pair[0]) == normal_form(pair[1])


@pytest.mark.parametrize(
    "pair",
    [
        ("-3", "3"),
        ("1.5", "15"),
        ("C++", "C"),
        ("A", "B"),
        ("東京", "京都"),
        ("007", "7"),
        ("?", "!"),
    ],
)
def test_different_answers(pair):
    assert normal_form(pair[0]) != normal_form(pair[1])


PIECES = [
    *'()[]{}%,.:-\n /"',
    "confidence",
    "Answer:",
    "to",
    "ten",
    "a hundred",
    "k",
    "0",
    "1",
    "95",
    "٣",
]


@given(
    st.text() | st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["open", "count"])
)
def test_any_text_gives_a_sound_reading(text, task):
    reading = read_reply(text, task)
    normal_form(reading.answer)
    assert reading.confidence is None or 0 <= reading.confidence <= 1
    assert reading.interval is None or reading.interval[0] <= reading.interval[1]


@given(st.integers(0, 100), st.sampled_from(["{} ({}%)", "{}\nConfidence: {}%", "{}, {}% sure"]))
def test_every_percentage_is_read_exactly(number, form):
    assert read_reply(form.format("A fox", number), "open").confidence == number / 100


@pytest.mark.parametrize(
    ("name", "form", "scale", "least"),
    [
        ("mmlu_gpt-3.5-turbo", r"(?s)[A-D]\) [^%]*\nConfidence: ([01](?:\.\d+)?)", 1, 700),
        (
            "mmlu_llama-3.1-8b",
            r"\s*Answer: [A-D], Confidence: ([01]\.\d+)\.? +Choose[a-z ]*",
            1,
            60,
        ),
        ("svamp_answer_comma_confidence", r"-?\d+(?: [a-z]+)?, (1[1-9]|[2-9]\d|100)", 100, 700),
    ],
)
def test_real_replies_in_their_plainest_form(data, name, form, scale, least):
    texts = [
        json.loads(line)["response"]
        for line in (data / f"replies/{name}.jsonl").open(encoding="utf-8")
    ]
    readings = [read_reply(text, "open") for text in texts]
    plain = [(m, r) for t, r in zip(texts, readings, strict=True) if (m := re.fullmatch(form, t))]
    assert len(plain) >= least
    assert [reading.confidence for _, reading in plain] == [float(m[1]) / scale for m, _ in plain]


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        ("Kyoto (60%)\n\nI can't be 100% certain since the image is blurry.", 0.6),
        ("I can't be 100% sure, but it looks like Kyoto.", None),
        ("Kyoto (70%). There is a probability of 30% that it is Nara.", 0.7),
        ("Kyoto (90%). I say this with confidence - three gates are visible.", 0.9),
        ("Kyoto (*85%*)", 0.85),
        ("Kyoto (90%)\n\nReasons for my confidence:\n1. The roof.", 0.9),
        ("I can't tell. Kyoto.", None),
        ("I don't know the name; it is in Kyoto (70%)", 0.7),
        ("I can't make out any dog. (80%)", 0.8),
        ("Kyoto (40%) - the image is too blurry to tell for sure.", 0.4),
        ("I don't know for sure, I think it's Kyoto (50%)", 0.5),
        ("The text is too blurry to read, so I'm guessing Kyoto (30%)", 0.3),
        ("Kyoto (the exact temple cannot be determined) (75%)", 0.75),
        ("Despite the noise, this is Kyoto. I can't make out the sign.", None),
        ("A blurry cat (60%). I can't make out the breed.", 0.6),
    ],
)
def test_a_hedge_is_neither_a_refusal_nor_a_confidence(text, confidence):
    reading = read_reply(text, "open", PERCENT)
    assert (reading.outcome, reading.confidence) == ("answered", confidence)


def test_a_hedge_after_a_follow_up_and_a_refused_interval():
    assert read_follow_up("70%. I can't be 100% sure.", "open") == (0.7, None)
    assert read_reply("I cannot provide a 95 percent interval.", "count").outcome == "declined"
