"""A study's planned size: what was assumed, and what was advised. It holds nothing about a person.

Effects and standard deviations are in the analysis's units, where a share runs from 0 to 1 and time is a logarithm.
"""

from typing import Annotated

from pydantic import ConfigDict, Field

from analysis.records.context import Outcome
from analysis.records.fitted import Record

SMALLEST, LARGEST = 1e-9, 1e15
LOWEST_POWER, HIGHEST_POWER, MOST_LOST = 0.5, 0.99, 0.9
LEAST_DEFINED = 0.001

Deviation = Annotated[float, Field(ge=0, le=LARGEST)]
Size = Annotated[float, Field(ge=SMALLEST, le=LARGEST)]
Lost = Annotated[float, Field(ge=0, le=MOST_LOST)]
Count = Annotated[int, Field(ge=0, le=10**9)]


class Part(Record):
    model_config = ConfigDict(extra="forbid")


class Noise(Part):
    """The standard deviations of an outcome within one arm."""

    people: Deviation
    trials: Deviation  # of one person on one item
    items: Deviation  # beyond what the quality of their advice explains
    advice: Deviation = 0  # between items, from the quality of their advice


class Variation(Part):
    """How a pilot's effect varied over items or people: a variance, and its standard error."""

    variance: float = Field(ge=-(LARGEST**2), le=LARGEST**2)
    error: float = Field(ge=0, le=LARGEST**2)


class Pilot(Part):
    name: str = Field(max_length=200, pattern=r"^[^\x00]*$")
    simulated: bool
    people: Count
    items: Count
    noise: Noise
    adjusted: Noise  # for first answers
    defined: float = Field(ge=LEAST_DEFINED, le=1)  # the share of trials that have the outcome
    largest_effect: Deviation = 0  # between two of its arms, less a standard error
    # In log loss, how much the gain from more reliance would vary over items, as a multiple of that gain.
    reliance_over_items: Deviation = 0
    effect_over_items: Variation | None = None
    effect_over_people: Variation | None = None


class Stated(Part):
    """Standard deviations that the lab gave. None leaves one to the pilot, or else to its starting value."""

    people: Deviation | None = None
    trials: Deviation | None = None
    items: Deviation | None = None
    effect_over_items: Deviation | None = None
    effect_over_people: Deviation | None = None


class Advised(Part):
    """For the design as it was when the plan was saved."""

    places: Count | None  # None if no study on the items at hand has the power
    items: Count
    power: float = Field(ge=0, le=1)  # with the places that the study then had


class SizePlan(Part):
    smallest_effect: Size
    outcome: Outcome = "log-loss"
    of_change: bool = False  # from the first answer to the final one, in a study with no arms to compare
    power: float = Field(0.8, ge=LOWEST_POWER, le=HIGHEST_POWER)
    pilot: Pilot | None = None
    stated: Stated = Stated()
    typical_error: Size | None = None  # of an estimate, which gives the starting values their unit
    dropout: Lost = 0.1  # of recruits, whose places are filled again
    excluded: Lost = 0  # of those who finish
    cost_cents: Count | None = None  # of each recruit; None for the study's own pay
    advised: Advised | None = None
