import numpy as np
import pytest
from scipy import stats

from analysis.errors import InputError
from analysis.records.fitted import Optimisation, PowerPoint
from analysis.stats.power import plan_study, simulate_power


def power_by_size(effect):
    before, noise = np.random.default_rng(0).normal(size=(2, 5000))
    return {point.people_per_arm: point for point in simulate_power(before, before + noise, before + noise, effect, 0)}


def test_power_agrees_with_the_formula_for_normal_outcomes():
    curve = power_by_size(0.3)
    for size in (20, 50, 200, 750):
        expected = stats.norm.sf(1.96 - np.array([0.3, 0.15]) * np.sqrt(size / 2))
        assert [curve[size].power, curve[size].power_at_half] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("effect", [0, -1])
def test_without_a_gain_the_test_rejects_one_time_in_twenty(effect):
    assert all(0.03 < point.power < 0.07 for point in power_by_size(effect).values())


def planned(powers=(0.5, 0.85, 0.99), verdict="gain", **options):
    sizes = zip((50, 100, 200), powers, strict=True)
    curve = [PowerPoint(people_per_arm=size, power=power, power_at_half=power / 2) for size, power in sizes]
    optimisation = Optimisation.model_construct(power_curve=curve, verdict=verdict)
    return plan_study(optimisation, **{"dropout": 0.2, "cost_cents": 300, "budget_cents": None} | options)


def test_the_plan_advises_the_smallest_study_with_enough_power():
    advised = planned(budget_cents=75_000).advised
    assert (advised.people_per_arm, advised.to_recruit, advised.cost_cents) == (100, 250, 75_000)


def test_a_further_arm_needs_a_larger_study():
    optimisation = Optimisation.model_construct(power_curve=list(power_by_size(0.3).values()), verdict="gain")
    two, three = (plan_study(optimisation, dropout=0, cost_cents=1, budget_cents=None, arms=n).advised for n in (2, 3))
    assert (two.to_recruit, three.to_recruit) == (2 * 200, 3 * 250)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"budget_cents": 74_999}, "No affordable study"),
        ({"powers": (0.1, 0.2, 0.3)}, "so small an effect"),
        ({"verdict": "no_evidence"}, "no evidence"),
    ],
)
def test_the_plan_says_when_no_study_is_worth_running(options, reason):
    plan = planned(**options)
    assert plan.advised is None
    assert reason in plan.reason
    assert len(plan.rows) == 3


@pytest.mark.parametrize(
    "options", [{"dropout": 1}, {"dropout": -0.1}, {"cost_cents": -1}, {"budget_cents": -1}, {"arms": 1}]
)
def test_impossible_plans_are_refused(options):
    with pytest.raises(InputError):
        planned(**options)
