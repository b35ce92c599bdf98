"""A run from plan to summary."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from askance.cli.output import confirm, tell, tell_skipped, tell_some
from askance.cli.progress import follow, watching
from askance.engine import Design, Study
from askance.engine.jobs.collection import Collection
from askance.engine.monitor import Monitor
from askance.engine.planning.plan import Plan
from askance.engine.running.background import BackgroundRun
from askance.engine.running.progress import Progress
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
            print("\n".join(map(one_line, _plan(study, design, in_full=True).describe())))
        return 0
    with Study(db) as study:
        collect_jobs(study)
        plan = _plan(study, design)
        plan.check_ready()
        for line in plan.describe():
            tell(line)
        if plan.spends and not confirmed:
            _confirm()
        run = study.start(plan)
        code = _finish(run, study, lambda: counted(run.progress.answered, "new answer"))
        if removed := run.removed_answers():
            tell(
                f"This is run {run.number}, of which {counted(removed, 'removed answer')} stay out "
                f"of the figures. `askance restore run:{run.number}` brings them back."
            )
        return code


def run_judge(
    design: Design, db: Path, *, include_graded: bool, dry_run: bool, confirmed: bool
) -> int:
    with Study(db, create=False) as study:
        plan = study.plan_judging(design, include_graded=include_graded)
        model = plan.workload.model
        if plan.unreadable:
            tell(f"Not asked again: {counted(plan.unreadable, 'case')} with an unreadable ruling.")
        if dry_run:
            print(one_line(plan.workload.describe()))
            return 0
        if plan.answer_ids:
            model.check_ready()
            tell(plan.workload.describe())
            if not model.local and not confirmed:
                _confirm()
        run = study.start_judging(plan)

        def outcome() -> str:
            unread = run.progress.answered - run.graded
            return f"{counted(run.graded, 'grade')} and {unread:,} unreadable"

        return _finish(run, study, outcome)


def collect_jobs(study: Study, *, wait: bool = False, cancel: bool = False) -> Collection:
    collection = study.collect_jobs(wait=wait, cancel=cancel)
    if not follow(collection):
        raise KeyboardInterrupt
    if (answered := collection.progress.answered) or collection.progress.lost:
        tell(f"Collected {counted(answered, 'answer')} ({collection.progress.spending()}).")
    _tell_troubles(collection.progress)
    return collection


def _plan(study: Study, design: Design, *, in_full: bool = False) -> Plan:
    monitor = Monitor()
    with watching(monitor):
        plan = study.plan(design, monitor=monitor)
    tell_skipped(plan.skipped, in_full=in_full)
    for note in [*plan.notes, *plan.origins]:
        tell(note)
    return plan


def _confirm() -> None:
    confirm("Send these requests?", "Nothing was sent.")


def _finish(run: BackgroundRun, study: Study, outcome: Callable[[], str]) -> int:
    finished, progress = follow(run), run.progress
    spent = f" ({progress.spending()})" if progress.may_have_spent else ""
    print(f"{outcome()} in {time.monotonic() - progress.started:.0f} s{spent}.")
    _tell_troubles(progress)
    if progress.submitted:
        tell(f"{progress.submitted:,} wait in batch jobs. Repeat the command later, or add --wait.")
    if progress.remaining:
        tell(f"{progress.remaining:,} left. Repeat the command to resume.")
    if waiting := study.desk.waiting():
        tell(f"{counted(waiting, 'distinct answer')} to grade: `askance grade`.")
    if not finished:
        return INTERRUPTED
    return SOME_LEFT if progress.remaining or progress.submitted else 0


def _tell_troubles(progress: Progress) -> None:
    tell_skipped(progress.skipped)
    tell_some([*progress.problems.values(), *progress.notes], "`askance jobs` lists them.")
    if progress.failed:
        tell(f"{progress.failed:,} failed. The last error: {progress.last_error}")
