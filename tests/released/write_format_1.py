"""Wrote `format-1/`. It runs only on commit 5d256d0, in an empty folder."""

import json
import os
import shutil
from pathlib import Path

from askance.cli.main import invoke
from askance.engine import Study
from tests.support.batch_vendors import BatchVendors
from tests.support.scripted import write_images
from tests.support.vendors import MODELS, Say, Vendors, error

QUESTIONS = """image,question,answer,task
0.png,What is it?,cat,open
1.png,What is it?,dog,open
0.png,Is it asleep?,no,yesno
1.png,How many are there?,5,count
"""
CAPTIONS = "image,objects\n0.png,cat|sofa\n1.png,dog\n"
SHARED = 'corruptions = "contrast"\nseverities = "0,3"\nimage_size = 64\n'
SETS = """
[[datasets]]
path = "set/questions.csv"
[[datasets]]
path = "set/captions.csv"
synonyms = "set/synonyms.txt"
"""
LOCAL = """models = "hf/HuggingFaceTB/SmolVLM-256M-Instruct"
device = "cpu"
precision = "float32"
max_tokens = 6
severities = "0"
image_size = 64
"""
DESIGNS = {
    "hosted": f"""{SHARED}models = ["{MODELS["openai"]}", "{MODELS["anthropic"]}",
    {{ name = "{MODELS["google"]}", temperature = 0.5 }},
    {{ name = "{MODELS["compatible"]}", base_url = "URL/v1", logprobs = true }}]{SETS}""",
    "prompts": f"""{SHARED}models = "{MODELS["openai"]}"
prompts = ["follow-up", "agreement", "chain-of-thought", "top-k", "plain", "terse"]
samples = 2
[templates.terse]
answer = "{{question}} Reply as: answer (confidence from 0 to 100%)"
[[datasets]]
path = "set/questions.csv"
ids = ["0.png: Is it asleep?"]
""",
    "exact": f"""{SHARED}models = "{MODELS["anthropic"]}"
[[datasets]]
path = "set/strict.csv"
final_rule = "exact"
""",
    "masks": f"""{LOCAL}masks = ["none", "probe", "pgd", "dropout", "flat", "random"]
[masking]
steps = 2
[[datasets]]
path = "set/questions.csv"
ids = ["0.png: Is it asleep?"]
""",
    "decoders": f"""{LOCAL}decoders = ["greedy", "sample", "beam", "opera", "vcd", "pai", "devils"]
[[datasets]]
path = "set/captions.csv"
synonyms = "set/synonyms.txt"
ids = ["0.png"]
""",
    "batch": f"""{SHARED}models = [{{ name = "{MODELS["anthropic"]}", max_tokens = 99 }}]
batch_api = true
datasets = "set/questions.csv"
""",
}


def reply(call):
    asked = call.raw.decode()
    if "describe this image" in asked:
        return Say("A cat and a dog sit on a sofa.")
    if "How many" in asked:
        return Say("5 [4, 7]")
    if "asleep" in asked:
        return Say("No (90%)", tokens=(("No", -0.1), (" (90%)", -0.5)))
    return {
        "openai": Say("A cat (80%)"),
        "anthropic": Say("A kitten (60%)"),
        "google": Say("A lynx (40%)"),
        "compatible": Say("I cannot tell."),
    }[call.vendor]


def write_data():
    write_images(Path("set"), 2)
    Path("set/questions.csv").write_text(QUESTIONS)
    Path("set/strict.csv").write_text("image,question,answer\n0.png,Which animal?,cat\n")
    Path("set/captions.csv").write_text(CAPTIONS)
    Path("set/synonyms.txt").write_text("cat, kitten\ndog, puppy\nsofa, couch\n")


def grade():
    with Study("askance.db", grader="first") as study:
        kitten, _, other, _ = map(study.answer, study.search("kitten dataset:questions"))
        study.desk.grade(kitten, "incorrect")
        study.desk.undo()
        study.desk.grade(kitten, "correct")
        study.desk.add_note(kitten, "A young cat.")
        study.desk.correct_confidence(other, "65%")
        caption = study.answer(study.search("sofa image:0.png")[0])
        study.desk.overrule(caption, study.marker.one(caption).standard.mentions[1], "present")
    with Study("askance.db", grader="second") as study:
        study.desk.grade(kitten, "incorrect")


def main():
    write_data()
    with Vendors() as server:
        os.environ.update(server.environment)
        server.respond, jobs = reply, BatchVendors(server)
        for name, design in DESIGNS.items():
            Path(f"{name}.toml").write_text(design.replace("URL", server.url))
            assert invoke(["run", f"{name}.toml", "--yes"]) == (3 if name == "batch" else 0)
        grade()
        server.respond = lambda call: Say("Hard to say." if b"lynx" in call.raw else "incorrect")
        assert invoke(["judge", "--model", MODELS["openai"], "--include-graded", "--yes"]) == 0
        server.respond = lambda call: error("openai", 400)
        invoke(["run", "exact.toml", "--model", MODELS["openai"], "--severity", "0", "--yes"])
        [job] = jobs.open
        requests = [line["custom_id"] for line in job.lines]
        Path("job.json").write_text(json.dumps({"name": job.name, "requests": requests}))
    with Study("askance.db") as study:
        report = study.report(graded_only=True).to_json()
        Path("report.json").write_text(json.dumps(report, separators=(",", ":")))
    shutil.move("askance.db", "study.sqlite")


if __name__ == "__main__":
    main()
