"""Batch jobs at the vendors, and the trials that wait in them."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from typing import Any

from askance.store.connection import Connection
from askance.store.records import Condition


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    model: str
    requests: int
    input_price: float | None
    output_price: float | None
    """US dollars for a million tokens, when it was submitted."""
    cost: float
    """What it counts against a spending limit: its worst case, until it has been collected."""
    signature: str
    """A few bits of a hash, to tell whether a later run has the same key."""
    created: float
    """Unix time."""
    upload: str | None = None
    """The vendor's file of its requests, until that is deleted."""
    remote: str | None = None
    """The vendor's name for it. None while it is not known to have arrived."""
    ending: str | None = None
    """How it ended. None until it has been collected."""
    replies: int = 0
    run_id: int | None = None


@dataclass(frozen=True, slots=True)
class Submitted:
    trial: str
    item_id: str
    setup_id: str
    condition: Condition
    earlier: list[dict[str, Any]]
    """The exchanges that it follows from. After a merge the trial's transcript may hold others."""
    sent: dict[str, Any]
    worst: float
    """The most that each of its requests could cost."""


class Jobs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def all(self) -> list[Job]:
        return [Job(**row) for row in self._connection.rows("SELECT * FROM jobs ORDER BY created")]

    def add(self, job: Job, trials: Iterable[Submitted]) -> None:
        """Before the vendor hears of it, so that no crash can leave a job that nobody knows."""
        with self._connection.write() as db:
            db.execute(
                f"INSERT INTO jobs VALUES ({', '.join('?' * len(fields(job)))})", astuple(job)
            )
            for each in trials:
                db.execute(
                    "INSERT INTO submitted VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        *(each.trial, job.id, each.item_id, each.setup_id),
                        *(
                            *astuple(each.condition),
                            json.dumps(each.earlier),
                            json.dumps(each.sent),
                            each.worst,
                        ),
                    ),
                )

    def confirm(self, job_id: str, remote: str) -> None:
        self._change("UPDATE jobs SET remote = ? WHERE id = ?", remote, job_id)

    def end(self, job_id: str, ending: str) -> None:
        """Trials that still wait in it are free to be asked again."""
        with self._connection.write():
            self._change("DELETE FROM submitted WHERE job = ?", job_id)
            self._change(
                "UPDATE jobs SET ending = coalesce(ending, ?) WHERE id = ?", ending, job_id
            )

    def withdraw(self, job_id: str) -> None:
        """For a job that the vendor has refused."""
        with self._connection.write():
            self.end(job_id, "refused")
            self._change("DELETE FROM jobs WHERE id = ?", job_id)

    def forget_upload(self, job_id: str) -> None:
        self._change("UPDATE jobs SET upload = NULL WHERE id = ?", job_id)

    def trials(self, job_id: str) -> list[Submitted]:
        rows = self._connection.rows(
            "SELECT * FROM submitted WHERE job = ? ORDER BY rowid", [job_id]
        )
        return [
            Submitted(
                trial, item, setup, Condition(*where), json.loads(earlier), json.loads(sent), worst
            )
            for trial, _, item, setup, *where, earlier, sent, worst in rows
        ]

    def settle(self, job_id: str, trial: str) -> None:
        self._change("DELETE FROM submitted WHERE job = ? AND trial = ?", job_id, trial)

    def tally(self, job_id: str, replies: int, saved: float) -> None:
        """`saved` is how far some of its trials have stayed below their worst case."""
        sql = "UPDATE jobs SET replies = replies + ?, cost = cost - ? WHERE id = ?"
        self._change(sql, replies, saved, job_id)

    def waiting(self, item_id: str) -> set[str]:
        """The item's trials that are in a job."""
        sql = "SELECT trial FROM submitted WHERE item_id = ?"
        return {trial for (trial,) in self._connection.rows(sql, [item_id])}

    def _change(self, sql: str, *values: object) -> None:
        with self._connection.write() as db:
            db.execute(sql, values)
