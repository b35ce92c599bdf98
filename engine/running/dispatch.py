"""Makes each picture once, and hands it to every provider that has questions about it."""

import asyncio
import os
import threading
from collections import defaultdict, deque
from collections.abc import Awaitable, Iterable, Iterator, Sequence

from askance.engine.errors import ImageError
from askance.engine.images.gallery import Gallery
from askance.engine.images.picture import Picture
from askance.engine.models.interface import Model
from askance.engine.monitor import Monitor
from askance.engine.planning.plan import Plan
from askance.engine.planning.trials import Arm, Subject, Trial
from askance.engine.running.asker import Asker
from askance.engine.running.budget import Budget
from askance.engine.running.gateway import Gateway, limits_for
from askance.engine.running.lane import Lane, Taker
from askance.engine.running.progress import Progress
from askance.store.claims import Claims
from askance.store.file import Store
from askance.store.records import Condition

# How far a fast provider may run ahead of a slow one, as memory for pictures and their PNGs.
BACKLOG_BYTES = 200e6
_BYTES_PER_PIXEL = 7
_LOCAL_BACKLOGS = 8
_MOST_PAINTERS = 8
_OTHER_RUN_POLL_SECONDS = 0.25

Work = Iterable[tuple[Subject, list[Trial]]]


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        run_id: int | None,
        store: Store,
        gallery: Gallery,
        claims: Claims,
        budget: Budget,
        progress: Progress,
        monitor: Monitor,
    ) -> None:
        self._plan = plan
        self._run_id = run_id
        self._store = store
        self._gallery = gallery
        self._claims = claims
        self._progress = progress
        self._monitor = monitor
        self._budget = budget
        self._size = plan.design.image_size
        self._backlog = max(1, int(BACKLOG_BYTES / (_BYTES_PER_PIXEL * self._size**2)))
        masks = [arm.mask for arm in plan.arms]
        self._mask_places = {arm: masks.index(arm.mask) for arm in plan.arms}
        models = {_lane_key(arm.model): arm.model for arm in plan.arms}
        self._lanes = {key: self._lane(model) for key, model in models.items()}

    async def run(self) -> None:
        for arms in _rounds(self._plan.arms):
            await self._ask(self._pending(arms))
            await self._finish_taken()
            for model in {arm.model for arm in arms if arm.model.local}:
                await model.close()

    def _lane(self, model: Model) -> Lane:
        limits, backlog = limits_for(model, self._plan.design), self._backlog
        if model.local:
            # Its pictures wait in the model's hands, and not in the queue.
            in_hand = min(limits.concurrency or 1, _LOCAL_BACKLOGS * backlog * model.workers)
            limits, backlog = limits.model_copy(update={"concurrency": in_hand}), 1
        store, budget, claims = self._store, self._budget, self._claims
        progress, monitor = self._progress, self._monitor
        gateway = Gateway(model.endpoint, limits, budget, monitor, progress.stops)
        asker = Asker(store, self._run_id, gateway, progress, monitor)
        taker: Taker = asker
        if model.batched:
            from askance.engine.jobs.submitter import Submitter

            taker = Submitter(model, store, gateway, asker, budget, claims, progress, monitor)
        return Lane(gateway, taker, claims, progress, backlog)

    def _lane_of(self, arm: Arm) -> Lane:
        return self._lanes[_lane_key(arm.model)]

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
            # Several pictures are made at once, or one core could not feed many workers.
            ahead = deque[tuple[asyncio.Task[Picture | ImageError], list[Trial]]]()
            at_once = min(_MOST_PAINTERS, os.cpu_count() or 1, self._backlog)
            for subject, trials in work:
                admitting = threading.Lock()
                for sharing in self._by_condition(trials):
                    if len(ahead) == at_once:
                        await self._hand_out(*ahead.popleft())
                    if any(self._is_open(trial.arm) for trial in sharing):
                        making = asyncio.to_thread(self._picture, subject, admitting, sharing)
                        ahead.append((tasks.create_task(making), sharing))
            while ahead:
                await self._hand_out(*ahead.popleft())
            for lane in self._lanes.values():
                await lane.queue.put(None)

    def _by_condition(self, trials: list[Trial]) -> Iterable[list[Trial]]:
        by_condition = defaultdict[Condition, list[Trial]](list)
        # A mask's trials stay together, so that a local model encodes its image once.
        for trial in sorted(trials, key=lambda trial: self._mask_places[trial.arm]):
            by_condition[trial.condition].append(trial)
        return by_condition.values()

    def _picture(
        self, subject: Subject, admitting: threading.Lock, trials: list[Trial]
    ) -> Picture | ImageError:
        try:
            with admitting:
                self._gallery.admit(subject.image, subject.source, self._size)
                self._gallery.clean(subject.source, self._size)
            picture = self._gallery.for_model(subject.source, self._size, trials[0].condition)
        except ImageError as error:
            return error
        if not all(trial.arm.model.local for trial in trials):
            _ = picture.png_base64
        return picture

    async def _hand_out(self, making: Awaitable[Picture | ImageError], trials: list[Trial]) -> None:
        picture = await making
        if isinstance(picture, ImageError):
            if str(picture) not in self._progress.skipped:
                self._progress.skipped.append(str(picture))
            self._progress.unusable += len(trials)
            return
        by_lane = defaultdict[Lane, list[Trial]](list)
        for trial in trials:
            by_lane[self._lane_of(trial.arm)].append(trial)
        for lane, share in by_lane.items():
            await lane.queue.put((picture, share))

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


def _lane_key(model: Model) -> object:
    """A job is for one model, and a model on Ray has workers of its own."""
    return model if model.batched or model.choice.ray else model.endpoint


def _rounds(arms: Sequence[Arm]) -> list[list[Arm]]:
    """Hosted models run side by side. Local ones take turns, as only one is held in memory."""
    local = list(dict.fromkeys(arm.model for arm in arms if arm.model.local))
    first = [arm for arm in arms if arm.model not in local[1:]]
    return [first, *([arm for arm in arms if arm.model is model] for model in local[1:])]
