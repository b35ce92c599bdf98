"""What a reader must know about the rows of a table of groups."""

from collections.abc import Iterator, Sequence

from askance.engine.report.grades import MIN_CHECKED_IMAGES
from askance.engine.report.groups import Group
from askance.engine.text import counted


def judge_notes(groups: Sequence[Group]) -> Iterator[str]:
    judged = [group for group in groups if group.judged]
    if any(group.judge_corrected for group in judged):
        yield "Some grades are a judge model's. The spot check corrects the rows with intervals."
    if not all(group.judge_corrected for group in judged):
        yield "Some grades are a judge model's. Where they are not corrected, there is no interval."
        yield f"A row needs {MIN_CHECKED_IMAGES} images checked, in a draw from all its answers:"
        yield "`askance grade --spot-check N`."


def sharing_notes(groups: Sequence[Group]) -> Iterator[str]:
    if not all(group.sharing.shared for group in groups):
        yield "Some severities differ in items, corruptions or variants, so they make no curve."
    points = [group for group in groups if "severity" in group.key and group.sharing.shared]
    counts = sorted({group.sharing.items for group in points} - {0})
    if counts and len({group.key["severity"] for group in points}) > 1:
        fewest = f"{counts[0]:,} to " if len(counts) > 1 else ""
        items = fewest + counted(counts[-1], "item")
        yield f"Each curve rests on the {items} that its severities share."
    if any(group.sharing.left_out for group in groups):
        yield "Left out: answers whose item, corruption or seed the rest of the curve lacks."
