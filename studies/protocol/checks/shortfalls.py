"""What a design still lacks before people can take it. The checklist and the dry run of an upload both list this."""

from collections.abc import Iterator, Sequence
from typing import Any

from studies.models import Arm, Item, Study
from studies.models.conditions import ADVICE_COLUMN, Display, Withhold
from studies.models.design import ItemRole
from studies.protocol.allocation import Allocation, Slot
from studies.protocol.conditions.condition import Condition
from studies.protocol.formats.by_name import format_of
from studies.protocol.plan import Plan
from studies.protocol.spec import parse_protocol

LISTED = 3


def allocation_of(study: Study, arms: Sequence[Arm], items: Sequence[Item]) -> Allocation:
    conditions = [Condition.of(arm, study) for arm in arms if arm.policy]
    return Allocation(study, parse_protocol(study.protocol), conditions, items)


def arm_shortfalls(allocation: Allocation) -> list[str]:
    """Each completes "The study needs ..."."""
    if allocation.vary == "between":
        return []
    arms, plan, lacking = allocation.arms, allocation.plan, []
    met = {len(allocation.arms_with(arm)) for arm in arms}
    blocks = sum(not block.is_training for block in plan.blocks)
    if any(factor not in arm.levels for arm in arms for factor in plan.between_factors):
        lacking.append("a level of each between-person factor in every arm")
    elif len(met) != 1 or met == {1}:
        lacking.append("the same number of arms for each person to meet, and at least two")
    elif allocation.vary == "by_block" and blocks % max(met):
        lacking.append(f"a block for each of the {max(met)} arms that a person meets, or a multiple. It has {blocks}")
    if len({arm.weight for arm in arms}) > 1:
        lacking.append("equal weights, so that the order of conditions is counterbalanced")
    return lacking


def item_shortfalls(allocation: Allocation) -> list[str]:
    """Each completes "The study needs ...". Items without the main advice have a line of their own in the checklist."""
    plan, fits = allocation.plan, format_of(allocation.study).fits
    if misfits := [item for item in allocation.items if not fits(item)]:
        return [f"items that suit its answer format, the {plan.answer_format}. {_these(misfits)} not"]
    lacking = []
    for first in allocation.arms:
        pools = allocation.pools(first)
        for slot in allocation.slots(first):
            if not pools[slot.pool] or not allocation.sizes[slot.block.name]:
                lacking += _too_few(slot, len(pools[slot.pool]), len(plan.blocks))
            lacking += _gaps(slot.arm, pools[slot.pool], plan) if slot.arm.gives_advice else []
    if (wanted := sum(block.attention_trials for block in plan.blocks)) > len(allocation.attention_items):
        lacking.append(f"{wanted} items whose role is attention. It has {len(allocation.attention_items)}")
    return list(dict.fromkeys(lacking))


def lacking_advice(allocation: Allocation) -> list[Item]:
    """The items that need the main column of advice, and have none there."""
    advising = [arm for arm in allocation.arms if arm.gives_advice]
    needed = [item for arm in advising if not arm.advice_column for item in allocation.items_of(arm)]
    # A validation study will need advice on what is kept back.
    needed += [item for item in allocation.items if (item.is_practice or item.is_kept_back) and not item.other_advice]
    return [item for item in needed if item.advice_in("") is None] if advising else []


def _too_few(slot: Slot, items: int, blocks: int) -> list[str]:
    wanted = "training items" if slot.pool.role == ItemRole.TRAINING else "items"
    group = f" in the group {slot.pool.group!r}" if slot.pool.group else ""
    return [f"{'more ' * bool(items)}{wanted}{group}{f' for the block {slot.block.name!r}' * (blocks > 1)}"]


def _gaps(arm: Condition, items: list[Item], plan: Plan) -> Iterator[str]:
    def gap(what: str, lacking: list[Item]) -> list[str]:
        return [f"{what}, for the arm {arm.name!r}. {_these(lacking)} without"] if lacking else []

    column = arm.advice_column or ADVICE_COLUMN
    advised: list[tuple[Item, Any]] = [(item, item.advice_in(column)) for item in items]
    if arm.advice_column:
        yield from gap(f"advice in the column {column!r}", [item for item, advice in advised if advice is None])
    if arm.explained_by:
        unexplained = [item for item in items if not item.explanations.get(arm.explained_by)]
        yield from gap(f"an explanation in the column {arm.explained_by!r}", unexplained)
    if plan.answer_format != "choice":
        return
    advised = [(item, advice) for item, advice in advised if advice]
    needs_confidence = arm.display not in (Display.MARKER, Display.NONE) or arm.alters_confidence
    if needs_confidence or arm.withhold in (Withhold.SURE, Withhold.UNSURE):
        yield from gap(
            "the advice's confidence", [item for item, advice in advised if advice.get("confidence") is None]
        )
    if arm.options_shown > 1:
        yield from gap(
            "a probability for each option", [item for item, advice in advised if not advice.get("probabilities")]
        )
    if (arm.can_change_sides or arm.policy.needs_first_answer) and any(len(item.options) > 2 for item in items):
        yield f"a fixed policy and no noise in the arm {arm.name!r}, since there are more than two options"


def _these(items: list[Item]) -> str:
    names = ", ".join(item.name for item in items[:LISTED])
    if len(items) > LISTED:
        names += f" and {len(items) - LISTED:,} more"
    return f"The item {names} is" if len(items) == 1 else f"The items {names} are"
