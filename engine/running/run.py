"""A plan being carried out, on a thread of its own."""

import asyncio
import threading
from contextlib import suppress

from askance.engine.grading.rules import case_of
from askance.engine.images.gallery import Gallery
from askance.engine.monitor import Monitor
from askance.engine.running.dispatch import Dispatcher
from askance.engine.running.plan import Plan
from askance.engine.running.progress import Progress
from askance.store.file import Store


class Run:
    """Starts at once. It has its own event loop, so it also works inside an app or a notebook."""

    def __init__(self, plan: Plan, store: Store, gallery: Gallery) -> None:
        check_ready(plan)
        self.plan = plan
        self.progress = Progress(plan.pending)
        self.monitor = Monitor()
        self._store = store
        self._gallery = gallery
        self._error: BaseException | None = None
        self._finished = threading.Event()
        threading.Thread(target=self._main, name="askance-run", daemon=True).start()

    @property
    def finished(self) -> bool:
        return self._finished.is_set()

    def stop(self) -> None:
        """Send nothing more. Hosted requests in flight are paid for, so they are still kept."""
        self.monitor.stop()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the run is over. Raises what ended it, if that was an error."""
        if not self._finished.wait(seconds):
            return False
        if self._error:
            raise self._error
        return True

    def _main(self) -> None:
        try:
            self._register()
            if self.plan.pending:
                asyncio.run(self._dispatch())
                self._recount()
        except Exception as error:
            self._error = error
            while isinstance(self._error, BaseExceptionGroup):
                self._error = self._error.exceptions[0]
        finally:
            self._finished.set()

    def _register(self) -> None:
        """Store the items and setups, and grade again where a reference has been corrected."""
        catalog, answers = self._store.catalog, self._store.answers
        items = [item for subject in self.plan.subjects for item in subject.items]
        tasks = {item.task for item in items}
        with self._store.transaction():
            changed = [item for item in items if catalog.item(item.id) != item]
            catalog.put_items(changed)
            for item in changed:
                for answer in answers.of_item(item.id):
                    self._store.grades.file_under(answer.id, case_of(item, answer.reading))
            for arm in self.plan.arms:
                if any(map(arm.serves, tasks)):
                    catalog.add_setup(arm.setup)

    async def _dispatch(self) -> None:
        for condition in self.plan.conditions:
            self._gallery.check_unchanged(condition)
        try:
            with self._store.claims() as claims:
                await Dispatcher(
                    self.plan, self._store, self._gallery, claims, self.progress, self.monitor
                ).run()
        except BaseException:
            # A local model's thread would otherwise go on to the end of its reply.
            self.monitor.stop()
            raise
        finally:
            for load in self.plan.workloads:
                with suppress(Exception):
                    await load.model.close()

    def _recount(self) -> None:
        """Trials that another run answered before this one reached them were never counted."""
        plan, progress = self.plan, self.progress
        if progress.remaining and not self.monitor.stopped:
            left = sum(len(plan.pending_trials(subject, plan.arms)) for subject in plan.subjects)
            progress.elsewhere = progress.total - progress.answered - left


def check_ready(plan: Plan) -> None:
    """Raise if a model that has work to do lacks its key."""
    for load in plan.workloads:
        if load.pending:
            load.model.check_ready()
