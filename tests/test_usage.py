"""The spending limit and the announced ceiling, against servers that misreport or lose replies."""

import re

import pytest
from PIL import Image

from askance.engine import Design, Study
from askance.engine.jobs import collector
from askance.engine.models.hosted.usage import billed_output
from askance.engine.models.token_estimates import image_tokens
from tests.support.batch_vendors import BatchVendors
from tests.support.scripted import write_images
from tests.support.vendors import MODELS, Raw, Say, chat, error, reporting

RUN = ["run", "--dataset", "set", "--question", "What?", "--corruption", "contrast", "--yes"]
RUN += ["--severity", "0-3"]
PRICED = ["--price", "100,100", "--max-tokens", 20]
ONE = [*RUN, *PRICED, "--model", "compatible/a"]
TRIALS = 24
TRUE_COST = (500 + 20) * 100 / 1e6
CUT = Raw(200, {"a": "reply"}, cut=True)


@pytest.fixture(autouse=True)
def _images(tmp_path):
    write_images(tmp_path / "set", 6)


@pytest.fixture
def jobs(vendors, monkeypatch):
    monkeypatch.setattr(collector, "FIRST_POLL_SECONDS", 0.001)
    return BatchVendors(vendors)


def dollars(words, text):
    return float(re.search(rf"{words} \$([\d.]+\d)", text)[1])


def costs():
    with Study() as study:
        return [row["cost"] for row in study.rows()]


@pytest.mark.parametrize("vendor", MODELS)
@pytest.mark.parametrize("counts", [None, (0, 0), (1, 1), (500, 0), (0, 20), (50, 2)], ids=str)
def test_counts_that_cannot_be_true_are_not_believed(askance, vendors, vendor, counts):
    vendors.respond = lambda call: reporting(vendor, counts)
    result = askance(*RUN, *PRICED, "--model", MODELS[vendor], "--max-cost", 0.9)
    assert result.code == 3 and costs() == [None] * 3
    assert 3 * TRUE_COST < dollars("up to", result.out) <= 0.9
    assert "for 3 unmetered replies" in result.out and len(vendors.calls) == 3


def test_a_server_that_was_caught_once_is_not_believed_again(askance, vendors):
    vendors.in_turn(reporting("compatible", (50, 2)))
    askance(*ONE, "--max-cost", 0.9)
    assert costs() == [None] * 3


@pytest.mark.parametrize("counts", [(45, 1000), (230, 515)], ids=["without the image", "half"])
def test_a_photo_counts_for_what_photos_cost(askance, vendors, tmp_path, counts):
    for number, path in enumerate((tmp_path / "set").iterdir()):
        Image.new("RGB", (640, 480), (40 * number, 0, 0)).save(path)
    vendors.respond = lambda call: reporting("compatible", counts)
    askance(*ONE, "--max-tokens", 1000, "--max-cost", 2)
    assert 0 < len(vendors.calls) * (445 + 1000) * 100 / 1e6 <= 2


@pytest.mark.parametrize(
    ("counts", "billed"),
    [
        ((500, 120, 100, 620), 120),  # Reasoning within the output.
        ((500, 20, 100, 620), 120),  # Beside it.
        ((500, 20, None, 620), 120),
        ((500, 20, 100, None), 120),
        ((500, 20, 100, 520), 120),
        ((500, 100, 100, 600), 100),  # Cut off before the answer began.
    ],
)
def test_reasoning_is_billed_once(counts, billed):
    assert billed_output(*counts) == billed


@pytest.mark.parametrize("limit", [[], ["--max-cost", 3]], ids=["ceiling", "max-cost"])
@pytest.mark.parametrize(
    "usage", [{"total_tokens": 8520}, {"completion_tokens_details": {"reasoning_tokens": 8000}}]
)
def test_reasoning_past_the_token_limit_is_paid_for_and_allowed_for(askance, vendors, usage, limit):
    vendors.respond = lambda call: chat({"content": "A cat (80%)"}, usage=usage)
    result = askance(*ONE, *limit)
    assert result.code == 3 and costs() == [pytest.approx(0.852)] * len(vendors.calls)
    assert 0 < len(vendors.calls) * 0.852 <= dollars("at most", result.err)


def test_reasoning_that_is_shown_and_not_counted_is_noticed(askance, vendors):
    vendors.in_turn(chat({"content": "A cat (80%)", "reasoning_content": "Hmm, well. " * 50}))
    assert "1 unmetered reply" in askance(*ONE, "--limit", 1, "--severity", 0).out


@pytest.mark.parametrize("loss", [CUT, Say(delay=5), error("compatible", 504)], ids=str)
def test_lost_replies_stay_under_the_ceiling_and_are_shown(askance, vendors, loss):
    vendors.respond = lambda call: loss
    result = askance(*ONE, "--limit", 2, "--severity", 0, "--timeout", 0.7 if loss.delay else 60)
    assert result.code == 3 and "that was announced" in result.err and len(vendors.calls) <= 3
    assert "for 3 lost replies" in result.out and "The last: " in result.err
    assert 3 * 0.25 < dollars("up to", result.out) <= dollars("at most", result.err)


def test_a_lost_reply_is_shown_when_no_price_is_known(askance, vendors):
    vendors.in_turn(CUT)
    assert "(cost unknown, with 1 lost reply)" in askance(*RUN, "--model", "compatible/a").out


def test_a_first_turn_is_in_the_cost_though_the_second_fails(askance, vendors):
    vendors.in_turn(Say("A cat"), error("compatible", 400))
    result = askance(*ONE, "--limit", 1, "--severity", 0, "--prompt", "follow-up")
    assert result.out.startswith("0 new answers") and "($0.05)" in result.out


@pytest.mark.parametrize("prompt", ["paper", "follow-up", "agreement"])
def test_the_ceiling_has_room_for_a_whole_run_at_its_worst(askance, vendors, prompt):
    vendors.respond = lambda call: reporting("compatible", None, Say("Cat" + "!" * 900))
    flags = ["--prompt", prompt, "--limit", 3, "--max-tokens", 1000]
    result = askance(*ONE, *flags)
    assert result.code == 0 and dollars("up to", result.out) <= dollars("at most", result.err)


def test_a_ceiling_is_never_rounded_down(askance, vendors):
    assert "at most $0.01" in askance(*ONE, "--price", "0.01,0.01", "--dry-run").out


def test_one_models_ceiling_does_not_stop_another(askance, vendors):
    vendors.respond = lambda call: CUT if call.vendor == "openai" else Say()
    result = askance(*RUN, *PRICED, "--model", f"compatible/a,{MODELS['openai']}")
    assert result.out.startswith(f"{TRIALS} new answers") and "Stopped openai/" in result.err
    assert sum(call.vendor == "openai" for call in vendors.calls) == TRIALS + 1


@pytest.mark.parametrize(
    ("reply", "limit"), [(CUT, []), (reporting("compatible", (0, 0)), ["--max-cost", 0.7])]
)
def test_the_judge_is_held_too(askance, vendors, tmp_path, reply, limit):
    askance(*ONE, "--severity", 0)
    vendors.calls.clear()
    vendors.respond = lambda call: reply
    result = askance("judge", "--model", "compatible/b", "--price", "100,10", "--yes", *limit)
    assert result.code == 3 and len(vendors.calls) == (2 if limit else 6 + 1)
    assert dollars("up to", result.out) <= dollars("at most", result.err)


@pytest.mark.parametrize("vendor", ["openai", "anthropic", "google"])
def test_batch_jobs_that_report_nothing_count_at_their_worst(askance, vendors, jobs, vendor):
    vendors.in_turn(Say(), *[reporting(vendor, (0, 0))] * TRIALS)
    jobs.on_look = jobs.end
    flags = ["--model", MODELS[vendor], "--batch-api", "--wait", "--max-cost", 1]
    assert askance(*RUN, *PRICED, *flags).code == 3
    # The first is asked directly, at twice the batch rate.
    assert costs()[0] == pytest.approx(2 * TRUE_COST) and set(costs()[1:]) == {None}
    assert len(vendors.calls) <= 4


def test_rounds_of_batch_jobs_stay_under_the_ceiling(askance, vendors, jobs):
    broken = Raw(200, {"status": "cancelled", "output": []})
    vendors.respond = lambda call: Say() if len(vendors.calls) % 4 == 1 else broken
    jobs.on_look = jobs.end
    result = askance(*RUN, *PRICED, "--model", MODELS["openai"], "--batch-api", "--wait")
    assert result.code == 3 and "that was announced" in result.err and "lost repl" in result.out
    spent = dollars("up to", result.out) + sum(filter(None, costs()))
    assert spent <= dollars("at most", result.err)


def test_further_turns_of_open_jobs_are_announced(askance, vendors, jobs):
    run = [*RUN, *PRICED, "--model", MODELS["openai"], "--batch-api", "--prompt", "follow-up"]
    askance(*run)
    looks = []
    jobs.on_look = lambda batch: jobs.end(batch) if looks else looks.append(batch)
    result = askance(*run, "--wait")
    assert result.code == 0 and dollars("at most", result.err) > TRIALS * TRUE_COST


def test_the_users_price_replaces_the_list_price(askance, vendors):
    result = askance(*RUN, *PRICED, "--model", MODELS["openai"], "--limit", 1, "--severity", 0)
    assert costs() == [pytest.approx(TRUE_COST)] and "not the listed" in result.err


@pytest.mark.parametrize(
    ("model", "size", "tokens"),
    [
        ("gpt-4o-mini-2024-07-18", (128, 64), 2833 + 5667),
        ("openai/gpt-4o-mini", (640, 480), 2833 + 2 * 5667),
        ("gpt-4o", (1024, 1024), 765),
        ("gpt-4o", (2048, 4096), 1105),
        ("gpt-4.1-mini", (1056, 1408), 2352),
    ],
)
def test_image_tokens_match_openais_examples(model, size, tokens):
    assert image_tokens(model, size) == tokens


def test_dear_images_are_in_the_estimate(study, vendors):
    fields = {"datasets": [{"path": "set", "question": "What?"}], "severities": 0}
    plan = study.plan(Design(models="openai/gpt-4o-mini", price="1,0", **fields))
    cost = plan.workloads[0].cost
    assert cost.likely == pytest.approx(6 * 14_167 / 1e6, rel=0.02)
    assert cost.worst > 6 * 25_501 / 1e6
