"""Which of a reply's tokens make up its token confidence."""

import math

import pytest

from askance.engine.models.interface import Reply
from tests.support.reading import answered


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Yes", ["<think>", "Yes", "?", "</think>", "\n\n", ["Yes"], "<|im_end|>"]),
        ("\n\nYes", ["Yes", " it", " is", "", "\n\n", ["Yes"], ""]),
        ("Yes", ["Hm", "</", "think", ">", ["Yes"], "<｜end▁of▁sentence｜>"]),
        ("[THINK]Yes?[/THINK]Yes", ["[THINK]", "Yes", "?", "[/THINK]", ["Yes"], "</s>"]),
        ("end", [["end"], "<|some_new_end|>"]),
        ("Answer: A", ["Answer", ":", [" A"], "<|eot_id|>"]),
        ("**Yes**", ["**", ["Yes"], "**"]),
        ("Yes", ["<|begin_of_box|>", ["Yes"], "<|end_of_box|>"]),
        ("2", [[""], ["2"]]),
        ("A red car.", [["▁A"], ["▁red"], ["▁car"], ["."], "</s>"]),
        ("猫", ["<think>", "?", "</think>", ["\ufffd"], ["\ufffd"], "<|im_end|>"]),
    ],
)
def test_token_confidence_is_that_of_the_answers_own_tokens(text, pieces):
    """The answer's tokens are the ones in lists."""
    tokens = [(each[0], -0.05) if isinstance(each, list) else (each, -3.0) for each in pieces]
    own = sum(isinstance(each, list) for each in pieces)
    answer = answered(Reply(text, "stop", tokens), prompt="token")
    assert answer.token_confidence == pytest.approx(math.exp(-0.05 * own))


def test_tokens_that_do_not_spell_the_reply_give_no_confidence():
    reply = Reply("Yes", "stop", [("token_id:9", -0.1), ("token_id:2", -0.1)])
    assert answered(reply, prompt="token").token_confidence is None
