"""One open study file."""

from contextlib import AbstractContextManager
from pathlib import Path

from askance.store.answers import Answers
from askance.store.catalog import Catalog
from askance.store.claims import Claims
from askance.store.connection import Connection
from askance.store.grades import Grades
from askance.store.jobs import Jobs
from askance.store.merging import Merging
from askance.store.names import Names
from askance.store.queues import Queues
from askance.store.removal import Removal
from askance.store.runs import Runs
from askance.store.search import Search


class Store:
    """Safe to share between threads. Several processes may open the same file."""

    def __init__(self, path: Path, *, create: bool = True, read_only: bool = False) -> None:
        self.path = path
        self._connection = Connection(path, create=create, read_only=read_only)
        self.read_only = self._connection.read_only
        self.catalog = Catalog(self._connection)
        self.grades = Grades(self._connection)
        self.jobs = Jobs(self._connection)
        self.queues = Queues(self._connection)
        self.search = Search(self._connection)
        self.runs = Runs(self._connection)
        self.removal = Removal(self._connection, self.runs)
        self.names = Names(self._connection)
        self.answers = Answers(self._connection, self.catalog, self.grades, self.runs)

    def finish_opening(self) -> None:
        """Call it after any upgrade. From then on a read-only study refuses writes."""
        self._connection.finish_opening()

    def check_writable(self) -> None:
        self._connection.check_writable()

    def claims(self) -> Claims:
        return Claims(self._connection)

    def merging(self, other: "Store") -> AbstractContextManager[Merging]:
        return Merging.of(self._connection, other._connection.file)

    def transaction(self) -> AbstractContextManager[object]:
        """Makes the writes inside it land together or not at all."""
        return self._connection.write()

    def revision(self) -> object:
        return self._connection.revision()

    def close(self) -> None:
        self._connection.close()
