"""The base of every error that askance explains to its user."""


class AskanceError(Exception):
    """A mistake or an obstacle, in one line that names the cause and the cure."""


class StoreError(AskanceError):
    """The study file cannot be opened, read or written."""
