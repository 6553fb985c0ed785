"""One participant's state in a study: all that a step needs to know."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from studies.models.participant import FIRST_PAGE, State
from studies.protocol.compiled import Condition, Design


class Assignment(NamedTuple):
    """What is drawn for a participant. Their steps follow from this and the design. Before the draw, `seed` is 0."""

    arm: Condition | None
    seed: int
    hand: int | None = None


class StoredTrial(NamedTuple):
    """The columns of a trial that later steps read back."""

    item: str
    option_1_on_left: bool
    response_1: int
    advice_shown: int


@dataclass(slots=True)
class Run:
    design: Design
    last_trial: StoredTrial | None
    # The rest are columns of the participant's row.
    last_seen_at: datetime
    id: int
    token: str
    is_preview: bool
    state: str
    page: str
    page_step: int
    step: int
    check_attempts: int
    arm_id: int | None
    seed: int
    hand: int | None
    design_key: str
    practice_answer: int | None
    trials_done: int
    shown_accuracy: int | None

    @property
    def arm(self) -> Condition:
        assert self.arm_id is not None
        return self.design.arms[self.arm_id]

    @property
    def assignment(self) -> Assignment:
        return Assignment(self.design.arms.get(self.arm_id or 0), self.seed, self.hand)

    @property
    def is_outdated(self) -> bool:
        """Whether the design has changed under a preview, or been taken apart under someone yet to consent."""
        if self.is_preview:
            return self.state == State.ACTIVE and self.design_key != self.design.key
        return self.page == FIRST_PAGE and self.state == State.ACTIVE and not self.design.can_run
