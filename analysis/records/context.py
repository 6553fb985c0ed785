"""What a study knows that its trials do not."""

from typing import Literal

from pydantic import Field

from analysis.records.fieldwork import Fieldwork
from analysis.records.fitted import Prediction, Record
from analysis.records.plan import FrozenPlan

Outcome = Literal[
    "log-loss",
    "accuracy",
    "confidence",
    "activation",
    "brier",
    "switch-rate",
    "agreement",
    "weight-of-advice",
    "weight-of-worse-advice",
    "over-reliance",
    "under-reliance",
    "time",
    "trial-rating",
    "requests",
    "error",
]
Scope = Literal["new-items", "these-items"]


class Flow(Record):
    """How many people were assigned to an arm, and what became of them."""

    assigned: int
    completed: int = 0
    dropped_out: int = 0
    excluded: int = 0
    withdrawn: int = 0
    failed_check: int = 0

    @property
    def taking_part(self) -> int:
        return self.assigned - self.completed - self.dropped_out - self.excluded - self.withdrawn - self.failed_check


class Condition(Record):
    """What an arm did, beyond what its trials record."""

    description: str = ""  # in a sentence or two
    adviser: str = ""  # the same in arms that gave the same AI's advice
    presentation: str = ""  # the same in arms that differ only in how they re-shape that advice
    feedback: bool = False


class ValidationPlan(Record):
    """What a validation study set out to test, and how far it has got. Sizes count those who finish, in all arms."""

    predictions: dict[str, Prediction] = Field(min_length=1)  # by arm, as recorded before recruiting; not the baseline
    planned: int
    first_planned: int
    finished: int
    reused_items: int = 0  # which also took part in choosing the policy

    @property
    def is_complete(self) -> bool:
        return self.finished >= self.planned


class StudyContext(Record):
    title: str = ""
    simulated: bool = False
    baseline_arm: str | None = None
    primary_outcome: Outcome | None = None  # by default, the objective of the analysis
    primary_scope: Scope = "new-items"
    design: str = ""  # the blocks, and how conditions varied, in a few sentences
    conditions: dict[str, Condition] = Field(default_factory=dict)  # by arm
    flow: dict[str, Flow] = Field(default_factory=dict)  # by arm
    validation: ValidationPlan | None = None
    plan: FrozenPlan | None = None
    fieldwork: list[Fieldwork] = Field(default_factory=list)  # of each study in the pool that HACAL ran
    has_imported_trials: bool = False
    kept_back_items: int = 0
    cost_cents: int | None = None  # of one more recruit, for the plan of a validation study
    budget_cents: int | None = None
    currency: str = ""
