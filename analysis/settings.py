"""What a user can choose about an analysis. The command line, the admin and the API all build this."""

from collections.abc import Callable
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

Objective = Literal["log-loss", "accuracy"]

# Called often during long work with the share done (0 to 1) and the name of the stage. It may raise to stop the work.
Progress = Callable[[float, str], None]


def quietly(share: float, stage: str) -> None:
    """Progress that nobody sees."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a step that takes this part of the whole."""
    return lambda share, stage: progress(start + share * (end - start), stage)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    OF_TRAINING: ClassVar = ("model", "seed", "randomised", "activation_threshold", "midpoint")

    model: Literal["adaptive", "paper"] = Field("adaptive", description="The behaviour model.")
    policy: Literal["sigmoid", "responsive", "aligned"] = Field("sigmoid", description="The kind of policy to fit.")
    objective: Objective = Field("log-loss", description="What the policy should improve in people's final answers.")
    seed: int = Field(0, ge=0, lt=2**31, description="The same seed and data give the same result.")
    max_distortion: float | None = Field(
        None, ge=0, le=2, description="The most that shown advice may differ from the advice, on the -1 to 1 scale."
    )
    max_confidence: float = Field(
        0.98, ge=0.5, le=1, description="A policy raises no advice above this. 0.98 is shown as 99%, and 1 as certain."
    )
    min_gain: float = Field(
        0.001,
        ge=0,
        le=1,
        description="The smallest gain that is worth any distortion. In accuracy, 0.001 is 0.1 points.",
    )
    calibrate: bool = Field(False, description="Calibrate the advice first, for an AI that is not calibrated.")
    randomised: bool = Field(
        False, description="The arms, and any departure of the shown advice from the advice, were drawn at random."
    )
    activation_threshold: float = Field(
        0.07, ge=0, le=1, description="A second answer that moves by more than this counts as activated."
    )
    midpoint: Literal["half", "wrong"] = Field("half", description="How accuracy scores an answer at the midpoint.")
    by: str | None = Field(None, min_length=1, max_length=200, description="A column of the trials to report by.")

    def trains_like(self, other: "Settings") -> bool:
        """Whether a model that was trained with the other settings can be reused with these."""
        return all(getattr(self, name) == getattr(other, name) for name in self.OF_TRAINING)
