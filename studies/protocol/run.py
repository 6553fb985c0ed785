"""One participant's state in a study: all that a step needs to know, and what a step can ask to have stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, Self

from django.db import models

from studies.models.participant import FIRST_PAGE, State
from studies.protocol.compiled import Arms, Design
from studies.protocol.conditions.condition import Condition
from studies.protocol.formats.base import Columns


class Assignment(NamedTuple):
    """What is drawn for a participant. Their steps follow from this and the design. Before the draw, `seed` is 0."""

    arm: Condition | None
    seed: int
    hand: int | None = None


class NewTrial(NamedTuple):
    columns: Columns


class TrialUpdate(NamedTuple):
    position: int
    columns: Columns


class Answers(NamedTuple):
    """Some columns of a table that has one row for each participant."""

    model: type[models.Model]
    columns: Columns


class OwnAnswers(NamedTuple):
    """A row of `PageAnswers`."""

    page: str
    position: int
    arm: str
    values: dict[str, Any]


Write = NewTrial | TrialUpdate | Answers | OwnAnswers


@dataclass(slots=True)
class Run:
    """Apart from `design` and `trials`, the fields are columns of the participant's row."""

    design: Design
    last_seen_at: datetime
    id: int = 0
    token: str = ""
    is_preview: bool = False
    state: str = State.ACTIVE.value
    page: str = FIRST_PAGE
    page_step: int = 0
    step: int = 0
    check_attempts: int = 0
    arm_id: int | None = None
    seed: int = 0
    hand: int | None = None
    design_key: str = ""
    practice_answer: float | None = None
    practice_confidence: float | None = None
    trials_done: int = 0
    shown_accuracy: int | None = None
    attention_checks: int = 0
    attention_failed: int = 0
    # The stored trials that the current step reads, by position. See `Step.reads`.
    trials: dict[int, Columns] = field(default_factory=dict)

    @property
    def assignment(self) -> Assignment:
        return Assignment(self.design.arms.get(self.arm_id or 0), self.seed, self.hand)

    @property
    def arms(self) -> Arms:
        return self.design.arms_with(self.assignment.arm)

    @property
    def is_outdated(self) -> bool:
        """Whether the design has changed under a preview, or been taken apart under someone yet to consent."""
        if self.is_preview:
            return self.state == State.ACTIVE and self.design_key != self.design.key
        return self.page == FIRST_PAGE and self.state == State.ACTIVE and not self.design.can_run

    def attention(self, passed: Sequence[bool]) -> Columns:
        """The participant's counts after these attention checks."""
        failed = self.attention_failed + len(passed) - sum(passed)
        return {"attention_checks": self.attention_checks + len(passed), "attention_failed": failed} if passed else {}

    def after(self, changes: Columns, write: Write | None) -> Self:
        """The run once these are stored. It keeps only the latest trial, which saves the next step a query."""
        state = {name: value for name, value in changes.items() if name in _FIELDS}
        if isinstance(write, NewTrial):
            state["trials"] = {write.columns["position"]: write.columns}
        elif isinstance(write, TrialUpdate):
            state["trials"] = {write.position: self.trials[write.position] | write.columns}
        return replace(self, **state)


_FIELDS = frozenset(Run.__slots__)
