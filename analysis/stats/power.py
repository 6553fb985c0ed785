"""How many people a validation study needs, and what it would cost."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.data.scale import Floats
from analysis.errors import InputError
from analysis.records.fitted import Optimisation, PowerPoint
from analysis.stats.comparison import ALPHA, permutation_test

SIZES = (10, 15, 20, 30, 40, 50, 75, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000, 1500, 2000, 3000, 5000, 10_000)
LARGEST_SIMULATED = 50
STUDIES, PERMUTATIONS = 1000, 299
MOST_ARMS = 6
TARGET_POWER = 0.8
USUAL_DROPOUT = 0.1


def simulate_power(before: Floats, baseline: Floats, treated: Floats, effect: float, seed: int) -> list[PowerPoint]:
    """Draw many two-arm studies from these people, and apply the report's own test to each.

    The arrays hold each person's mean outcome before advice, and after it in either arm; higher is better. The arms
    keep their own spread, and their means are set `effect` apart. A predicted harm counts as no effect.
    """
    rng, effect = np.random.default_rng(seed), max(effect, 0)
    outcomes = np.stack([baseline - baseline.mean(), treated - treated.mean()])
    draws = rng.integers(len(before), size=(2 * LARGEST_SIMULATED, STUDIES))

    def rejections(people: int, difference: float) -> list[float]:
        # Past a few dozen people, power depends only on the effect times the root of the size. So a large study is
        # simulated as a smaller one with a larger effect.
        size = min(people, LARGEST_SIMULATED)
        arm, drawn = np.arange(2 * size)[:, None] % 2, draws[: 2 * size]
        after = outcomes[arm, drawn] + arm * difference * math.sqrt(people / size)
        test = permutation_test(after, before[drawn], arm[:, 0] == 1, permutations=PERMUTATIONS, seed=seed)
        # Holm's correction at its strictest: the other arms are taken to have no effect.
        return [float((test.p_value <= ALPHA / (arms - 1) + 1e-12).mean()) for arms in range(2, MOST_ARMS + 1)]

    curve = []
    for people in SIZES:
        (full, half), *more = zip(rejections(people, effect), rejections(people, effect / 2), strict=True)
        more_arms = dict(enumerate(more, start=3))
        curve.append(PowerPoint(people_per_arm=people, power=full, power_at_half=half, with_more_arms=more_arms))
    return curve


@dataclass(frozen=True)
class PlanRow:
    people_per_arm: int  # who complete the study
    to_recruit: int  # in all arms together
    cost_cents: int
    power: float
    power_at_half: float
    affordable: bool


@dataclass(frozen=True)
class Plan:
    rows: list[PlanRow]
    advised: PlanRow | None
    reason: str  # a sentence or two: why that size, or why none


def plan_study(
    optimisation: Optimisation, *, dropout: float, cost_cents: int, budget_cents: int | None, arms: int = 2
) -> Plan:
    """`dropout` is the share of recruits who do not finish. `cost_cents` is charged for every recruit."""
    if not 0 <= dropout < 1:
        raise InputError("Dropout must be at least 0 and less than 1.")
    if cost_cents < 0 or (budget_cents or 0) < 0:
        raise InputError("A cost or a budget cannot be negative.")
    if not 2 <= arms <= MOST_ARMS:
        raise InputError(f"A plan needs from 2 to {MOST_ARMS} arms.")
    rows = []
    for point in optimisation.power_curve:
        recruits = arms * math.ceil(round(point.people_per_arm / (1 - dropout), 6))
        cost = recruits * cost_cents
        affordable = budget_cents is None or cost <= budget_cents
        full, half = (point.power, point.power_at_half) if arms == 2 else point.with_more_arms[arms]
        rows.append(PlanRow(point.people_per_arm, recruits, cost, full, half, affordable))

    enough = next((row for row in rows if row.power >= TARGET_POWER), None)
    if optimisation.verdict != "gain":
        return Plan(
            rows, None, "There is no evidence that the policy helps, so there is no effect to plan a study for."
        )
    if enough is None:
        return Plan(
            rows, None, f"No study of up to {SIZES[-1]:,} people per arm is likely to detect so small an effect."
        )
    needs = f"{TARGET_POWER:.0%} power at the predicted effect needs {enough.people_per_arm:,} people per arm"
    if not enough.affordable:
        cost_text = f"{enough.cost_cents / 100:,.2f}"
        return Plan(
            rows, None, f"No affordable study is likely to detect the effect: {needs}, at a cost of {cost_text}."
        )
    return Plan(rows, enough, f"{needs}. If the effect is half as large, their power is {enough.power_at_half:.0%}.")
