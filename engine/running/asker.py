"""Carries out one trial, and commits its answer."""

import time
from dataclasses import asdict, replace

from askance.engine.asking.conversation import concluded, next_turns
from askance.engine.grading.rules import case_of
from askance.engine.images.picture import Picture
from askance.engine.masking.maps import TokenMask
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Reply, Request
from askance.engine.monitor import Monitor
from askance.engine.planning.trials import Trial
from askance.engine.running.gateway import Gateway
from askance.engine.running.map_store import MapStore, map_key
from askance.engine.running.progress import Progress
from askance.engine.text import storable
from askance.store.file import Store
from askance.store.records import NewAnswer, Reading, fingerprint


class Asker:
    def __init__(
        self,
        store: Store,
        run_id: int | None,
        gateway: Gateway,
        progress: Progress,
        monitor: Monitor,
    ) -> None:
        self.run_id = run_id
        self._store = store
        self._gateway = gateway
        self._progress = progress
        self._monitor = monitor
        self._maps = MapStore(store.catalog, monitor)

    async def take(self, trial: Trial, picture: Picture) -> None:
        """A failure is an answer too. Raises `StoppedError` if the trial was not carried out."""
        started = time.perf_counter()
        answer = NewAnswer(
            trial.key, trial.item, trial.arm.setup, trial.condition, "", Reading("failed")
        )
        try:
            mask = None
            if settings := trial.arm.mask:
                found = await self._maps.get(trial.arm.model, picture, settings.map)
                mask = found.mask(settings)
                answer = replace(
                    answer,
                    map_key=map_key(trial.arm.model, picture, settings.map),
                    masked_fraction=float(mask.uncertain.mean()),
                    uncertainty=found.level,
                    mask_seconds=found.seconds,
                )
            answer = concluded(answer, trial.arm.prompt, await self._converse(trial, picture, mask))
        except RequestError as error:
            answer = replace(answer, error=storable(str(error)))
            # One that had failed before may always fail, and must not bar the way to the rest.
            if self._store.answers.of_trial(trial.key) is None:
                self._gateway.note_failure(trial.arm.model, error)
        # No await from the last reply to the commit, so nothing can cancel a paid answer.
        if answer.seconds is None:
            answer = replace(answer, seconds=time.perf_counter() - started)
        self._store.answers.add(answer, case_of(answer), self.run_id)
        self._progress.count(answer)

    async def finish(self) -> None:
        """Nothing is held back."""

    async def _converse(
        self, trial: Trial, picture: Picture, mask: TokenMask | None
    ) -> list[Reply]:
        arm = trial.arm
        replies = [Reply(**exchange) for exchange in self._store.answers.transcript(trial.key)]
        turns = next_turns(arm.prompt, trial.item, replies)
        while turns:
            request = Request(
                *(picture, turns, arm.max_tokens, self._monitor, mask, arm.decoder),
                seed=int(fingerprint(trial.key, len(replies)), 16),
                sampled=bool(replies and arm.prompt.samples),
                scored=not replies and trial.item.task != "caption",
            )
            reply = await self._gateway.send(arm.model, request)
            replies.append(replace(reply, text=storable(reply.text)))
            turns = next_turns(arm.prompt, trial.item, replies)
            if turns and not arm.model.local:
                # Paid for already, so a later failure must not ask for it again.
                self._store.answers.keep_transcript(trial.key, [asdict(each) for each in replies])
        return replies
