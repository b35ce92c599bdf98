"""askance merge"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from askance.cli import options

_MOST_SHOWN = 20


def merge(
    files: Annotated[list[Path], Argument(help="Study files from other machines or graders.")],
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Join study files into --db, with every grade. Merging again adds nothing."""
    from askance.cli.output import tell
    from askance.cli.publishing import print_sheets
    from askance.engine import Study
    from askance.engine.display.sheet import Cells, make_sheet
    from askance.engine.text import counted, one_line

    with Study(db) as study:
        for path in files:
            merged = study.merge(path)
            counts = {
                "new answer": merged.answers,
                "grade": merged.grades,
                "remark": merged.remarks,
            }
            print(one_line(f"{path}: {', '.join(counted(n, noun) for noun, n in counts.items())}."))
            if merged.unlike_replies:
                trials = counted(merged.unlike_replies, "trial")
                tell(f"{trials} had another reply in {path}, which stays only there.")
            if merged.unlike_items:
                items = counted(merged.unlike_items, "item")
                tell(f"{items} had other references or labels in {path}. Those of {db} hold.")
            if merged.removed_there:
                answers = counted(merged.removed_there, "answer")
                tell(f"{path} has removed {answers} that {db} has not. Here they still count.")
        disputed = study.disagreements()
    cells: Cells = {
        "image": lambda each: each.answer.item.image,
        "question": lambda each: each.answer.item.question[:40],
        "answer": lambda each: each.answer.reading.answer[:30],
        "grades": lambda each: ", ".join(f"{name}: {said}" for name, said in each.verdicts),
        "stands": lambda each: str(each.answer.verdict),
    }
    if shown := disputed[:_MOST_SHOWN]:
        title = f"People disagree on {counted(len(disputed), 'case')}"
        notes = [
            "The latest grade stands. To settle them, search the app's answers for is:disputed."
        ]
        sheet = make_sheet(title, shown, [{}] * len(shown), cells, {}, notes)
        print_sheets([replace(sheet, labels=len(cells))])
