"""The trials that one participant gets. They follow from the participant's assignment, so a reload changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np

from analysis.policies import exploration
from studies.protocol.allocation import Slot
from studies.protocol.compiled import Design, ShownItem
from studies.protocol.conditions.condition import Condition
from studies.protocol.formats.base import Order
from studies.protocol.plan import Block
from studies.protocol.run import Assignment
from studies.protocol.trials.randomness import deal, stream

NOISE_DIRECTIONS = (-1, 0, 0, 1)

# The person's draw and the trial's.
Draws = tuple[float, float]


@dataclass(slots=True)
class ScheduledTrial:
    shown: ShownItem
    arm: Condition
    order: Order
    # None for the practice question.
    block: Block | None = None
    # Its place among the person's stored trials, from 1. It is 0 for the practice and for attention checks.
    position: int = 0
    noise: float = 0.0
    # None unless the arm explores.
    draws: Draws | None = None
    # Its place in its block and the block's length, as the person sees them.
    number: int = 0
    out_of: int = 0
    # For the browser to load meanwhile.
    next_image: str = ""

    def reshape(self, advice: float, first: float | None) -> float:
        """Apply the noise, the policy and the exploration, in that order."""
        shown = self.arm.policy.show(min(max(advice + self.noise, -1.0), 1.0), first)
        return float(exploration.explore(shown, sum(self.draws))) if self.draws else shown


@lru_cache(maxsize=64)
def schedule(design: Design, assignment: Assignment) -> dict[str, list[ScheduledTrial]]:
    """By the name of the block."""
    seed = assignment.seed
    dealt, candidates = _dealt(design, assignment)
    sides, noise = stream(seed, "sides", candidates), stream(seed, "noise", candidates)
    blocks: dict[str, list[ScheduledTrial]] = {block.name: [] for block in design.allocation.plan.blocks}
    draws = _draws(seed, len(dealt)) if any(slot.arm.explores for slot, _ in dealt) else []
    for position, (slot, shown) in enumerate(dealt, start=1):
        arm, order = slot.arm, design.format.draw_order(shown.item, sides)
        shift = NOISE_DIRECTIONS[int(next(noise) * 4)] * arm.noise + 0.0
        trial = ScheduledTrial(
            shown, arm, order, slot.block, position, shift, draws[position - 1] if arm.explores else None
        )
        blocks[slot.block.name].append(trial)
    if design.allocation.attention_items:
        _add_attention_checks(design, blocks, stream(seed, "attention"))
    for trials in blocks.values():
        for number, trial in enumerate(trials, start=1):
            trial.number, trial.out_of = number, len(trials)
    for trial, following in pairwise(trial for trials in blocks.values() for trial in trials):
        trial.next_image = following.shown.image_url
    return blocks


def _dealt(design: Design, assignment: Assignment) -> tuple[list[tuple[Slot, ShownItem]], int]:
    """The person's items in order, each with its slot, and how many items they were chosen from.

    A hand is cut among the slots in the same way for every arm. Each arm starts the order of conditions at another
    place, so across the people who hold one hand, each item meets each condition once.
    """
    allocation, hand = design.allocation, assignment.hand
    first = assignment.arm or allocation.arms[0]
    slots = allocation.slots(first, mirrored=bool(hand and hand % 2))
    cuts = {
        pool: [slot for slot in slots if slot.pool == pool for _ in range(allocation.sizes[slot.block.name])]
        for pool in allocation.pools(first)
    }
    hands = {
        pool: items
        if hand is None
        else [items[n] for n in deal(design.study.deck_seed, len(items), len(cuts[pool]), hand)]
        for pool, items in allocation.pools(first).items()
    }
    candidates = sum(map(len, hands.values()))
    numbers, placed = stream(assignment.seed, "order", candidates), []
    block_places = {block.name: place for place, block in enumerate(allocation.plan.blocks)}
    for pool, items in hands.items():
        ranked = [(next(numbers), item.name) for item in items]
        for slot, (rank, name) in zip(cuts[pool], sorted(ranked) if hand is None else ranked, strict=False):
            placed.append((block_places[slot.block.name], rank, slot, name))
    placed.sort(key=lambda each: each[:2])
    return [(slot, design.items[name]) for _, _, slot, name in placed], candidates


def _draws(seed: int, count: int) -> list[Draws]:
    person = float(exploration.person_draw(next(stream(seed, "person draw"))))
    trials = exploration.trial_draw(np.fromiter(stream(seed, "trial draws"), float, count))
    return [(person, trial) for trial in trials.tolist()]


def _add_attention_checks(design: Design, blocks: dict[str, list[ScheduledTrial]], numbers: Iterator[float]) -> None:
    """At random places, but never last, so that the work always ends with a stored answer."""
    checks = iter(sorted(design.allocation.attention_items, key=lambda _: next(numbers)))
    for block in design.allocation.plan.blocks:
        trials = blocks[block.name]
        for item in islice(checks, block.attention_trials):
            order = design.format.draw_order(item, numbers)
            check = ScheduledTrial(design.items[item.name], trials[0].arm.unadvised, order, block)
            trials.insert(int(next(numbers) * len(trials)), check)
