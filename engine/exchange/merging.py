"""Joins another study file into this one. Merging it again adds nothing."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from askance.engine.errors import AskanceError
from askance.engine.grading.rules import case_of
from askance.engine.images.picture import Picture, is_marked_srgb
from askance.engine.opening import open_store
from askance.store.file import Store
from askance.store.merging import Merging
from askance.store.records import Answer, Case, Verdict


@dataclass(frozen=True, slots=True)
class Merged:
    answers: int
    grades: int
    remarks: int
    unlike_replies: int
    """Trials that the two files answered differently. This study's answer stays."""
    unlike_items: int
    """Items with other references or labels there. This study's stay."""
    removed_there: int
    """Answers that only the other file has removed. Here they stay in the figures."""


@dataclass(frozen=True, slots=True)
class Disagreement:
    answer: Answer
    verdicts: list[tuple[str, Verdict]]
    """By grader. One name comes twice if it graded two copies differently."""


def merge_study(store: Store, path: Path) -> Merged:
    """All of it or nothing. The other file is only read."""
    if not path.is_file():
        raise AskanceError(f"{path} is not a study file. Name the .db files to merge.")
    if path.samefile(store.path):
        raise AskanceError(f"{path} is the study that is merged into. Name another with --db.")
    store.check_writable()
    with (
        closing(open_store(path, create=False, read_only=True)) as other,
        store.merging(other) as merging,
    ):
        _check_pixels(merging, path)
        store.answers.check_room(new := merging.new_answers(), path)
        unlike = merging.unlike_replies(), merging.unlike_items()
        merging.copy_answers()
        merging.copy_runs()
        store.runs.settle_items()
        for here, there in merging.copied_to_unlike_items():
            answer, original = store.answers.get(here), other.answers.get(there)
            case, usual = case_of(answer), case_of(original)
            if usual and original.case_key and original.case_key != usual.key:
                # An import gave it a case of its own, to keep its verdict.
                case = Case(original.case_key, soft_accuracy=usual.soft_accuracy)
            store.grades.file_under(here, case)
        for corrected in map(store.answers.get, merging.copy_corrections()):
            if corrected.item.task == "count":
                store.grades.file_under(corrected.id, case_of(corrected))
        merging.copy_jobs()
        logs = merging.copy_grades(), merging.copy_remarks()
        return Merged(new, *logs, *unlike, merging.removed_only_there())


def _check_pixels(merging: Merging, path: Path) -> None:
    cure = "The two must not be mixed, so nothing was merged. Use the same library versions."
    for pair in merging.unlike_images():
        if len({Picture.from_png(png).digest for png in pair}) > 1:
            if len(set(map(is_marked_srgb, pair))) > 1:
                raise AskanceError(
                    f"{path} and this study showed models one image in different colours: one of "
                    "them stored it before askance converted colour profiles. Nothing was merged. "
                    "Report the two apart, or run the older one's design into the newer study."
                )
            raise AskanceError(f"{path} decoded the same image to other pixels. {cure}")
    if unlike := merging.unlike_rendition():
        corruption, severity, libraries = unlike
        raise AskanceError(f"{path} drew {corruption} {severity} differently ({libraries}). {cure}")


def disagreements(store: Store) -> list[Disagreement]:
    """The cases on which people differ."""
    found: dict[int, list[tuple[str, Verdict]]] = {}
    for answer_id, name, verdict in store.grades.disputes():
        found.setdefault(answer_id, []).append((name, verdict))
    return [Disagreement(store.answers.get(key), verdicts) for key, verdicts in found.items()]
