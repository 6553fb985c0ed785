"""Contrasts that a plan chooses, on simulated people."""

import numpy as np
import pytest

from analysis.records.plan import PlannedContrast
from analysis.settings import Settings
from analysis.stats.comparing.design import Design
from analysis.stats.planned import planned_effects
from benchmarks.arms import NUISANCES
from benchmarks.designs import Layout, simulate


def effects_in(trials):
    """The last two arms averaged against the first, and then one of them against the other."""
    design = Design.of(trials, Settings(randomised=True))
    first, second, third = design.arms
    contrasts = [
        PlannedContrast(name="averaged", weights={third: 0.5, first: -1, second: 0.5}),
        PlannedContrast(name="pair", weights={second: 1, third: -1}),
    ]
    return planned_effects(design, contrasts, ["weight-of-advice"])


@pytest.mark.parametrize("varies", ["between", "by_block", "by_trial"])
def test_a_planted_effect_is_found_in_its_own_contrast_with_its_sign(varies):
    averaged, pair = effects_in(simulate(Layout((3,), varies), planted=np.array([0, 1, 1])))
    assert averaged.low > 0 and pair.low < 0 < pair.high
    assert averaged.p_holm == pytest.approx(2 * averaged.p_value)
    assert averaged.within_people == (varies != "between")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("varies", "nuisance"), [("between", "unequal"), ("between", "item effects"), ("by_block", "practice")]
)
def test_with_nothing_planted_about_one_plan_in_twenty_finds_anything(varies, nuisance):
    studies = (simulate(Layout((3,), varies), NUISANCES[nuisance], seed, people=60) for seed in range(600))
    rate = np.mean([any(each.p_holm <= 0.05 for each in effects_in(trials)) for trials in studies])
    assert 0.01 <= rate <= 0.08
