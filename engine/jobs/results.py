"""Turns an ended job's results into transcripts and answers."""

from dataclasses import asdict, dataclass, field, replace

from askance.engine.asking.conversation import concluded, next_turns, parallel_requests
from askance.engine.asking.prompts import Prompt
from askance.engine.errors import AskanceError
from askance.engine.grading.rules import case_of
from askance.engine.jobs.submitter import request_id
from askance.engine.models.batch_apis.base import Result
from askance.engine.models.failures import RequestError
from askance.engine.models.hosted.base import HostedModel
from askance.engine.models.interface import Reply
from askance.engine.models.prices import Rates
from askance.engine.text import storable
from askance.store.file import Store
from askance.store.jobs import Job, Submitted
from askance.store.records import NewAnswer, Reading


@dataclass
class Stored:
    answers: list[NewAnswer] = field(default_factory=list)
    freed: int = 0
    """Trials that the job did not reach."""
    unread: int = 0
    """Trials that may be paid for, and so stay in the job."""
    lost: int = 0
    """Requests that failed, and may have been billed."""
    lost_cost: float = 0


@dataclass
class _Outcome:
    """Of one trial's requests in one job."""

    replies: list[Reply] = field(default_factory=list)
    error: str | None = None
    unpriced: int = 0
    """Requests that may have been billed, for an amount that is not known."""
    counted: float = 0
    """What the others count against a spending limit."""


def store_results(
    store: Store, model: HostedModel, job: Job, results: dict[str, Result], complete: bool
) -> Stored:
    """The caller holds the transaction, so two runs that collect one job store it once."""
    stored, setups = Stored(), store.catalog.setups()
    for trial in store.jobs.trials(job.id):
        item, setup = store.catalog.item(trial.item_id), setups[trial.setup_id]
        assert item is not None  # The foreign key sees to it.
        prompt = Prompt(**setup.settings["prompt"])
        earlier = [Reply(**exchange) for exchange in trial.earlier]
        places = range(parallel_requests(prompt, item.task, earlier))
        own = [results.get(request_id(job.id, trial.trial, place)) for place in places]
        outcome = None if complete and None in own else _read(model, job, trial, own)
        if outcome is None:
            stored.unread += 1
            continue
        stored.freed += not outcome.replies and not outcome.error
        where = trial.trial, item, setup, trial.condition
        failed = NewAnswer(*where, "", Reading("failed"), error=outcome.error)
        replies = earlier + outcome.replies
        stored.answers += filter(None, [_keep(store, job, failed, prompt, replies)])
        worst = trial.worst * (len(own) - outcome.unpriced)
        store.jobs.tally(job.id, len(outcome.replies), worst - outcome.counted)
        lost = outcome.unpriced - sum(reply.cost is None for reply in outcome.replies)
        stored.lost += lost
        stored.lost_cost += lost * trial.worst
        store.jobs.settle(job.id, trial.trial)
    return stored


def _keep(
    store: Store, job: Job, failed: NewAnswer, prompt: Prompt, replies: list[Reply]
) -> NewAnswer | None:
    """The trial's new answer, if it has one. `failed` stands if it has an error and is not over."""
    answers = store.answers
    if (known := answers.of_trial(failed.trial)) and known.reading.outcome != "failed":
        return None  # From a merged file.
    if not next_turns(prompt, failed.item, replies):
        answer = concluded(replace(failed, error=None), prompt, replies)
        answers.add(answer, case_of(answer), job.run_id)
        return answer
    if len(replies) > len(answers.transcript(failed.trial)):
        answers.keep_transcript(failed.trial, [asdict(each) for each in replies])
    if failed.error:
        answers.add(failed, None, job.run_id)
    return failed if failed.error else None


def _read(
    model: HostedModel, job: Job, trial: Submitted, results: list[Result | None]
) -> _Outcome | None:
    """None if a result is in a form that cannot be read."""
    outcome, rates = _Outcome(), None
    if job.input_price is not None and job.output_price is not None:
        rates = Rates(job.input_price, job.output_price)
    for result in filter(None, results):
        try:
            if (said := result()) is None:
                continue
            reply = model.accepted(said, trial.sent)
        except AskanceError as error:
            outcome.error = storable(str(error))
            outcome.unpriced += isinstance(error, RequestError) and error.maybe_billed
        except Exception:  # The SDKs check little, so a bad body can raise anything.
            return None
        else:
            outcome.replies.append(reply := replace(reply, cost=reply.cost_at(rates)))
            outcome.unpriced += reply.cost is None
            if rates and reply.cost is not None:
                outcome.counted += rates.cost(*model.counted_tokens(reply))
    return outcome
