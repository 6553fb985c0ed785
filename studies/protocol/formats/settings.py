"""What a lab can choose about an answer format, as the protocol stores it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from studies.protocol.questions.own import Label, Limit, Stored

MAX_CONFIDENCE_STEPS = 7
MAX_SLIDER_STOPS = 10_000


class ChoiceSettings(Stored):
    # Whether each person gets each item's options in an order of their own.
    shuffle: bool = True
    confidence: Literal["none", "slider", "steps"] = "slider"
    # Evenly spaced, from a guess to certainty. Empty for the usual four.
    steps: tuple[Label, ...] = Field((), max_length=MAX_CONFIDENCE_STEPS)

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        if len(self.steps) == 1 or "" in self.steps or len(set(self.steps)) < len(self.steps):
            raise ValueError(f"Confidence needs from 2 to {MAX_CONFIDENCE_STEPS} steps, each with a label of its own")
        return self


class EstimateSettings(Stored):
    unit: Label = ""
    low: Limit = 0
    high: Limit = 100
    decimals: int = Field(0, ge=0, le=6)
    input: Literal["typed", "slider"] = "typed"
    # The error at which an answer stops earning any bonus. Null for a quarter of the range.
    tolerance: float | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.low >= self.high:
            raise ValueError("The lowest estimate must be below the highest")
        if any(round(end, self.decimals) != end for end in (self.low, self.high)):
            raise ValueError("The ends of the range cannot have more decimal places than an answer has")
        if self.input == "slider" and (self.high - self.low) * 10**self.decimals > MAX_SLIDER_STOPS:
            raise ValueError(f"A slider can have {MAX_SLIDER_STOPS:,} stops. Use a larger unit, or let people type")
        return self
