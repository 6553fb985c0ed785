"""What each kind of job must supply. The runner owns the job's transitions, and a handler only does the work."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from django.db import InterfaceError, OperationalError

from workers.services.claim import Claim

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class RetryRule:
    """A job runs again if its worker dies or it raises one of `errors`, until it has had `attempts` in all."""

    attempts: int
    errors: tuple[type[Exception], ...] = (OperationalError, InterfaceError)


class Handler(ABC, Generic[Outcome]):
    retry: ClassVar[RetryRule]

    def __init__(self, claim: Claim) -> None:
        self.claim, self.job = claim, claim.job

    @abstractmethod
    def work(self) -> Outcome:
        """Do the slow part, outside any transaction. Reporting progress to the claim also lets the job be cancelled."""

    @abstractmethod
    def store(self, outcome: Outcome) -> None:
        """Save the outcome. The runner calls this in the transaction that marks the job done."""
