"""One person's way through a study: all that a step needs, read in one statement."""

from dataclasses import dataclass
from datetime import UTC, datetime

from studies.models.participant import State
from studies.protocol.compiled import Design, LiveArm
from studies.protocol.schedule import Slot, schedule
from studies.services.participation.design_cache import design_at
from studies.services.participation.sql import execute

# Not a join: planned while a new database is empty, that would go on to scan every trial.
OPEN_TRIAL = "FROM studies_trial WHERE participant_id = p.id AND task = '' AND position = p.trials_done + 1"
RUN = f"""
SELECT s.id, s.revision, s.created_at, p.last_seen_at,
       p.id, p.is_preview, p.state, p.page, p.step, p.check_attempts, p.arm_id, p.seed, p.design_key,
       p.practice_answer, p.answers_left, (SELECT response_1 {OPEN_TRIAL}), (SELECT advice_shown {OPEN_TRIAL})
FROM studies_participant p JOIN studies_study s ON s.id = p.study_id
WHERE p.token = %s AND NOT p.is_imported
"""


@dataclass(slots=True)
class Run:
    design: Design
    token: str
    last_seen_at: datetime
    pk: int
    is_preview: bool
    state: str
    page: str
    step: int
    check_attempts: int
    arm_id: int | None
    seed: int
    design_key: str
    practice_answer: int | None
    answers_left: int
    # Of the trial that awaits its second answer.
    response_1: int
    advice_shown: int

    @property
    def arm(self) -> LiveArm:
        assert self.arm_id is not None
        return self.design.arms[self.arm_id]

    @property
    def is_outdated(self) -> bool:
        """A preview of a design that has changed since."""
        return self.is_preview and self.state == State.ACTIVE and self.design_key != self.design.key

    @property
    def position(self) -> int:
        """Of the current trial, from 1."""
        return self.design.trials - (self.answers_left - 1) // self.design.answers_per_trial

    @property
    def slot(self) -> Slot:
        return schedule(self.design, self.seed)[self.position - 1]

    @property
    def is_advised(self) -> bool:
        """Whether the current trial has its first answer."""
        return self.answers_left % self.design.answers_per_trial == 1


def find_run(token: str) -> Run | None:
    row = execute(RUN, [token]).fetchone()
    if row is None:
        return None
    study_id, revision, created_at, last_seen_at, *fields = row
    return Run(design_at(study_id, revision, created_at), token, last_seen_at.replace(tzinfo=UTC), *fields)
