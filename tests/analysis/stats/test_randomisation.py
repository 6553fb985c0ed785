import numpy as np
import polars as pl
import pytest

from analysis.data.trials import DRAW_SCHEMA, Trials
from analysis.policies.exploration import explore
from analysis.policies.kinds import PRESETS, Aligned, Responsive
from analysis.simulation import Population, simulate_trials
from analysis.stats.randomisation import Explored, what_was_randomised
from tests.analysis.arm_studies import arm, study
from tests.fitting import altered

PLAIN = simulate_trials(Population(), 80)
EXPLORING = simulate_trials(Population(), 80, explores=True)
NOISE = np.random.default_rng(0).choice([-0.4, 0, 0, 0.4], len(PLAIN))
DESIGNS = {
    "exploring": (EXPLORING, "between_people"),
    "two arms": (study(arm("a", people=40), arm("b", "paper", 40, seed=1)), "between_people"),
    "noise": (altered(PLAIN, advice_shown=(PLAIN["advice"] + NOISE).clip(-1, 1).round(2)), "within_people"),
    "nothing altered": (PLAIN, "no"),
    "a policy for each task": (study(arm("a", task="A"), arm("b", "paper", seed=1, task="B")), "no"),
} | {
    f"one {policy.kind} policy for all": (simulate_trials(Population(), 80, policy=policy), "no")
    for policy in (
        PRESETS["paper"],
        PRESETS["step-0.50"],
        Responsive(alpha=2, beta=0.2, stretch=(0, 1), shift=(0, 0.3)),
    )
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_trials_show_what_was_randomised(name):
    trials, expected = DESIGNS[name]
    assert what_was_randomised(trials, stated=True) == expected


def test_a_policy_that_follows_each_persons_first_answers_is_no_randomisation_between_people():
    policy = Aligned(advice_weights=(0, 0, 1), answer_weights=(0, 1, 0.5))
    assert what_was_randomised(simulate_trials(Population(), 80, policy=policy), stated=True) != "between_people"


def test_departures_count_as_random_only_if_that_is_stated_or_the_draws_are_recorded():
    assert what_was_randomised(EXPLORING, stated=False) == "between_people"
    assert what_was_randomised(Trials.of(EXPLORING.table.drop(DRAW_SCHEMA)), stated=False) == "no"


def test_the_explored_range_holds_the_draws_and_not_the_papers_curve():
    explored, advice = Explored.of(EXPLORING, "between_people"), EXPLORING["advice"]
    assert explored.share_outside(explore(advice, 0.8)) == explored.share_outside(explore(advice, -0.8)) == 0
    assert explored.share_outside(PRESETS["step-0.95"].show(advice)) > 0.2
    assert explored.share_outside(-advice) > 0.9


def test_unnamed_items_are_told_apart_only_by_task_and_advice():
    trials = altered(
        Trials(PLAIN.table.head(5)),
        item=pl.Series(["x", "x", "", "", ""]),
        task=pl.Series(["a", "b", "a", "a", "b"]),
        advice=pl.Series([0.1, 0.2, 0.5, 0.5, 0.5]),
    )
    assert (trials.item.tolist(), trials.items_are_named) == ([0, 0, 1, 1, 2], False)


def test_the_mean_of_earlier_trials_follows_each_person_in_order():
    trials = altered(
        Trials(PLAIN.table.head(5)), participant=pl.Series(list("abaab")), position=pl.Series([3, 1, 1, 2, 2])
    )
    assert trials.earlier_mean(np.array([9.0, 5, 2, 4, 7])).tolist() == [3, 0, 0, 2, 5]
