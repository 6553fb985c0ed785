"""A study's design as it now stands, in the terms that its power depends on."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from analysis.data.formats import Format
from analysis.errors import InputError
from analysis.records.context import Outcome, Scope
from analysis.records.plan import PlannedContrast
from analysis.records.sample_size import SizePlan
from analysis.stats.comparing.outcomes import OUTCOMES, OWN_OUTCOME
from analysis.stats.sample_size.advice import Planner
from analysis.stats.sample_size.assumptions import Assumptions
from analysis.stats.sample_size.layout import ArmLayout, Cohort, Layout
from studies.models import Item, Study
from studies.models.conditions import Timing, Withhold
from studies.protocol.allocation import Allocation, Slot
from studies.protocol.checks.shortfalls import allocation_of, arm_shortfalls, item_shortfalls
from studies.protocol.conditions.condition import Condition
from studies.services.preregistration.contrasts import OF_TWO_ANSWERS, Contrasts

# The share of trials that is taken to have advice, where people must ask for it or some is withheld.
SOMETIMES_ADVISED = 0.5
ADVICE_IS_RIGHT = {"over-reliance": False, "under-reliance": True}


@dataclass(frozen=True)
class SizeDesign:
    study: Study

    @cached_property
    def _planned(self) -> Contrasts:
        return Contrasts(self.study)

    @cached_property
    def _allocation(self) -> Allocation:
        items = self.study.items.defer("text", "fields", "extra")
        return allocation_of(self.study, list(self.study.arms.all()), list(items))

    @property
    def of_change(self) -> bool:
        """With one arm there is nothing to compare, but the report gives the change from first to final answers."""
        return len(self._planned.arms) == 1

    @property
    def explores(self) -> bool:
        return any(arm.explores for arm in self._planned.arms.values())

    @property
    def answer_format(self) -> Format:
        return cast(Format, self.study.answer_format)

    @property
    def outcome(self) -> Outcome:
        return OWN_OUTCOME[self.answer_format] if self.of_change else self._planned.outcome

    @property
    def is_within(self) -> bool:
        return self._allocation.vary != "between"

    @cached_property
    def contrasts(self) -> list[PlannedContrast]:
        if not self.of_change:
            return self._planned.planned
        arms = (name for name, arm in self._planned.arms.items() if arm.has_first_answer)
        return [PlannedContrast(name="Final less first answers", weights={name: 1}) for name in arms]

    @cached_property
    def obstacle(self) -> str:
        """Why no size can be planned. Empty if one can."""
        if not self.study.gives_advice:
            return "A norming study tests nothing. Its size follows from how many answers you want on each item."
        if not self.contrasts:
            return "The study has no contrast to test, and no change from a first answer to a final one."
        if lacking := arm_shortfalls(self._allocation) or item_shortfalls(self._allocation):
            return f"The study first needs {lacking[0]}."
        if not self.layout.items or not all(arm.items for arm in self.layout.arms.values()):
            return "The study first needs items. Generated ones will do for a plan."
        if not all(self.layout.arms[name].item_share for each in self.contrasts for name in each.weights):
            kind = "right" if ADVICE_IS_RIGHT[self.outcome] else "wrong"
            return f"To measure {OUTCOMES[self.outcome].name}, every arm needs items on which the advice is {kind}."
        return ""

    def fits(self, plan: SizePlan) -> bool:
        """Whether the plan's effect and assumptions are about what the study now tests."""
        return (plan.outcome, plan.of_change) == (self.outcome, self.of_change)

    def planner(self, plan: SizePlan) -> Planner:
        if self.obstacle:
            raise InputError(self.obstacle)
        reshapes = any(arm.alters_confidence for arm in self._allocation.arms)
        assumed = Assumptions.of(plan, self.answer_format, reshapes=reshapes)
        return Planner(self.layout, assumed, self.contrasts, plan.power, plan.excluded)

    @cached_property
    def layout(self) -> Layout:
        allocation, tested = self._allocation, {name for contrast in self.contrasts for name in contrast.weights}
        cohorts = [Cohort(first.weight, self._trials(self._slots(first))) for first in allocation.arms]
        arms = {arm.name: self._arm(arm) for arm in allocation.arms if arm.name in tested}
        items = frozenset().union(*(pool for pools in self._pools.values() for pool in pools))
        return Layout(arms, cohorts, len(items), cast(Scope, self.study.primary_scope))

    def _slots(self, first: Condition) -> list[Slot]:
        """Those whose trials are analysed, and have the outcome."""
        needs_first = self.of_change or self.outcome in OF_TWO_ANSWERS
        slots = (slot for slot in self._allocation.slots(first) if not slot.block.is_training)
        return [slot for slot in slots if slot.arm.has_first_answer or not needs_first]

    def _trials(self, slots: list[Slot]) -> Counter[str]:
        trials: Counter[str] = Counter()
        for slot in slots:
            trials[slot.arm.name] += self._allocation.sizes[slot.block.name]
        return +trials

    @cached_property
    def _pools(self) -> dict[str, dict[frozenset[Item], int]]:
        """By arm, each pool of items that it draws on, and its trials there, summed over the orders of arms."""
        trials: dict[str, Counter[frozenset[Item]]] = {arm.name: Counter() for arm in self._allocation.arms}
        for first in self._allocation.arms:
            pools = {pool: frozenset(items) for pool, items in self._allocation.pools(first).items()}
            for slot in self._slots(first):
                trials[slot.arm.name][pools[slot.pool]] += self._allocation.sizes[slot.block.name]
        return {name: +each for name, each in trials.items()}

    def _arm(self, arm: Condition) -> ArmLayout:
        pools, blocks = self._pools[arm.name], self._allocation.plan.blocks
        items = [item for pool in pools for item in pool]
        # Kish's count: a small pool that gives many of the trials is worth fewer items.
        effective = sum(pools.values()) ** 2 / (sum(count**2 / len(pool) for pool, count in pools.items()) or 1)
        has_feedback = self._allocation.plan.has_feedback(arm.feedback)
        always_first = arm.has_first_answer and all(each.gives_advice or each.is_training for each in blocks)
        is_partly_advised = arm.timing == Timing.ON_REQUEST or arm.withhold != Withhold.NONE
        item_share = 1.0
        if (wanted := ADVICE_IS_RIGHT.get(self.outcome)) is not None:
            items = [item for item in items if _advice_is_right(item, arm.advice_column) is wanted]
            item_share = len(items) / max(sum(map(len, pools)), 1)
        return ArmLayout(
            items=effective,
            pool=frozenset(item.pk for item in items),
            adviser=arm.advice_column,
            timing=arm.timing,
            has_clean_first_answers=always_first and not self.is_within and not has_feedback,
            item_share=item_share,
            trial_share=SOMETIMES_ADVISED if is_partly_advised and self.outcome == "weight-of-advice" else 1,
        )


def _advice_is_right(item: Item, column: str) -> bool | None:
    """None where there is no advice, or it takes no side."""
    if not (advice := item.advice_in(column)):
        return None
    return bool(item.label == (advice["option"] if isinstance(advice, dict) else advice > 0))
