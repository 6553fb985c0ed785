"""The parts of a stored protocol that decide which trials people get, and how they answer them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from studies.models import Study
from studies.protocol.conditions.condition import Condition
from studies.protocol.formats.settings import ChoiceSettings, EstimateSettings
from studies.protocol.questions.own import Label, Markdown, Name, OwnQuestion, Stored

MAX_BLOCKS = 12
MAX_ATTENTION_TRIALS = 10


class Block(Stored):
    name: Name
    # A block with a title or instructions opens with a page that shows them.
    title: Label = ""
    instructions: Markdown = ""
    # Null for an equal share of the study's trials per participant or, if that is not set either, of the items.
    trials: int | None = Field(None, ge=1, le=1000)
    # Empty for the arm's group or, if it has none, for the items that no other block or arm of the person has claimed.
    item_group: Label = ""
    # A training block shows the items with that role. Its trials are stored, but never analysed or scored.
    is_training: bool = False
    gives_advice: bool = True
    # Empty for the arm's.
    feedback: Literal["", "none", "trial", "block"] = ""
    # How many items with the role of attention check are mixed in.
    attention_trials: int = Field(0, ge=0, le=MAX_ATTENTION_TRIALS)
    # Asked after each trial.
    question: OwnQuestion | None = None

    @model_validator(mode="after")
    def _has_a_plain_question(self) -> Self:
        if self.question and (self.question.expected or self.question.grid or self.question.scale):
            raise ValueError("The question after each trial cannot be a check, or part of a grid or a scale")
        return self

    def feedback_in(self, arm: Condition, study: Study) -> str:
        # Norms must come from people who have learnt nothing of the answers.
        return (self.feedback or str(arm.feedback)) if study.gives_advice else "none"


class Plan(Stored):
    answer_format: Literal["slider", "choice", "estimate"]
    # Each is used only with its own format.
    choice: ChoiceSettings = ChoiceSettings()
    estimate: EstimateSettings = EstimateSettings()
    conditions_vary: Literal["between", "by_block", "by_trial"] = "between"
    # Where conditions vary within a person, they meet only the arms that have their own level of these factors.
    between_factors: tuple[Label, ...] = Field((), max_length=2)

    @property
    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def has_feedback(self, of_arm: str) -> bool:
        """Whether an arm with this setting has feedback that could let it affect people's first answers."""
        # Training without advice is the same in every arm, so its own feedback does not count.
        of_blocks = (block.feedback for block in self.blocks if block.gives_advice or not block.is_training)
        return bool({of_arm, *of_blocks} - {"", "none"})
