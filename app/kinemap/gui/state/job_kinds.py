"""The kinds of background job. Starting a job cancels the current one of the same kind."""

from collections.abc import Hashable
from dataclasses import dataclass


class JobKind:
    """A kind of job, which is equal only to itself. A feature declares its own kinds."""

    def __init__(self, name: str) -> None:
        self.name = name

    def of(self, subject: Hashable) -> "JobKind":
        """The kind of those jobs that work on one subject, such as one file."""
        return _KindOfSubject(self, subject)

    def __repr__(self) -> str:
        return f"JobKind({self.name!r})"


@dataclass(frozen=True)
class _KindOfSubject(JobKind):
    kind: JobKind
    subject: Hashable


# The jobs that change the case, of which several features need to know.
OPENING = JobKind("open an exam")
REANALYSING = JobKind("analyse a changed exam")
COLOURING = JobKind("change the colours")
TRAINING = JobKind("change the map")
