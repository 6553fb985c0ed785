"""What is assumed where a lab has no pilot and states nothing. docs/study-size.md gives the reasons.

The standard deviations are those of three public studies, each measured as a pilot would be:
- the slider: Corvelo Benz and Gomez Rodriguez (2025), doi 10.5281/zenodo.14727347, ODC-BY
- choices: Zhang, "Taking Advice from ChatGPT" (2023), MIT licence
- estimates: the house prices of "The Value of Information in Human-AI Decision-making", MIT licence
"""

import math

from analysis.data.formats import Format
from analysis.errors import InputError
from analysis.records.sample_size import Noise, SizePlan
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.item_pool import VARIANCE_PER_GAIN

Row = tuple[float, float, float, float]

# The fields of `Noise`, without and with adjustment for first answers. Errors are multiples of the mean final error.
# "change" is from the first answer to the final one, in accuracy or error.
MEASURED: dict[tuple[Format, str], tuple[Row, Row]] = {
    ("slider", "log-loss"): ((0.17, 0.6, 0.33, 0.49), (0.08, 0.4, 0.09, 0.14)),
    ("slider", "accuracy"): ((0.06, 0.33, 0.17, 0.27), (0.04, 0.26, 0.07, 0.13)),
    ("slider", "brier"): ((0.04, 0.18, 0.09, 0.17), (0.03, 0.12, 0.02, 0.05)),
    ("slider", "switch-rate"): ((0.11, 0.27, 0.08, 0.0), (0.1, 0.24, 0.06, 0.0)),
    ("slider", "agreement"): ((0.13, 0.33, 0.19, 0.0), (0.1, 0.27, 0.09, 0.0)),
    ("slider", "weight-of-advice"): ((0.2, 0.3, 0.07, 0.0), (0.19, 0.29, 0.05, 0.0)),
    ("slider", "over-reliance"): ((0.12, 0.37, 0.2, 0.0), (0.11, 0.29, 0.12, 0.0)),
    ("slider", "under-reliance"): ((0.13, 0.32, 0.17, 0.0), (0.1, 0.25, 0.09, 0.0)),
    ("slider", "change"): ((0.05, 0.3, 0.12, 0.0), (0.05, 0.3, 0.12, 0.0)),
    ("choice", "log-loss"): ((0.42, 1.17, 0.99, 0.0), (0.07, 1.04, 0.74, 0.0)),
    ("choice", "accuracy"): ((0.12, 0.36, 0.16, 0.28), (0.06, 0.31, 0.1, 0.22)),
    ("choice", "brier"): ((0.1, 0.26, 0.23, 0.0), (0.02, 0.23, 0.18, 0.0)),
    ("choice", "switch-rate"): ((0.16, 0.41, 0.15, 0.0), (0.14, 0.32, 0.13, 0.0)),
    ("choice", "agreement"): ((0.19, 0.38, 0.17, 0.0), (0.16, 0.34, 0.07, 0.0)),
    ("choice", "over-reliance"): ((0.18, 0.46, 0.13, 0.0), (0.17, 0.42, 0.07, 0.0)),
    ("choice", "under-reliance"): ((0.2, 0.33, 0.14, 0.0), (0.15, 0.3, 0.09, 0.0)),
    ("choice", "change"): ((0.07, 0.4, 0.22, 0.0), (0.07, 0.4, 0.22, 0.0)),
    ("estimate", "weight-of-advice"): ((0.22, 0.27, 0.02, 0.0), (0.22, 0.27, 0.02, 0.0)),
    ("estimate", "error"): ((1.03, 0.79, 0.06, 0.21), (0.69, 0.74, 0.05, 0.15)),
    ("estimate", "change"): ((0.91, 1.13, 0.25, 0.0), (0.91, 1.13, 0.25, 0.0)),
}
# None of those studies recorded times, so this is a guess.
TIME: Row = (0.4, 0.5, 0.2, 0)
# How much an effect varies over items, as a multiple of the effect. More reliance helps where the advice is right and
# harms where it is wrong, so an effect on performance varies far more than one on reliance itself.
OVER_ITEMS_IN_PERFORMANCE, OVER_ITEMS_IN_ERROR, OVER_ITEMS = 3, 2, 1
# Advice that is sometimes sure and wrong skews log loss. A pilot that shows it raises the multiple, as far as this.
MOST_OVER_ITEMS = 6
# Over people. This is above any that was measured, since it costs people and never items.
OVER_PEOPLE = 2


def noises(plan: SizePlan, answer_format: Format) -> tuple[Noise, ...]:
    """Without and with adjustment for first answers."""
    key = (answer_format, "change" if plan.of_change else plan.outcome)
    rows = (TIME, TIME) if plan.outcome == "time" else MEASURED.get(key)
    if rows is None:
        raise InputError(f"There are no starting values for {OUTCOMES[plan.outcome].name} in this answer format.")
    unit = plan.typical_error if plan.outcome == "error" else 1
    if unit is None:
        raise InputError("Give the typical error of a final estimate, or choose a pilot.")
    return tuple(
        Noise.model_construct(people=people * unit, trials=trials * unit, items=items * unit, advice=advice * unit)
        for people, trials, items, advice in rows
    )


def effect_deviations(plan: SizePlan, *, reshapes: bool) -> dict[str, float]:
    """A change from the first answer has none, since its own standard deviations already hold them.

    If an arm `reshapes` confidence, its gain is a small balance of large gains and losses, so it varies still more.
    """
    effect = 0 if plan.of_change else plan.smallest_effect
    over_items = effect * (OVER_ITEMS_IN_ERROR if plan.outcome == "error" else OVER_ITEMS)
    if OUTCOMES[plan.outcome].scored_by_label:
        seen = plan.pilot.reliance_over_items if plan.pilot else 0
        over_items = effect * min(max(seen, OVER_ITEMS_IN_PERFORMANCE), MOST_OVER_ITEMS)
    if plan.outcome == "log-loss" and reshapes:
        over_items = max(over_items, math.sqrt(VARIANCE_PER_GAIN * effect))
    return {"effect_over_items": over_items, "effect_over_people": effect * OVER_PEOPLE}
