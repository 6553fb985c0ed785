"""The plan that a study froze before anyone took part, as an analysis is told it."""

from datetime import date

from analysis.records.fitted import Record
from analysis.settings import Settings

# The family of the contrasts that are not terms of a factorial design.
BETWEEN_ARMS = "arms"


class PlannedContrast(Record):
    """A weighted sum of the arms' means. Holm's correction is within each family."""

    name: str
    weights: dict[str, float]
    family: str = BETWEEN_ARMS
    # For sentences: the arms or the level that count upward, and those that count downward. Empty for an interaction.
    subject: str = ""
    reference: str = ""


class FrozenPlan(Record):
    sha256: str
    frozen_on: date
    address: str = ""  # where the lab says that it has registered the plan
    hypotheses: str = ""
    outcome: str
    contrasts: list[PlannedContrast]
    contrasts_are_usual: bool = True  # those that a report leads with when there is no plan
    settings: Settings = Settings()
    exclusion_rules: list[str] = []
    excluded: dict[str, dict[str, int]] = {}  # people, by the first reason that applies and then by arm
    people: int  # who were to finish
    finished: int
    began_earlier: int = 0  # people who count, though they consented before the plan was frozen
    known_departures: list[str] = []  # the analysis adds those that only it can see
