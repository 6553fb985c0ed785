"""How many people and items a validation study needs, and what it would cost."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

from analysis.errors import InputError
from analysis.records.context import StudyContext
from analysis.records.fitted import Gain, Optimisation, PowerPoint, Variation
from analysis.stats.intervals import ALPHA, Error

SIZES = (10, 15, 20, 30, 40, 50, 75, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000, 1500, 2000, 3000, 5000, 10_000)
SIZES_LISTED = (50, 100, 200, 500, 1000, 3000)
ITEM_COUNTS = (100, 300, 1000, 3000)
MOST_ARMS = 6
TARGET_POWER = 0.8
# Fewer items are advised as long as they need at most this many times the people that the most items would.
MORE_PEOPLE = 2
USUAL_DROPOUT, HIGHEST_DROPOUT = 0.1, 0.9
NORMAL = NormalDist()


@dataclass(frozen=True)
class Forecast:
    """What is known of a policy before its validation."""

    gain: Gain
    variation: Variation
    trials_per_person: int

    @cached_property
    def belief(self) -> tuple[float, float]:
        """The gain to plan for, and its standard deviation.

        Policies are validated because their interval cleared zero, and those that only just did were more often lucky
        than not. This takes off the bias of a truncated normal, which fades as the interval moves away from zero.
        """
        doubt = (self.gain.estimate - self.gain.low) / NORMAL.inv_cdf(1 - ALPHA / 2)
        clearance = max(self.gain.low, 0) / doubt if doubt else 0
        return self.gain.estimate - doubt * NORMAL.pdf(clearance) / NORMAL.cdf(clearance), doubt

    def power(self, people_per_arm: int, items: int | None, arms: int = 2, share: float = 1) -> float:
        """The chance of confirming a gain, averaged over the uncertainty of the predicted one.

        With `items` None, the result is wanted for the study's own items alone. `share` scales the predicted gain.
        Holm's correction is taken at its strictest, as if the other arms had no effect.
        """
        error = Error(2 * self.variation.people / people_per_arm, 2 * people_per_arm - 2)
        if items is not None:
            met = min(items, people_per_arm * self.trials_per_person)
            error += Error(self.variation.items / met, max(met - 1, 1))
        gain, doubt = (share * each for each in self.belief)
        spare = gain - error.margin_at(ALPHA / (arms - 1))
        return NORMAL.cdf(spare / max(math.sqrt(error.variance + doubt**2), 1e-12)) if spare else 0

    def people_needed(self, items: int | None, arms: int) -> int | None:
        """Per arm, in tens. None where no study of a sensible size has the power."""
        sizes = range(10, SIZES[-1] + 1, 10)
        if self.power(sizes[-1], items, arms) < TARGET_POWER:
            return None
        return next(size for size in sizes if self.power(size, items, arms) >= TARGET_POWER)

    def curve(self, items: int) -> list[PowerPoint]:
        def both(size: int, arms: int) -> tuple[float, float]:
            return self.power(size, items, arms), self.power(size, items, arms, share=0.5)

        return [
            PowerPoint(
                people_per_arm=size,
                items=items,
                power=self.power(size, items),
                power_at_half=self.power(size, items, share=0.5),
                with_more_arms={arms: both(size, arms) for arms in range(3, MOST_ARMS + 1)},
            )
            for size in SIZES
        ]


@dataclass(frozen=True)
class Terms:
    """What a plan starts from. `cost_cents` is charged for every recruit, and `dropout` is the share who leave."""

    dropout: float
    cost_cents: int
    budget_cents: int | None = None
    arms: int = 2
    items: int = 0  # the new items at hand
    reuse_items: bool = False

    @classmethod
    def of(cls, context: StudyContext) -> "Terms":
        """The study's own dropout, pay and kept-back items. The report and the admin's plan both start from this."""
        left = sum(flow.dropped_out for flow in context.flow.values())
        ended = left + sum(flow.completed for flow in context.flow.values())
        dropout = min(round(left / ended, 2), HIGHEST_DROPOUT) if ended else USUAL_DROPOUT
        return cls(dropout, context.cost_cents or 0, context.budget_cents, items=context.kept_back_items)

    def __post_init__(self) -> None:
        if not 0 <= self.dropout < 1:
            raise InputError("Dropout must be at least 0 and less than 1.")
        if self.cost_cents < 0 or (self.budget_cents or 0) < 0:
            raise InputError("A cost or a budget cannot be negative.")
        if not 2 <= self.arms <= MOST_ARMS:
            raise InputError(f"A plan needs from 2 to {MOST_ARMS} arms.")


@dataclass(frozen=True)
class PlanRow:
    people_per_arm: int  # who complete the study
    to_recruit: int  # in all arms together
    cost_cents: int
    affordable: bool
    powers: dict[int | None, float]  # by the number of new items; None stands for the old items


@dataclass(frozen=True)
class Plan:
    item_counts: list[int | None]
    rows: list[PlanRow]
    advised: PlanRow | None
    advised_items: int | None
    people_at_hand: int | None  # per arm, for the target power on the items at hand, or else on the advised ones
    reason: str  # a few sentences: why that size, or why none


def to_recruit(people: int, dropout: float) -> int:
    """So that this many finish."""
    return math.ceil(round(people / (1 - dropout), 6))


def plan_study(found: Optimisation, terms: Terms) -> Plan:
    if found.variation is None or found.gain_on_these_items is None:
        return Plan(
            [], [], None, None, None, "This result did not count items. Run the analysis again to plan from it."
        )
    gain = found.gain_on_these_items if terms.reuse_items else found.gain
    forecast = Forecast(gain, found.variation, found.trials_per_person)
    counts: list[int | None] = [None] if terms.reuse_items else [*_item_counts(terms.items)]

    def row(people: int) -> PlanRow:
        recruits = terms.arms * to_recruit(people, terms.dropout)
        cost = recruits * terms.cost_cents
        powers = {items: forecast.power(people, items, terms.arms) for items in counts}
        return PlanRow(people, recruits, cost, terms.budget_cents is None or cost <= terms.budget_cents, powers)

    needed = {items: people for items in counts if (people := forecast.people_needed(items, terms.arms))}
    rows = [row(size) for size in SIZES_LISTED]
    if not needed:
        reason = "The predicted gain is too small, or too uncertain, for any study to be likely to confirm it."
        return Plan(counts, rows, None, None, None, reason)
    sensible = [items for items, people in needed.items() if people <= MORE_PEOPLE * min(needed.values())]
    items = terms.items if terms.items in sensible else sensible[0]
    advised = row(needed[items])
    rows = sorted([advised, *(each for each in rows if each != advised)], key=lambda each: each.people_per_arm)
    reason = _reason(advised, items, terms, needed.get(terms.items))
    if not advised.affordable:
        return Plan(counts, rows, None, None, None, reason)
    return Plan(counts, rows, advised, items, needed.get(terms.items if terms.items and items else items), reason)


def _item_counts(at_hand: int) -> list[int]:
    """The usual counts, with the items at hand in place of the nearest."""
    nearest = min(ITEM_COUNTS, key=lambda count: abs(math.log(count / max(at_hand, 1))))
    return [at_hand if at_hand and count == nearest else count for count in ITEM_COUNTS]


def _reason(row: PlanRow, items: int | None, terms: Terms, with_items_at_hand: int | None) -> str:
    on = "the old items, and says nothing about others" if items is None else f"{items:,} new items"
    needs = f"{TARGET_POWER:.0%} chance of confirming the gain takes {row.people_per_arm:,} people per arm on {on}"
    if not row.affordable:
        return f"No affordable study is likely to succeed: an {needs}, at a cost of {row.cost_cents / 100:,.2f}."
    if items is None or not terms.items or items == terms.items:
        return f"An {needs}."
    instead = f"{with_items_at_hand:,} people per arm" if with_items_at_hand else "more people than any study has"
    return f"An {needs}. On the {terms.items:,} at hand, it takes {instead}."
