"""What staff decide about the analysis before a study opens, as `Study.analysis_plan` stores it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationError, model_validator

from analysis.errors import InputError
from analysis.records.sample_size import SizePlan
from studies.protocol.questions.own import Label, Stored

LONGEST_STATEMENT = 10_000
MAX_CONTRASTS = 40
MOST_FAILED_CHECKS = 50

Statement = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=LONGEST_STATEMENT, pattern=r"^[^\x00]*$")
]
Rule = Literal["unfinished", "attention", "fast", "constant", "away", "copied", "scripted"]


class ArmContrast(Stored):
    """The mean of some arms, less the mean of some others."""

    arms: tuple[Label, ...] = Field(min_length=1, max_length=100)
    against: tuple[Label, ...] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _names_each_arm_once(self) -> Self:
        if len({*self.arms, *self.against}) < len(self.arms) + len(self.against):
            raise ValueError("An arm can be on only one side of a contrast")
        return self

    @property
    def sides(self) -> frozenset[frozenset[str]]:
        """Equal for two contrasts that make the same test."""
        return frozenset(map(frozenset, (self.arms, self.against)))


class FactorContrast(Stored):
    """The main effect of one factor, or the interaction of several."""

    factors: tuple[Label, ...] = Field(min_length=1, max_length=3)

    @property
    def sides(self) -> frozenset[str]:
        return frozenset(self.factors)


Contrast = ArmContrast | FactorContrast


class AnalysisPlan(Stored):
    hypotheses: Statement = ""
    population: Statement = ""
    size_reasons: Statement = ""
    other: Statement = ""
    # Null for the usual ones, which follow the arms as they change.
    contrasts: tuple[Contrast, ...] | None = Field(None, min_length=1, max_length=MAX_CONTRASTS)
    exclude: tuple[Rule, ...] = ()
    # For the rule "attention": how many failed checks exclude someone.
    failed_checks: int = Field(2, ge=1, le=MOST_FAILED_CHECKS)
    size: SizePlan | None = None

    @model_validator(mode="after")
    def _tests_nothing_twice(self) -> Self:
        if len({each.sides for each in self.contrasts or ()}) < len(self.contrasts or ()):
            raise ValueError("Two of the contrasts are the same test")
        return self


def parse_plan(stored: Any) -> AnalysisPlan:
    try:
        return AnalysisPlan.model_validate(stored)
    except ValidationError as error:
        problem = error.errors()[0]
        place, cause = ".".join(map(str, problem["loc"][:2])), problem["msg"].removeprefix("Value error, ")
        raise InputError(f"The analysis plan is not valid{place and f' at {place}'}. {cause}.") from None
