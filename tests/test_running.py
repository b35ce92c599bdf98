import shutil
import time
from dataclasses import replace

import numpy as np
import pytest

from askance.engine import AskanceError, Study, open_dataset
from askance.engine.images import gallery
from askance.engine.images.picture import Picture
from askance.engine.models.failures import RequestError
from tests.support.scripted import design, pets, write_images


def test_a_repeat_asks_nothing_and_a_changed_setting_asks_again(study, script, tmp_path):
    def new_answers(**fields):
        return study.run(design(**fields), [pets(tmp_path)]).answered

    assert [new_answers(), new_answers()] == [4, 0]
    assert new_answers(seed=1) == 2
    assert new_answers(max_tokens=9) == new_answers(image_size=48) == 4
    assert new_answers(corruptions="pixelate") == 2
    assert new_answers(corruptions="pixelate", seed=1) == 0


def test_the_grader_sees_the_pixels_that_the_model_saw(study, script, tmp_path):
    study.run(design(severities=4), [pets(tmp_path, 1)])
    shutil.rmtree(tmp_path / "pets0")
    picture, faithful = study.picture(study.answer(1))
    assert faithful and np.array_equal(picture.pixels, script.requests[0].picture.pixels)


def test_one_grade_serves_the_same_answer_now_and_later(study, script, tmp_path):
    script.reply = lambda _: "A lynx (80%)"
    study.run(design(), [pets(tmp_path)])
    assert study.desk.waiting() == 2
    study.desk.grade(study.answer(1), "incorrect")
    study.run(design(models="scripted/b"), [pets(tmp_path)])
    verdicts = [(row["image"], row["verdict"]) for row in study.rows()]
    assert sorted(verdicts) == [("0.png", "incorrect")] * 4 + [("1.png", None)] * 4


def test_a_corrected_reference_regrades_without_asking_again(study, script, tmp_path):
    study.run(design(), [pets(tmp_path, references=("cta",))])
    study.desk.grade(study.answer(1), "incorrect")
    assert study.run(design(), [pets(tmp_path, references=("cat",))]).answered == 0
    assert {row["verdict"] for row in study.rows()} == {"correct"}
    study.run(design(), [pets(tmp_path, references=("cta",))])
    assert study.answer(1).verdict == "incorrect"


def test_a_moved_folder_resumes_and_a_namesake_is_kept_apart(study, script, tmp_path):
    def run(folder):
        return study.run(design(), [open_dataset(folder).asking("What?")]).answered

    write_images(tmp_path / "a/images", 2)
    write_images(tmp_path / "b/images", 2, first=5)
    assert run(tmp_path / "a/images") == 4
    assert run(shutil.move(tmp_path / "a", tmp_path / "c") / "images") == 0
    assert run(tmp_path / "b/images") == 4
    assert {row["dataset"] for row in study.rows()} == {"images", "images-2"}


def test_broken_files_are_named_and_the_run_goes_on(study, script, tmp_path):
    good, half, _ = write_images(tmp_path / "set", 3)
    good.rename(good.with_suffix(".PNG"))
    half.write_bytes(half.read_bytes()[:500])
    (tmp_path / "set/page.jpg").write_text("<html>")
    (tmp_path / "set/._0.png").write_text("a macOS twin")
    plan = study.plan(design(), [open_dataset(tmp_path / "set").asking("What?")])
    run = study.start(plan)
    run.wait()
    named = [problem.partition(":")[0] for problem in plan.skipped + run.progress.skipped]
    assert (named, run.progress.answered, run.progress.remaining) == (["page.jpg", "1.png"], 4, 0)


def test_changed_libraries_never_mix_new_pixels_into_a_condition(
    study, script, tmp_path, monkeypatch
):
    dataset = pets(tmp_path, 2)
    study.run(design(), [replace(dataset, chosen=[0])])
    monkeypatch.setattr(gallery, "library_versions", lambda: "newer")
    monkeypatch.setattr(gallery, "corrupt", lambda picture, _: Picture(255 - picture.pixels))
    with pytest.raises(AskanceError, match="must not be mixed"):
        study.run(design(), [replace(dataset, chosen=[1])])
    assert len(study.answer_ids()) == 2
    assert study.picture(study.answer(2))[1] is False
    study.desk.grade(study.answer(2), "incorrect")


def test_a_paid_first_turn_is_not_asked_again(study, script, tmp_path):
    def no_follow_up(request):
        if len(request.turns) > 1:
            raise RequestError("down")
        return "Cat."

    script.reply = no_follow_up
    two_turns = design(prompts="follow-up", severities=0)
    assert study.run(two_turns, [pets(tmp_path, 1)]).failed == 1
    script.reply = lambda _: "70"
    assert study.run(two_turns, [pets(tmp_path, 1)]).answered == 1
    assert [len(request.turns) for request in script.requests] == [1, 3, 3]
    assert (study.answer(1).text, study.answer(1).reading.confidence) == ("Cat.", 0.7)


def test_stopping_keeps_what_is_in_flight(study, script, tmp_path):
    script.delay = 0.3
    run = study.start(study.plan(design(), [pets(tmp_path, 20)]))
    while not script.requests:
        time.sleep(0.01)
    run.stop()
    run.wait()
    assert 0 < len(study.answer_ids()) == len(script.requests) < 40


def test_two_runs_on_one_file_share_the_work(study, script, tmp_path):
    script.delay, dataset = 0.05, pets(tmp_path, 20)
    with Study(study.path) as other:
        plans = [(each, each.plan(design(), [dataset])) for each in (study, other)]
        runs = [each.start(plan) for each, plan in plans]
        assert all(run.wait(30) for run in runs)
    assert len(script.requests) == len(study.answer_ids()) == 40
    assert [run.progress.remaining for run in runs] == [0, 0]
    assert not list(tmp_path.glob("*-run-*"))


def test_a_subset_is_fixed_by_its_seed_and_nested():
    demo = open_dataset("demo")
    assert demo.sample(4, 0).chosen == [0, 13, 14, 21]
    assert set(demo.sample(4, 0).chosen) < set(demo.sample(9, 0).chosen)
    assert demo.sample(4, 1).chosen != demo.sample(4, 0).chosen


def test_agreement_is_the_share_of_samples_that_give_the_first_answer(study, script, tmp_path):
    replies = iter(["A cat.", "cat", "Dog", "The cat", "I don't know."])
    script.reply = lambda _: next(replies)
    study.run(design(prompts="agreement", samples=4, severities=0), [pets(tmp_path, 1)])
    [group] = study.report().calibration
    assert (group.confidence_source, group.confidence.value) == ("agreement", 0.5)
    first, *seeds = (request.seed if request.sampled else None for request in script.requests)
    assert first is None and len(set(seeds)) == 4


def test_a_users_template_is_sent_as_written_and_captions_are_asked_once(study, script, tmp_path):
    own = design(
        prompts="mine,paper", templates={"mine": {"answer": "{x} {question}!"}}, severities=0
    )
    study.run(own, [pets(tmp_path, 1), pets(tmp_path, 1, "Describe.", "caption", first=1)])
    sent = [request.turns[0] for request in script.requests]
    assert len(sent) == 3 and {"{x} What is it?!", "Describe."} < set(sent)


def test_exact_matching_is_a_final_rule_that_stays_until_it_is_withdrawn(study, script, tmp_path):
    script.reply = lambda _: "A lynx (80%)"

    def verdicts(final_rule):
        study.run(design(), [replace(pets(tmp_path), final_rule=final_rule)])
        return {row["verdict"] for row in study.rows()}, study.report().calibration[
            0
        ].exact_matching

    assert verdicts("exact") == verdicts(None) == ({"incorrect"}, True)
    assert verdicts("queue") == ({None}, False)
    assert len(script.requests) == 4


def test_new_ids_cost_no_answers(study, script, tmp_path):
    dataset = pets(tmp_path)
    study.run(design(), [dataset])
    numbered = replace(
        dataset, items=[replace(item, name=item.image.name) for item in dataset.items]
    )
    assert study.run(design(), [numbered]).answered == 0
