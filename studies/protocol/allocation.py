"""Which arms a person meets in which block, which items each may show, and how many trials there are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from studies.models import Item, Study
from studies.models.design import ItemRole
from studies.protocol.conditions.condition import Condition
from studies.protocol.plan import Block, Plan


class Pool(NamedTuple):
    role: str
    # Empty for the items in none of the groups that the person's other slots name.
    group: str


class Slot(NamedTuple):
    """The trials that a person does in one block under one arm."""

    block: Block
    arm: Condition
    pool: Pool


@dataclass(frozen=True, eq=False)
class Allocation:
    """Each person is assigned one arm. Where conditions vary within a person, it is the first of several."""

    study: Study
    plan: Plan
    arms: Sequence[Condition]
    items: Sequence[Item]

    @cached_property
    def vary(self) -> str:
        return self.plan.conditions_vary if self.study.gives_advice else "between"

    def arms_with(self, first: Condition) -> list[Condition]:
        """Every arm that someone assigned to this one meets."""
        if self.vary == "between":
            return [first]
        shared = self.plan.between_factors
        return [arm for arm in self.arms if all(arm.levels.get(name) == first.levels.get(name) for name in shared)]

    def order(self, first: Condition, *, mirrored: bool = False) -> list[Condition]:
        """A row of a Latin square in which each arm follows each other equally often (Williams, 1949).

        An odd number of arms needs the mirrored rows too.
        """
        arms = self.arms_with(first)
        sign = -1 if mirrored and len(arms) % 2 else 1
        offsets = [(place + 1) // 2 * (1 if place % 2 else -1) for place in range(len(arms))]
        return [arms[(arms.index(first) + sign * offset) % len(arms)] for offset in offsets]

    def slots(self, first: Condition, *, mirrored: bool = False) -> list[Slot]:
        order, slots, turn = self.order(first, mirrored=mirrored), [], 0
        for block in self.plan.blocks:
            # Training takes the arm of the block that it leads to.
            arms = [order[turn % len(order)]] if self.vary == "by_block" else order
            turn += not block.is_training
            slots += [
                Slot(block, arm if block.gives_advice else arm.unadvised, self._pool(block, arm))
                for arm in (arms if block.gives_advice else arms[:1])
            ]
        return slots

    def pools(self, first: Condition) -> dict[Pool, list[Item]]:
        """No item is in two of them, so nobody sees one twice."""
        return self._pools[first]

    def items_of(self, arm: Condition) -> list[Item]:
        """The items that trials in this arm may show."""
        pools = self._pools.get(arm, {})
        own = {slot.pool for slot in self.slots(arm) if slot.arm is arm} if pools else set()
        return [item for pool, items in pools.items() if pool in own for item in items]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The trials in each slot of a block, by the block's name. They are the same in every arm."""
        sizes = {block.name: len(self.items) if self.arms else 0 for block in self.plan.blocks}
        for first in self.arms:
            for slot, size in self._sizes_for(first):
                sizes[slot.block.name] = min(sizes[slot.block.name], size)
        return sizes

    @cached_property
    def attention_items(self) -> list[Item]:
        return [item for item in self.items if item.role == ItemRole.ATTENTION]

    def trials_in(self, block: Block) -> int:
        """Without its attention checks."""
        slots = self.slots(self.arms[0]) if self.arms else []
        return self.sizes[block.name] * sum(slot.block.name == block.name for slot in slots)

    def wanted_in(self, block: Block) -> int | None:
        """The trials that staff have asked for. None for as many as there are items."""
        if block.trials or block.is_training or not self.study.trials_per_participant:
            return block.trials
        tested = [each.trials for each in self.plan.blocks if not each.is_training]
        return max((self.study.trials_per_participant - sum(filter(None, tested))) // tested.count(None), 1)

    def _pool(self, block: Block, arm: Condition) -> Pool:
        if block.is_training:
            return Pool(ItemRole.TRAINING.value, block.item_group)
        return Pool(ItemRole.TEST.value, block.item_group or arm.item_group)

    @cached_property
    def _pools(self) -> dict[Condition, dict[Pool, list[Item]]]:
        by_arm = {}
        for first in self.arms:
            pools: dict[Pool, list[Item]] = {slot.pool: [] for slot in self.slots(first)}
            for item in self.items:
                named = Pool(item.role, item.group)
                if not item.is_kept_back:
                    pools.get(named if named in pools else Pool(item.role, ""), []).append(item)
            by_arm[first] = pools
        return by_arm

    def _sizes_for(self, first: Condition) -> Iterator[tuple[Slot, int]]:
        slots = self.slots(first)
        arms_in = Counter(slot.block.name for slot in slots)
        for pool, items in self.pools(first).items():
            sharing = [slot for slot in slots if slot.pool == pool]
            wanted = [(n := self.wanted_in(slot.block)) and max(n // arms_in[slot.block.name], 1) for slot in sharing]
            asked, open_ended = sum(filter(None, wanted)), wanted.count(None)
            for slot, size in zip(sharing, wanted, strict=True):
                if size is None:
                    yield slot, max(len(items) - asked, 0) // open_ended
                else:
                    # A pool that is too small is shared out in proportion.
                    yield slot, min(size, size * len(items) // asked)
