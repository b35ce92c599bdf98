"""A batch run from plan to summary."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from askance.cli.output import tell
from askance.cli.progress import follow, watching
from askance.engine import AskanceError, Design, Study
from askance.engine.monitor import Monitor
from askance.engine.running.plan import Plan
from askance.engine.running.progress import Progress
from askance.engine.running.run import check_ready
from askance.engine.text import counted, one_line

SOME_LEFT = 3
INTERRUPTED = 130


def run_batch(design: Design, db: Path, *, dry_run: bool, confirmed: bool) -> int:
    if dry_run:
        # Counted against an empty stand-in, so that a dry run leaves no file behind.
        with (
            TemporaryDirectory() as scratch,
            Study(db if db.exists() else Path(scratch, "new")) as study,
        ):
            print("\n".join(map(one_line, _plan(study, design).describe())))
        return 0
    with Study(db) as study:
        plan = _plan(study, design)
        check_ready(plan)
        for line in plan.describe():
            tell(line)
        if plan.spends and not confirmed:
            _confirm()
        run = study.start(plan)
        finished = follow(run)
        _summarise(run.progress, study)
    return INTERRUPTED if not finished else SOME_LEFT if run.progress.remaining else 0


def _plan(study: Study, design: Design) -> Plan:
    monitor = Monitor()
    with watching(monitor):
        plan = study.plan(design, monitor=monitor)
    for problem in plan.skipped:
        tell(f"Skipped {problem}")
    for note in plan.notes:
        tell(note)
    return plan


def _confirm() -> None:
    print("Send these requests? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise AskanceError("Nothing was sent. Answer y, or pass --yes.")


def _summarise(progress: Progress, study: Study) -> None:
    for problem in progress.skipped:
        tell(f"Skipped {problem}")
    spent = f" ({progress.spending()})" if progress.cost or progress.unpriced else ""
    seconds = time.monotonic() - progress.started
    print(f"{counted(progress.answered, 'new answer')} in {seconds:.0f} s{spent}.")
    if progress.failed:
        tell(f"{counted(progress.failed, 'trial')} failed. The last error: {progress.last_error}")
    if progress.remaining:
        tell(f"{counted(progress.remaining, 'trial')} left. Repeat the command to resume.")
    if waiting := study.ungraded_cases():
        tell(f"{counted(waiting, 'distinct answer')} to grade in the app.")
