"""An arm, with the study's own settings filled in and its policy parsed."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from analysis.policies.kinds import Identity, Policy, parse_policy
from studies.models import Arm, Study
from studies.models.conditions import (
    AdviceSource,
    Display,
    Explanation,
    FeedbackTiming,
    Timing,
    Withhold,
    explanation_kind,
)


@dataclass(frozen=True, eq=False)
class Condition:
    """The fields are those of `Arm`. Their defaults describe an arm without advice."""

    name: str
    weight: int = 1
    levels: dict[str, str] = field(default_factory=dict)
    item_group: str = ""
    feedback: str = FeedbackTiming.NONE.value
    note: str = ""
    timing: str = Timing.NEVER.value
    advice_column: str = ""
    policy: Policy = field(default_factory=Identity)
    noise: float = 0
    explores: bool = False
    wait_seconds: int = 0
    withhold: str = Withhold.NONE.value
    withhold_at: int = 0
    display: str = Display.NONE.value
    word_bands: tuple[tuple[int, str], ...] = ()
    options_shown: int = 1
    # The items' column, or "" for no explanation.
    explained_by: str = ""
    source: str = AdviceSource.NONE.value
    # None if people are not told.
    stated_accuracy: int | None = None

    @classmethod
    def of(cls, arm: Arm, study: Study) -> Self:
        assert arm.policy is not None, "An arm of imported trials cannot be run."
        # A norming study may be a clone of any design, and has to norm all its items in the same way.
        if not study.gives_advice:
            return cls(arm.name, arm.weight)
        unadvised = cls(
            arm.name, arm.weight, arm.levels, arm.item_group, arm.feedback, arm.note, advice_column=arm.advice_column
        )
        if arm.timing == Timing.NEVER:
            return unadvised
        # An estimate is near or far, so it has no accuracy to state.
        states_accuracy = arm.states_accuracy and study.answer_format != "estimate"
        return replace(
            unadvised,
            timing=str(arm.timing),
            policy=parse_policy(arm.policy),
            noise=arm.noise,
            explores=arm.explores,
            wait_seconds=arm.wait_seconds if arm.timing == Timing.AFTER_WAIT else 0,
            withhold=str(arm.withhold),
            withhold_at=arm.withhold_at,
            display=str(arm.display),
            word_bands=tuple((start, words) for start, words in arm.word_bands),
            options_shown=arm.options_shown,
            explained_by=arm.explained_by,
            source=str(arm.advice_source or study.advice_source),
            stated_accuracy=(arm.stated_accuracy or study.stated_accuracy) if states_accuracy else None,
        )

    @cached_property
    def gives_advice(self) -> bool:
        return self.timing != Timing.NEVER

    @cached_property
    def has_first_answer(self) -> bool:
        """Whether people answer once before the advice is due, and again after."""
        return self.timing not in (Timing.TOGETHER, Timing.NEVER)

    @cached_property
    def can_change_sides(self) -> bool:
        return self.noise > 0 or self.policy.changes_sides

    @cached_property
    def alters_confidence(self) -> bool:
        return self.noise > 0 or self.explores or self.policy.alters_confidence

    @cached_property
    def unadvised(self) -> Self:
        """The same arm, in a block without advice."""
        kept = (self.name, self.weight, self.levels, self.item_group, self.feedback)
        return type(self)(*kept, advice_column=self.advice_column)

    def withholds(self, sureness: float | None, agrees: bool) -> bool:
        """`sureness` is the AI's own probability of being right."""
        match self.withhold:
            case "unsure" | "sure" if sureness is not None:
                return (round(100 * sureness, 6) >= self.withhold_at) == (self.withhold == "sure")
            case "agrees" | "disagrees":
                return agrees == (self.withhold == "agrees")
        return False

    def describe(self) -> dict[str, str]:
        """The condition in words, for staff and for the report. Compare two arms' to see how they differ."""
        shared = {"Items": self.item_group or "Any", "Feedback": FeedbackTiming(self.feedback).label}
        shared["Also told"] = self.note or "Nothing"
        if not self.gives_advice:
            return {"Advice": Timing.NEVER.label} | shared
        policy = self.policy.describe() if self.policy.alters_confidence else "The advice as it is"
        explanation = Explanation(explanation_kind(self.explained_by)).label
        return {
            "Advice": Timing(self.timing).label + (f" of {self.wait_seconds} s" if self.wait_seconds else ""),
            "Withheld": Withhold(self.withhold).label.replace("the threshold", f"{self.withhold_at}%"),
            "Advice column": self.advice_column or "advice",
            "Policy": policy + (", explored at random" if self.explores else ""),
            "Noise": f"{self.noise:g}" if self.noise else "None",
            "Confidence shown": Display(self.display).label
            + "".join(f"; {at}%: {words}" for at, words in self.word_bands),
            "Options shown": str(self.options_shown),
            "Explanation": f"{explanation} (column {self.explained_by})" if self.explained_by else explanation,
            "Stated source": AdviceSource(self.source).label,
            "Stated accuracy": "Not stated" if self.stated_accuracy is None else f"{self.stated_accuracy}%",
        } | shared
