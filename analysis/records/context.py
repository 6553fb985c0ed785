"""What a study knows that its trials do not."""

from typing import Literal

from pydantic import Field

from analysis.records.fitted import Prediction, Record

Outcome = Literal["log-loss", "accuracy", "confidence", "activation"]


class Flow(Record):
    """How many people were assigned to an arm, and what became of them."""

    assigned: int
    completed: int = 0
    dropped_out: int = 0
    excluded: int = 0
    withdrawn: int = 0

    @property
    def taking_part(self) -> int:
        return self.assigned - self.completed - self.dropped_out - self.excluded - self.withdrawn


class StudyContext(Record):
    title: str = ""
    simulated: bool = False
    randomised: bool = False
    baseline_arm: str | None = None
    primary_outcome: Outcome | None = None  # by default, the objective of the analysis
    flow: dict[str, Flow] = Field(default_factory=dict)  # by arm
    predictions: dict[str, Prediction] = Field(default_factory=dict)  # by arm, as recorded before recruiting
    cost_cents: int | None = None  # of one more recruit, for the plan of a validation study
    budget_cents: int | None = None
    currency: str = ""
