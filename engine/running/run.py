"""A plan being carried out."""

from askance.engine.grading.references import put_item
from askance.engine.images.gallery import Gallery
from askance.engine.running.background import BackgroundRun
from askance.engine.running.dispatch import Dispatcher
from askance.engine.running.plan import Plan
from askance.store.file import Store


class Run(BackgroundRun):
    def __init__(self, plan: Plan, store: Store, gallery: Gallery) -> None:
        self.plan = plan
        self._store = store
        self._gallery = gallery
        super().__init__(plan.pending, plan.busy_models)

    async def _work(self) -> None:
        plan, store = self.plan, self._store
        self._register()
        if not plan.pending:
            return
        for condition in plan.conditions:
            self._gallery.check_unchanged(condition)
        with store.claims() as claims:
            await Dispatcher(plan, store, self._gallery, claims, self.progress, self.monitor).run()
        self._recount()

    def _register(self) -> None:
        """Store the items and setups, and grade again where a reference has been corrected."""
        catalog = self._store.catalog
        items = [item for subject in self.plan.subjects for item in subject.items]
        tasks = {item.task for item in items}
        with self._store.transaction():
            for vocabulary in self.plan.vocabularies:
                catalog.add_vocabulary(vocabulary)
            for item in items:
                put_item(self._store, item)
            for arm in self.plan.arms:
                if any(map(arm.serves, tasks)):
                    catalog.add_setup(arm.setup)

    def _recount(self) -> None:
        """Trials that another run answered before this one reached them were never counted."""
        plan, progress = self.plan, self.progress
        if progress.remaining and not self.monitor.stopped:
            left = sum(len(plan.pending_trials(subject, plan.arms)) for subject in plan.subjects)
            progress.elsewhere = progress.total - progress.answered - left
