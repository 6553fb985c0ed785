import numpy as np
import polars as pl
import pytest

from analysis.records.context import StudyContext
from analysis.settings import Settings
from analysis.simulation import Items
from analysis.stats.arms import compare_arms
from benchmarks.arms import cases, rejections
from tests.analysis.arm_studies import arm, study


def compare(*arms, **context):
    return compare_arms(study(*arms), Settings(), StudyContext(**context))


def test_an_effect_is_found_and_corrected_over_the_arms():
    comparison = compare(arm("a", "step-0.95", 80), arm("b", people=80, seed=1), arm("c", people=80, seed=2))
    bold, same = comparison.of("activation")
    assert (comparison.baseline_arm, bold.arm, same.arm) == ("b", "a", "c")
    assert 0 < bold.low < bold.estimate < bold.high
    assert bold.p_holm == pytest.approx(2 * bold.p_value) and bold.p_holm < 0.05 < same.p_holm
    assert bold.low <= bold.on_these_items.low < bold.on_these_items.high <= bold.high


def test_few_items_on_which_an_arm_helps_and_harms_by_turns_show_no_effect_on_new_ones():
    rejected = rejections(cases()["helps some items and harms others"], items=32, studies=30)
    assert rejected["new_items"] <= 0.1 and rejected["these_items"] > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("name", cases())
def test_with_no_effect_on_the_population_of_items_few_studies_reject(name):
    assert rejections(cases()[name], items=16, studies=300)["new_items"] <= 0.065


def test_better_advice_in_one_arm_is_an_effect_and_not_adjusted_away():
    pool = Items.draw(64, np.random.default_rng(0))
    perfect = Items(pool.label, 0.9 * (2 * pool.label - 1), pool.quirk)
    effect = compare(arm("a", people=40, pool=pool), arm("b", people=40, seed=1, pool=perfect)).of("accuracy")[0]
    assert effect.low > 0.03


def test_one_item_allows_no_claim_about_others():
    pool = Items(np.array([1]), np.array([0.3]), np.zeros(1))
    arms = arm("a", people=200, trials=1, pool=pool), arm("b", "step-0.95", 200, seed=1, trials=1, pool=pool)
    effect = compare(*arms).of("log-loss")[0]
    assert (effect.items, effect.low, effect.p_value) == (1, None, 1)
    assert effect.on_these_items.high < 0


def test_the_context_or_else_a_name_chooses_the_baseline():
    arms = arm("a"), arm("Control", "paper", seed=1)
    assert compare(*arms).baseline_arm == "Control"
    chosen = compare(*arms, baseline_arm="a", primary_outcome="accuracy")
    assert (chosen.baseline_arm, chosen.primary_outcome) == ("a", "accuracy")


def test_a_task_that_only_one_arm_took_is_left_out():
    shared = arm("baseline", task="art"), arm("b", seed=1, task="art")
    beside = compare(*shared, arm("baseline", "paper", seed=2, task="cities"))
    for found, alone in zip(beside.effects, compare(*shared).effects, strict=True):
        # The other task's items add zeros to a sum, which can move its last digit.
        assert found.on_these_items == alone.on_these_items
        assert found.model_dump(exclude={"on_these_items", "adjusted_for"}) == pytest.approx(
            alone.model_dump(exclude={"on_these_items", "adjusted_for"}), abs=1e-12
        )


def test_swapping_the_options_changes_no_effect():
    arms = arm("a"), arm("b", "paper", seed=1)
    values = pl.col("response_1", "advice", "advice_shown", "response_2")
    swapped = compare(*(each.with_columns(-values, label=1 - pl.col("label")) for each in arms))
    for before, after in zip(compare(*arms).effects, swapped.effects, strict=True):
        assert (after.estimate, after.low, after.p_value) == pytest.approx(
            (before.estimate, before.low, before.p_value)
        )


@pytest.mark.parametrize(
    ("arms", "context", "note"),
    [
        ([arm("a")], {}, "only one arm"),
        ([arm("a"), arm("b", people=1, seed=1)], {}, "need two people"),
        ([arm("a", task="art"), arm("b", seed=1, task="cities")], {}, "shared task"),
        ([arm("a"), arm("b", seed=1)], {"baseline_arm": "c"}, "has no trials"),
    ],
)
def test_arms_that_cannot_be_compared_say_why(arms, context, note):
    comparison = compare(*arms, **context)
    assert comparison.effects == []
    assert note in comparison.notes[0]
