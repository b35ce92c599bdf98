"""Makes each picture once, and hands it to every provider that has questions about it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from askance.engine.errors import ImageError
from askance.engine.images.gallery import Gallery
from askance.engine.images.picture import Picture
from askance.engine.models.interface import Model
from askance.engine.monitor import Monitor
from askance.engine.running.asker import Asker
from askance.engine.running.costs import Budget
from askance.engine.running.gateway import Gateway, limits_for
from askance.engine.running.lane import Lane
from askance.engine.running.plan import Plan
from askance.engine.running.progress import Progress
from askance.engine.running.trials import Arm, Subject, Trial
from askance.store.claims import Claims
from askance.store.file import Store
from askance.store.records import Condition

# How far a fast provider may run ahead of a slow one, as memory for pictures and their PNGs.
BACKLOG_BYTES = 200e6
_BYTES_PER_PIXEL = 7
_LOCAL_BACKLOGS = 8
_OTHER_RUN_POLL_SECONDS = 0.25

Work = Iterable[tuple[Subject, list[Trial]]]


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        store: Store,
        gallery: Gallery,
        claims: Claims,
        progress: Progress,
        monitor: Monitor,
    ) -> None:
        self._plan = plan
        self._store = store
        self._gallery = gallery
        self._claims = claims
        self._progress = progress
        self._monitor = monitor
        self._size = plan.design.image_size
        masks = [arm.mask for arm in plan.arms]
        self._mask_places = {arm: masks.index(arm.mask) for arm in plan.arms}
        budget = Budget(plan.design.max_cost)
        models = {arm.model.endpoint: arm.model for arm in plan.arms}
        self._lanes = {name: self._lane(model, budget) for name, model in models.items()}

    async def run(self) -> None:
        for arms in _rounds(self._plan.arms):
            await self._ask(self._pending(arms))
            await self._finish_taken()

    def _lane(self, model: Model, budget: Budget) -> Lane:
        limits, local = limits_for(model, self._plan.design), model.local
        backlog = max(1, int(BACKLOG_BYTES / (_BYTES_PER_PIXEL * self._size**2)))
        if local:
            # Its pictures wait in the model's hands, and not in the queue.
            in_hand = min(limits.concurrency or 1, _LOCAL_BACKLOGS * backlog)
            limits, backlog = limits.model_copy(update={"concurrency": in_hand}), 1
        gateway = Gateway(model.endpoint, limits, budget, self._monitor, self._progress.stops)
        asker = Asker(self._store, gateway, self._monitor)
        return Lane(gateway, asker, self._claims, self._progress, backlog)

    def _lane_of(self, arm: Arm) -> Lane:
        return self._lanes[arm.model.endpoint]

    def _is_open(self, arm: Arm) -> bool:
        return self._lane_of(arm).gateway.is_open(arm.model)

    def _pending(self, arms: Sequence[Arm]) -> Iterator[tuple[Subject, list[Trial]]]:
        for subject in self._plan.subjects:
            if not any(map(self._is_open, arms)):
                return
            yield subject, self._plan.pending_trials(subject, arms)

    async def _ask(self, work: Work) -> None:
        async with asyncio.TaskGroup() as tasks:
            for lane in self._lanes.values():
                tasks.create_task(lane.work())
            for subject, trials in work:
                try:
                    await self._hand_out(subject, trials)
                except ImageError as error:
                    if str(error) not in self._progress.skipped:
                        self._progress.skipped.append(str(error))
                    self._progress.unusable += len(trials)
            for lane in self._lanes.values():
                await lane.queue.put(None)

    async def _hand_out(self, subject: Subject, trials: list[Trial]) -> None:
        by_condition = defaultdict[Condition, list[Trial]](list)
        # A mask's trials stay together, so that a local model encodes its image once.
        for trial in sorted(trials, key=lambda trial: self._mask_places[trial.arm]):
            by_condition[trial.condition].append(trial)
        for condition, sharing in by_condition.items():
            by_lane = defaultdict[Lane, list[Trial]](list)
            for trial in sharing:
                if self._is_open(trial.arm):
                    by_lane[self._lane_of(trial.arm)].append(trial)
            if by_lane:
                sent_away = not all(trial.arm.model.local for trial in sharing)
                picture = await asyncio.to_thread(self._picture, subject, condition, sent_away)
                for lane, share in by_lane.items():
                    await lane.queue.put((picture, share))

    def _picture(self, subject: Subject, condition: Condition, encode: bool) -> Picture:
        self._gallery.admit(subject.image, subject.source, self._size)
        picture = self._gallery.for_model(subject.source, self._size, condition)
        if encode:
            _ = picture.png_base64
        return picture

    async def _finish_taken(self) -> None:
        """Wait for the trials that another run held, and ask those that it leaves unanswered."""
        while taken := [trial for lane in self._lanes.values() for trial in lane.taken]:
            freed = defaultdict[str, list[Trial]](list)
            for lane in self._lanes.values():
                lane.taken.clear()
            for trial in taken:
                if not self._is_open(trial.arm):
                    continue
                claim = self._claims.claim(trial.key)
                if claim == "taken":
                    self._lane_of(trial.arm).taken.append(trial)
                elif claim == "granted":
                    self._claims.release(trial.key)
                    freed[trial.item.source].append(trial)
            if freed:
                subjects = self._plan.subjects
                await self._ask(
                    (each, freed[each.source]) for each in subjects if each.source in freed
                )
            else:
                await asyncio.sleep(_OTHER_RUN_POLL_SECONDS)


def _rounds(arms: Sequence[Arm]) -> list[list[Arm]]:
    """Hosted models run side by side. Local ones take turns, as only one is held in memory."""
    local = list(dict.fromkeys(arm.model for arm in arms if arm.model.local))
    first = [arm for arm in arms if arm.model not in local[1:]]
    return [first, *([arm for arm in arms if arm.model is model] for model in local[1:])]
