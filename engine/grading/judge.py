"""Lets a model grade the queue."""

import asyncio
import json
import re
from dataclasses import asdict, dataclass, replace

from askance.engine.design.design import Design
from askance.engine.errors import AskanceError, ImageError, StoppedError
from askance.engine.grading.rules import expected_of
from askance.engine.images.gallery import Gallery
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Model, Request
from askance.engine.models.registry import make_model
from askance.engine.packaged import packaged_toml
from askance.engine.planning.costs import Cost, request_cost
from askance.engine.planning.plan import Workload
from askance.engine.replies.reader import substance, tidy
from askance.engine.running.background import BackgroundRun
from askance.engine.running.budget import Budget
from askance.engine.running.gateway import Gateway, limits_for
from askance.engine.text import storable
from askance.store.claims import Claims
from askance.store.file import Store
from askance.store.records import Answer, Grader, Verdict, fingerprint

_VERDICTS: dict[str, Verdict] = {
    "correct": "correct",
    "incorrect": "incorrect",
    "declined": "declined",
}
_VERDICT = re.compile(
    r"(?:(?:verdict|grade) ?: ?|the answer is )?(correct|incorrect|declined)[.!]?"
)


@dataclass(frozen=True, slots=True)
class JudgePlan:
    design: Design
    workload: Workload
    answer_ids: list[int]
    unreadable: int
    """Cases on which this judge has already given a reply that could not be read."""


def read_verdict(text: str) -> Verdict | None:
    """A verdict that stands alone on the first or the last line. Prose is not interpreted."""
    lines = tidy(text).lower().splitlines() or [""]
    found = {match[1] for line in (lines[0], lines[-1]) if (match := _VERDICT.fullmatch(line))}
    return _VERDICTS[found.pop()] if len(found) == 1 else None


def plan_judging(store: Store, design: Design, *, include_graded: bool) -> JudgePlan:
    """`include_graded` adds the cases that people have graded, to measure agreement with them."""
    if len(design.models) != 1:
        raise AskanceError("Name one model as the judge.")
    model = make_model(design.models[0], design)
    ids = store.queues.ungraded()
    if include_graded:
        ids += store.queues.graded_by_others("person", Grader("judge", model.name))
    fresh, cost = [], Cost()
    for answer in map(store.answers.get, ids):
        if not store.answers.transcript(_ruling_key(model, answer)):
            fresh.append(answer.id)
            cost += request_cost(model, answer.setup.image_size, _brief(answer), _limit(model))
    workload = Workload(model, len(ids), len(fresh), len(fresh), cost if model.rates else None)
    workload.max_cost = design.max_cost
    workload.check_priced(design.max_cost)
    return JudgePlan(design, workload, fresh, len(ids) - len(fresh))


class JudgeRun(BackgroundRun):
    def __init__(self, plan: JudgePlan, store: Store, gallery: Gallery) -> None:
        self.graded = 0
        self._plan = plan
        self._model = plan.workload.model
        self._store = store
        self._gallery = gallery
        super().__init__(len(plan.answer_ids), [self._model] if plan.answer_ids else [])

    async def _work(self) -> None:
        design, model, waiting = self._plan.design, self._model, iter(self._plan.answer_ids)
        budget = Budget(design.max_cost, [self._plan.workload], self.progress)
        gateway = Gateway(
            model.endpoint, limits_for(model, design), budget, self.monitor, self.progress.stops
        )

        async def work_through(claims: Claims) -> None:
            while gateway.is_open(model) and (answer_id := next(waiting, None)):
                answer = self._store.answers.get(answer_id)
                key = _ruling_key(model, answer)
                if claims.claim(key) != "granted" or self._store.answers.transcript(key):
                    self.progress.elsewhere += 1
                else:
                    await self._rule_on(answer, key, gateway)
                claims.release(key)

        with self._store.claims() as claims:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(gateway.concurrency):
                    tasks.create_task(work_through(claims))

    async def _rule_on(self, answer: Answer, key: str, gateway: Gateway) -> None:
        model, progress = self._model, self.progress
        try:
            picture = await asyncio.to_thread(
                self._gallery.clean, answer.item.source, answer.setup.image_size
            )
        except ImageError:
            if not answer.item.references:
                progress.unusable += 1
                return
            picture = None
        try:
            reply = await gateway.send(
                model, Request(picture, (_brief(answer),), _limit(model), self.monitor)
            )
        except RequestError as error:
            progress.failed, progress.last_error = progress.failed + 1, str(error)
            gateway.note_failure(model, error)
            return
        except StoppedError:
            return
        verdict = read_verdict(reply.text) if reply.finish == "stop" else None
        with self._store.transaction():
            kept = replace(reply, text=storable(reply.text), tokens=None)
            self._store.answers.keep_transcript(key, [asdict(kept)])
            if verdict and answer.case_key:
                self._store.grades.add(
                    answer.id, answer.case_key, verdict, Grader("judge", model.name)
                )
        self.graded += verdict is not None
        progress.answered += 1


def _brief(answer: Answer) -> str:
    references = list(dict.fromkeys(answer.item.references))
    texts = {
        "question": answer.item.question,
        "references": references,
        "answer": substance(answer.text, expected_of(answer)),
    }
    template: str = packaged_toml("judge.toml")["prompt"]
    # Quoted as JSON, so that an answer cannot pass for a further line of the instructions.
    return template.format(
        **{name: json.dumps(text, ensure_ascii=False) for name, text in texts.items()}
    )


def _limit(model: Model) -> int:
    return model.token_limit(model.answer_tokens)


def _ruling_key(model: Model, answer: Answer) -> str:
    return fingerprint("judge", answer.case_key, model.name, model.settings(), _limit(model))
