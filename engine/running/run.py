"""A plan being carried out."""

from dataclasses import replace

from askance.engine.images.gallery import Gallery
from askance.engine.models.interface import Model
from askance.engine.planning.plan import Plan
from askance.engine.running.background import BackgroundRun
from askance.engine.running.budget import Budget
from askance.engine.running.dispatch import Dispatcher
from askance.engine.running.recording import adopt_answers, register
from askance.store.file import Store


class Run(BackgroundRun):
    def __init__(self, plan: Plan, store: Store, gallery: Gallery) -> None:
        self.plan = plan
        self.number: int | None = None
        """In `askance runs`, once it has begun. Exploring has none."""
        self._store = store
        self._gallery = gallery
        self._replies = {job.id: job.replies for job in store.jobs.all()}
        self._earlier_jobs = set(self._replies)
        super().__init__(plan.pending + plan.submitted, plan.busy_models)

    def removed_answers(self) -> int:
        """How many of the run's answers a user has taken out of the figures."""
        totals = self._store.runs.totals(self.number) if self.number else {}
        return sum(each.removed for each in totals.values())

    async def _work(self) -> None:
        plan, store, progress = self.plan, self._store, self.progress
        progress.submitted = plan.submitted
        self.number = register(plan, store)
        for condition in plan.conditions if progress.total else ():
            self._gallery.check_unchanged(condition)
        budget, pending = Budget(plan.design.max_cost, plan.workloads, progress), plan.pending
        # Only these were announced, whatever another process frees in the meantime.
        models = [
            load.model
            for load in plan.workloads
            if load.pending or (load.submitted and plan.design.wait)
        ]
        announced = replace(plan, arms=[arm for arm in plan.arms if arm.model in models])
        try:
            while True:
                if pending:
                    with store.claims() as claims:
                        parts = self._gallery, claims, budget, progress, self.monitor
                        await Dispatcher(announced, self.number, store, *parts).run()
                    self._recount()
                if not (plan.design.wait and await self._collect(models, budget)):
                    return
                # Another round: further turns, and what expired or found no room in the queue.
                if pending := progress.remaining:
                    progress.failed = progress.unusable = 0
                    for model in (each for each in models if each.batched):
                        progress.stops.pop(model.name, None)
        finally:
            for model in models:
                await model.close()
            if progress.total:
                adopt_answers(plan, store, self.number)
            if self.number and not store.claims().any_run_is_alive():
                store.runs.drop_if_empty(self.number)

    async def _collect(self, models: list[Model], budget: Budget) -> bool:
        """Wait for the jobs. Returns whether they brought a reply: if not, neither would more.

        The study file has the say, since another process may have collected them.
        """
        from askance.engine.jobs.collector import Collector

        names = {model.name for model in models}
        try:
            await Collector(self._store, self.progress, self.monitor).collect(names, wait=True)
        finally:
            self._recount()
        jobs = [job for job in self._store.jobs.all() if job.model in names]
        budget.settle(job for job in jobs if job.id not in self._earlier_jobs)
        before, self._replies = self._replies, {job.id: job.replies for job in jobs}
        return any(job.replies > before.get(job.id, 0) for job in jobs)

    def _recount(self) -> None:
        """Other runs and batch jobs change what is left, and nothing counts that as it happens."""
        progress = self.progress
        if progress.submitted or (progress.answered < progress.total and not self.monitor.stopped):
            now = replace(self.plan)
            progress.submitted = now.submitted
            progress.elsewhere = progress.total - progress.answered - now.pending - now.submitted
