import numpy as np
import pytest
from scipy import stats

from analysis.errors import InputError
from analysis.records.fitted import Gain, Optimisation, Variation
from analysis.stats.power import Forecast, Terms, plan_study

VARIATION = Variation(people=0.002, items=0.005)


def gain(estimate, error):
    return Gain(estimate=estimate, low=estimate - 1.96 * error, high=estimate + 1.96 * error)


def planned(estimate=0.012, error=0.003, **terms):
    found = Optimisation.model_construct(
        gain=gain(estimate, error), gain_on_these_items=gain(0.03, error), variation=VARIATION, trials_per_person=32
    )
    return plan_study(found, Terms(**{"dropout": 0.2, "cost_cents": 300} | terms))


def test_power_is_averaged_over_the_uncertainty_of_the_gain():
    error = np.sqrt(2 * 0.002 / 400 + 0.005 / 1000)
    gains = np.random.default_rng(0).normal(*Forecast(gain(0.012, 0.004), VARIATION, 32).belief, 100_000)
    sure, unsure = (Forecast(gain(0.012, doubt), VARIATION, 32).power(400, 1000) for doubt in (0, 0.004))
    assert sure == pytest.approx(stats.norm.cdf(0.012 / error - 1.96), abs=0.005)
    assert unsure == pytest.approx(stats.norm.cdf(gains / error - 1.96).mean(), abs=0.005)
    assert unsure < sure - 0.05


def test_a_gain_that_only_just_cleared_zero_is_planned_for_as_a_smaller_one():
    marginal, clear = (Forecast(gain(estimate, 0.004), VARIATION, 32).belief[0] for estimate in (0.008, 0.024))
    assert (marginal, clear) == pytest.approx((0.005, 0.024), abs=0.0002)


def test_more_people_cannot_make_up_for_few_items():
    forecast = Forecast(gain(0.012, 0), VARIATION, 32)
    assert forecast.power(10_000, 32) < 0.2 < 0.99 < forecast.power(10_000, 3000)


def test_the_plan_advises_the_smallest_study_with_enough_power():
    plan = planned(items=1500)
    advised, people = plan.advised, plan.advised.people_per_arm
    assert plan.advised_items == 1500 and advised in plan.rows
    assert Forecast(gain(0.012, 0.003), VARIATION, 32).power(people - 10, 1500) < 0.8 <= advised.powers[1500]
    assert (advised.to_recruit, advised.cost_cents) == (2 * np.ceil(people / 0.8), 300 * advised.to_recruit)


def test_too_few_items_at_hand_are_named_and_more_are_advised():
    plan = planned(items=50)
    assert plan.advised_items == 1000
    assert "On the 50 at hand" in plan.reason


def test_further_arms_need_more_people_in_each_for_the_same_power():
    two, six = (planned(items=3000, arms=arms).advised for arms in (2, 6))
    assert six.people_per_arm > 1.3 * two.people_per_arm
    assert six.powers[3000] == pytest.approx(0.8, abs=0.01)


def test_reusing_the_items_plans_for_them_alone():
    plan = planned(reuse_items=True)
    assert plan.advised.people_per_arm < 100 and "says nothing about others" in plan.reason


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"budget_cents": 100}, "No affordable study"),
        ({"estimate": 0.001}, "too small, or too uncertain"),
        ({"error": 0.02}, "too small, or too uncertain"),
        ({"estimate": -0.02}, "too small, or too uncertain"),
    ],
)
def test_the_plan_says_when_no_study_is_worth_running(options, reason):
    plan = planned(**options)
    assert plan.advised is None
    assert reason in plan.reason
    assert plan.rows


@pytest.mark.parametrize(
    "options", [{"dropout": 1}, {"dropout": -0.1}, {"cost_cents": -1}, {"budget_cents": -1}, {"arms": 1}]
)
def test_impossible_plans_are_refused(options):
    with pytest.raises(InputError):
        planned(**options)
