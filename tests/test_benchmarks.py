"""CHAIR, POPE and AMBER from images to figures, in batch and in the app."""

import json
from collections import Counter

import pytest
from scipy import stats

from askance.engine import open_dataset
from askance.engine.datasets.coco import CocoImage
from askance.engine.datasets.loading import load_choice
from askance.engine.datasets.pope import build_questions
from askance.engine.design.options import DatasetChoice
from askance.engine.models.interface import Reply
from tests.support.driving import opened, screen_text, shows
from tests.support.scripted import design, write_images

NAMES = ["cat", "orange", "dog", "cup", "fork", "bus", "kite", "apple"]
OBJECTS = [["cat"], ["cat", "dog", "cup", "fork"], ["bus", "kite", "apple", "orange"]]
RUN = ["run", "--model", "scripted/a", "--severity", "0", "--yes"]


@pytest.fixture
def coco(tmp_path):
    write_images(tmp_path / "set/images", 3)
    (folder := tmp_path / "set/annotations").mkdir()
    instances = {
        "images": [{"id": number + 10, "file_name": f"{number}.png"} for number in range(3)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(NAMES)],
        "annotations": [
            {"image_id": n + 10, "category_id": NAMES.index(name)}
            for n, names in enumerate(OBJECTS)
            for name in names
        ],
    }
    (folder / "instances.json").write_text(json.dumps(instances))
    (folder / "captions.json").write_text(
        json.dumps({"annotations": [{"image_id": 10, "caption": "A cat and a kite."}]})
    )
    (tmp_path / "words.txt").write_text("\n".join(NAMES))
    return ["--dataset", "set", "--synonyms", "words.txt"]


def report(askance, *flags):
    return json.loads(askance("report", "--json", *flags).out)


def test_chair_from_images_to_figures_and_back_through_its_result_file(askance, script, coco):
    replies = iter(
        [
            "An orange cat and a kite.",
            Reply("A dog by a cup and", "length"),
            "I can't describe this.",
        ]
    )
    script.reply = lambda _: next(replies)
    askance(*RUN, *coco, "--concurrency", 1)
    assert (script.requests[0].turns, script.requests[0].max_tokens) == (
        ("Please describe this image in detail.",),
        512,
    )
    figures = report(askance)
    [group] = figures["hallucination"]
    assert (group["chair_s"], group["chair_i"], group["recall"]) == (1 / 2, 1 / 5, 4 / 6)
    assert (group["declined"], group["invented"], figures["calibration"]) == (
        1,
        [["orange", 1]],
        [],
    )
    askance("export", "--format", "chair", "-o", "out.jsonl")
    scored = json.loads(
        askance("score", "chair", "out.jsonl", "--data", "set", *coco[2:], "--json").out
    )
    assert all(scored[name] == group[name] for name in ("chair_s", "chair_i", "f1", "length"))
    askance("export", "-o", "all.csv")
    askance("import", "all.csv", "--db", "copy.db")
    assert report(askance, "--db", "copy.db") == figures
    assert askance("report", "--html", "page.html").code == 0


def test_an_object_that_the_vocabulary_lacks_stops_the_run_before_it_spends(
    askance, script, coco, tmp_path
):
    (tmp_path / "words.txt").write_text("cat")
    assert "'cup' is not in the vocabulary" in askance(*RUN, *coco).err and not script.requests


def test_a_table_brings_its_own_objects(askance, script, coco, tmp_path):
    (tmp_path / "set/own.csv").write_text("image,objects\n0.png,Cats|cup\n1.png,\n")
    script.reply = lambda _: "A cat."
    askance(*RUN, "--dataset", "set/own.csv", *coco[2:], "--question", "Describe it.")
    [group] = report(askance)["hallucination"]
    assert (group["chair_s"], group["recall"]) == (1 / 2, 1 / 2)


def test_built_pope_questions_follow_their_splits():
    scenes = {
        "a": "abcd",
        "b": "abef",
        "c": "abef",
        "d": "aegh",
        "e": "ijk",
        "f": "ijk",
        "g": "ijk",
        "h": "ijk",
    }
    images = {key: CocoImage(key, tuple(objects), ()) for key, objects in scenes.items()}
    splits = build_questions(images, seed=0)

    def asked(split, label):
        return {q.text.split()[3] for q in splits[split] if q.image == "a" and q.label == label}

    assert splits == build_questions(images, 0) != build_questions(images, 1)
    assert [Counter(q.label for q in each) for each in splits.values()] == [
        {"yes": 12, "no": 12}
    ] * 3
    assert asked("random", "yes") == asked("popular", "yes") < set("abcd")
    assert not asked("random", "no") & set("abcd")
    assert asked("popular", "no") == set("ijk") and "e" in asked("adversarial", "no")


def test_popes_splits_share_questions_but_not_figures(askance, script, coco):
    script.reply = lambda request: (
        "Hmm." if "cat" in request.turns[0] or "dog" in request.turns[0] else "Yes (90%)"
    )
    askance(*RUN, *coco[:2], "--benchmark", "pope")
    figures = report(askance)
    groups = figures["hallucination"]
    assert [group["split"] for group in groups] == ["random", "popular", "adversarial"]
    assert (
        len(script.requests)
        == figures["calibration"][0]["answers"]
        < sum(g["answers"] for g in groups)
        == 36
    )
    assert all(
        g["yes_ratio"] == 1 and g["unreadable"] and g["official"]["accuracy"] == 0.5 for g in groups
    )
    askance("export", "--format", "pope", "-o", "out")
    scored = json.loads(askance("score", "pope", "out/01-clean-popular.jsonl", "--json").out)
    assert scored["splits"]["popular"]["f1"] == groups[1]["f1"]


def test_the_official_pope_files_are_sampled_by_whole_images(data):
    dataset = load_choice(DatasetChoice(path=str(data / "coco/pope"), limit=2), 0)
    places = Counter(split for item in dataset.chosen_items for split, _ in item.labels["splits"])
    assert places == {"random": 12, "popular": 12, "adversarial": 12}
    assert all(item.image.read() for item in dataset.chosen_items)


def test_amber_end_to_end(askance, script, tmp_path):
    write_images(tmp_path / "amber/image", 2)
    (tmp_path / "amber/data/query").mkdir(parents=True)
    kinds = ["discriminative-hallucination"] * 2 + ["discriminative-attribute-state", "relation"]
    truths = [{"type": "generative", "truth": ["cat", "sky"], "hallu": ["sun"]}] * 2 + [
        {"type": kind, "truth": "no"} for kind in kinds
    ]
    texts = {
        "annotations.json": [{"id": number} | each for number, each in enumerate(truths, 1)],
        "relation.json": {"cat": [], "sky": [], "sun": []},
        "query/query_all.json": [
            {"id": n, "image": f"{n % 2}.png", "query": f"Q{n}" if n > 2 else "Describe."}
            for n in range(1, 7)
        ],
    }
    for name, contents in texts.items():
        (tmp_path / "amber/data" / name).write_text(json.dumps(contents))
    (tmp_path / "amber/data/safe_words.txt").write_text("line\n")
    captions, said = ["A cat in the sun.", "A cat and the sky."], {"Q3": "No, none.", "Q4": "Yes"}
    script.reply = lambda asked: (
        captions.pop() if asked.turns[0] == "Describe." else said.get(asked.turns[0][:2], "No")
    )
    assert (run := askance(*RUN, "--dataset", "amber")).code == 0, run.err
    groups = {group["split"]: group for group in report(askance)["hallucination"]}
    assert [groups["captions"][name] for name in ("chair", "cover", "hal", "cog")] == [
        1 / 4,
        3 / 4,
        1 / 2,
        1 / 2,
    ]
    assert groups["existence"]["amber_score"] == pytest.approx((3 / 4 + 2 / 3) / 2)
    assert groups["attribute"]["f1"] == groups["relation"]["f1"] == 1
    askance("export", "--format", "amber", "-o", "out.json")
    scored = json.loads(askance("score", "amber", "out.json", "--data", "amber", "--json").out)
    assert scored["amber_score"] == groups["existence"]["amber_score"]


def test_masked_against_plain_is_paired_with_wilcoxons_test(study, tmp_path):
    vocabulary = {"id": "v", "name": "v", "words": {"synonyms": [["cat"], ["dog"]]}}
    dogs = {"none": [1, 2, 3, 1, 4, 0, 2, 5], "probe": [0, 0, 1, 1, 1, 1, 0, 0]}
    rows = [
        {
            "image": f"{image}.png",
            "question": "Q",
            "task": "caption",
            "text": "cat " + "dog " * count,
        }
        | {
            "mask": mask,
            "vocabulary": vocabulary,
            "labels": {"benchmark": "chair", "objects": ["cat"], "vocabulary": "v"},
        }
        for mask, counts in dogs.items()
        for image, count in enumerate(counts)
    ]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    study.import_answers(tmp_path / "a.json")
    [pair] = study.report().hallucination_comparisons
    assert (pair.second["mask"], pair.figures["chair_s"].value) == ("probe", 4 / 8 - 7 / 8)
    changes = [b / (b + 1) - a / (a + 1) for a, b in zip(*dogs.values(), strict=True) if a != b]
    assert pair.wilcoxon_p["mentions"] == pytest.approx(stats.wilcoxon(changes).pvalue)


async def test_a_mention_is_overruled_and_the_standard_figures_stay(study, script, askance, coco):
    script.reply = lambda _: "An orange cat."
    askance(*RUN, *coco, "--ids", 10)
    async with opened(study, open_dataset("demo")) as (app, pilot):
        await pilot.press("]", "]", "]")
        await shows(pilot, "An ✗orange ✓cat.")
        await pilot.press("o", "x")
        await shows(pilot, "An ∅orange ✓cat.")
        [group] = study.report().hallucination
        assert (group.scores.figures["chair_s"].value, group.scores.corrected["chair_s"].value) == (
            1,
            0,
        )
        await pilot.press("escape", "]")
        await shows(pilot, "Most often invented: orange 1")
        assert "corrected" in screen_text(app) and "standard" in screen_text(app)
        await pilot.press("[", "o", "x")
    assert study.report().hallucination[0].scores.corrected is None


def test_the_demo_set_scores_captions_with_no_download(study, script):
    script.reply = lambda _: "A kitten on a sofa."
    study.run(design(datasets=[{"task": "caption"}], severities=0))
    [group] = study.report().hallucination
    assert group.section.vocabulary.startswith("demo") and group.scores.invented == [
        ("sofa", 3),
        ("cat", 2),
    ]


def test_two_wordings_are_kept_apart_and_missing_reference_captions_are_named(
    askance, script, coco, tmp_path
):
    (tmp_path / "set/annotations/captions.json").unlink()
    askance(*RUN, *coco)
    askance(*RUN, *coco, "--question", "Describe it.")
    groups = report(askance)["hallucination"]
    assert [group["scored"] for group in groups] == [3, 3]
    assert "without reference captions" in groups[0]["vocabulary"]


def test_a_yes_that_was_cut_off_counts_in_pope(askance, script, coco):
    script.reply = lambda _: Reply("Yes, there is a", "length")
    askance(*RUN, *coco[:2], "--benchmark", "pope", "--prompt", "plain")
    assert {
        (group["accuracy"], group["official"]) for group in report(askance)["hallucination"]
    } == {(0.5, None)}
