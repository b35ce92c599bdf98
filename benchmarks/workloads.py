"""Three kinds of work for a local model, on a folder of photos."""

from dataclasses import dataclass

from askance.engine import Dataset, Design, ImageSource, Item
from askance.engine.asking.prompts import load_prompt

OBJECTS = [
    *("person", "chair", "car", "dog", "cup", "bottle", "dining table", "bowl", "handbag"),
    *("truck", "bench", "book", "cell phone", "sink", "clock", "couch", "knife", "bicycle"),
]


@dataclass(frozen=True)
class Workload:
    name: str
    questions: list[str]
    task: str
    prompt: str
    max_tokens: int

    def dataset(self, photos):
        images = map(ImageSource.from_path, photos)
        items = [Item(image, q, self.task, ()) for image in images for q in self.questions]
        return Dataset(self.name, items)

    def turns(self, question):
        prompt = load_prompt(self.prompt, Design())
        turns = prompt.opening(question, self.task), prompt.follow_up(self.task)
        return [turn for turn in turns if turn]


WORKLOADS = [
    Workload("pope", [f"Is there a {x} in the image?" for x in OBJECTS], "yesno", "token", 16),
    Workload("follow-up", ["Is this photo taken indoors?"], "yesno", "follow-up", 16),
    Workload("captions", ["Please describe this image in detail."], "caption", "plain", 128),
]
