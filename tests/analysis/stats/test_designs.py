import numpy as np
import polars as pl
import pytest
from scipy import stats

from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.records.context import Condition, StudyContext
from analysis.settings import Settings
from analysis.stats.arms import compare_arms
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import Sample
from analysis.stats.comparing.regression import fit_contrast
from analysis.stats.scales import cronbach_alpha
from analysis.stats.subgroups import check_subgroup
from analysis.summary import describe
from benchmarks.arms import LAYOUTS, NUISANCES, rejected_by_kind
from benchmarks.designs import Layout, Nuisance, simulate

IN_B = pl.col("arm") == "b"
RIGHT = 2.0 * pl.col("label") - 1


def changed(trials, **columns):
    return Trials.of(trials.table.with_columns(**columns), trials.ratings)


def effect(trials, outcome, randomised=True, **context):
    return compare_arms(trials, Settings(randomised=randomised), StudyContext(**context)).of(outcome)[0]


def test_the_contrast_is_welchs_test_between_people_and_the_paired_test_within():
    means = np.random.default_rng(0).normal(size=(30, 2)) * [1, 3]
    paired, fit = (
        stats.ttest_rel(*means.T[::-1]),
        fit_contrast(means, np.array([-1, 1]), order=[]),
    )
    assert (fit.error.p_value(fit.estimate), fit.error.freedom) == pytest.approx((paired.pvalue, 29))
    means[:10, 1] = means[10:, 0] = np.nan
    fit = fit_contrast(means, np.array([-1, 1]), order=[])
    welch = stats.ttest_ind(means[10:, 1], means[:10, 0], equal_var=False)
    assert not fit.within and fit.estimate / fit.error.variance**0.5 == pytest.approx(welch.statistic)


@pytest.mark.parametrize("varies", ["by_block", "by_trial"])
def test_a_within_person_design_is_compared_within_people(varies):
    trials = simulate(Layout(varies=varies), people=40, planted=np.array([0, 0.4]))
    comparison = compare_arms(trials, Settings(), StudyContext(primary_outcome="weight-of-advice"))
    found = comparison.of("weight-of-advice")[0]
    assert comparison.conditions_vary == varies and comparison.notes == []
    assert found.within_people and not found.adjusted_for_first_answers and found.low > 0
    assert len(comparison.first_block) == (varies == "by_block")


def test_practice_is_not_taken_for_an_effect_when_one_order_is_commoner():
    trials = simulate(Layout(varies="by_block"), Nuisance(practice=3), people=300)
    times = trials.table.group_by("arm").agg(pl.col("response_2_ms").log().mean()).sort("arm")["response_2_ms"]
    assert times[1] - times[0] > 0.15 and abs(effect(trials, "time").estimate) < 0.04


def test_one_order_for_everyone_is_named_as_a_confound():
    trials = simulate(Layout(varies="by_block"), people=20)
    fixed = changed(trials, arm=pl.col("block"))
    assert "cannot be told from practice" in compare_arms(fixed, Settings(), StudyContext()).notes[0]


def test_an_arm_without_advice_is_compared_in_what_it_defines_and_the_rest_with_each_other():
    unadvised = pl.when(pl.col("arm") != "a")
    trials = changed(
        simulate(Layout((3,)), people=90),
        response_1=unadvised.then("response_1"),
        advice_shown=unadvised.then("advice_shown"),
        response_2=unadvised.then("response_2").otherwise("response_1"),
    )
    comparison = compare_arms(trials, Settings(), StudyContext(baseline_arm="a"))
    assert [(each.arm, each.low > 0, each.adjusted_for_first_answers) for each in comparison.of("agreement")] == [
        ("b", True, False),
        ("c", True, False),
    ]
    assert [(each.arm, each.baseline_arm) for each in comparison.of("switch-rate")] == [("c", "b")]


def test_what_an_arm_teaches_people_is_not_adjusted_away():
    plain = simulate(Layout(), people=100)
    taught = {
        name: pl.when(IN_B & (pl.col("position") > 8)).then(0.5 * RIGHT).otherwise(name)
        for name in ("response_1", "response_2")
    }
    trials = changed(plain, **taught)
    accuracy = [arm.observed.accuracy_after for arm in describe(trials, Settings()).arms]
    whole = pytest.approx(accuracy[1] - accuracy[0], abs=0.02)
    assert effect(trials, "accuracy").estimate == whole
    assert effect(trials, "accuracy", False, conditions={"b": Condition(feedback=True)}).estimate == whole
    recorded = changed(trials, feedback=pl.when(IN_B).then(pl.lit("trial")).otherwise(pl.lit("none")))
    assert effect(recorded, "accuracy", False).estimate == whole
    assert "clearly differed from the baseline's" in compare_arms(trials, Settings(), StudyContext()).notes[0]
    assert effect(plain, "accuracy").adjusted_for_first_answers


def test_crossed_factors_give_the_planted_main_effects_and_interaction():
    # Log time rises by half of what is planted.
    trials = simulate(Layout((2, 2)), people=400, planted=np.array([0, 0, 0.4, 1.6]))
    found = compare_arms(trials, Settings(), StudyContext()).of_factors("time")
    assert [each.factors for each in found] == [["x"], ["y"], ["x", "y"]]
    assert all(
        each.low < planted < each.high and each.low > 0 for each, planted in zip(found, (0.5, 0.3, 0.6), strict=True)
    )


def test_a_mixed_design_compares_each_factor_as_it_varied():
    found = describe(simulate(Layout((2, 2, 2), "by_trial", mixed=True), people=24), Settings())
    for effects in (found.comparison.of_factors("accuracy"), found.scales[0].factor_effects):
        assert len(effects) == 7 and [each.factors for each in effects if not each.within_people] == [["x"]]


def test_one_wild_estimate_decides_nothing():
    trials = simulate(Layout(answer_format="estimate"), people=60, planted=np.array([0, 1.5]))
    wild = changed(trials, estimate_2=pl.when(IN_B & IN_B.is_first_distinct()).then(1e12).otherwise("estimate_2"))
    calm, found = (describe(each, Settings()) for each in (trials, wild))
    assert found.observed.error_after > 1e8 and found.comparison.primary_outcome == "error"
    before, after = (each.comparison.of("error")[0] for each in (calm, found))
    assert after.high < 0 and after.estimate == pytest.approx(before.estimate, rel=0.05)


def test_an_outcome_that_the_data_lack_gives_way_to_the_formats_own():
    trials = simulate(Layout(answer_format="choice"), people=10)
    comparison = compare_arms(trials, Settings(), StudyContext(primary_outcome="log-loss"))
    assert comparison.primary_outcome == "accuracy" and "log loss is not defined" in comparison.notes[0]


def test_a_trend_is_found_in_its_own_arm_and_dropout_makes_none():
    trials = simulate(Layout(), Nuisance(dropout=True), people=200)
    slower = changed(trials, response_2_ms=pl.col("response_2_ms") * (IN_B * 0.02 * pl.col("position")).exp())
    level, rising = (each for each in describe(slower, Settings()).trends if each.outcome == "time")
    assert level.low < 0 < level.high and 0.1 < rising.low < 0.2 < rising.high
    assert rising.baseline_arm == "a" and rising.against_baseline.low > 0


def test_a_scale_has_its_score_by_arm_a_test_and_its_reliability():
    trials = simulate(Layout(), people=80, planted=np.array([0, 1]))
    (scale,) = describe(trials, Settings()).scales
    means = trials.ratings.group_by("arm").agg(pl.col("value").mean()).sort("arm")["value"]
    assert [arm.mean for arm in scale.arms] == pytest.approx(means.to_list())
    assert scale.effects[0].estimate == pytest.approx(means[1] - means[0]) and scale.effects[0].low > 0
    covariance = np.cov(trials.ratings["value"].to_numpy().reshape(-1, 4).T)
    assert (scale.questions, scale.alpha) == (4, pytest.approx(4 / 3 * (1 - covariance.trace() / covariance.sum())))
    assert cronbach_alpha(np.ones((5, 3))) is None


def test_a_rating_of_the_whole_sitting_is_not_compared_within_people():
    trials = simulate(Layout(varies="by_block"), people=12)
    (scale,) = describe(Trials.of(trials.table, trials.ratings.with_columns(arm=pl.lit(""))), Settings()).scales
    assert (scale.arms, scale.effects, scale.overall.participants) == ([], [], 12)


def test_a_subgroup_has_its_own_effect_and_a_test_against_the_first():
    hard = pl.col("item").cast(int) % 2 == 1
    slower = pl.col("response_2_ms") * pl.when(hard & IN_B).then(2).otherwise(1)
    trials = changed(simulate(Layout(), people=60), hard=hard, response_2_ms=slower)
    (found,) = describe(trials, Settings(by="hard"), StudyContext(primary_outcome="time")).subgroups
    assert [(group.value, group.effects[0].low > 0) for group in found.groups] == [("false", False), ("true", True)]
    assert found.interactions[0].low < np.log(2) < found.interactions[0].high
    with pytest.raises(InputError, match=r"no column 'herd'.*'hard'"):
        check_subgroup(trials, "herd")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "nuisance"),
    [
        ("own items", "plain"),
        ("between", "unequal"),
        ("by block", "practice"),
        ("by trial", "carry-over"),
        ("2 x 2", "item effects"),
        ("estimates", "dropout"),
    ],
)
def test_with_nothing_planted_few_tests_reject(layout, nuisance):
    rejected = rejected_by_kind(LAYOUTS[layout], NUISANCES[nuisance], studies=40, people=48)
    assert 0.01 < rejected["new_items"].mean() < 0.075


@pytest.mark.parametrize("multiple", [-1, 0.5])
def test_a_shuffled_contrast_follows_the_sign_and_size_of_its_weights(multiple):
    design = Design.of(simulate(Layout(), people=30, planted=np.array([0, 0.4])), Settings())
    weights = np.array([-1.0, 1.0])
    usual, scaled = Sample.of(design, list(design.arms.items())).compare("accuracy", [weights, multiple * weights])
    for one, other in ((usual.these_items, scaled.these_items), (usual.new_items, scaled.new_items)):
        assert [other.low, other.high] == pytest.approx(sorted([multiple * one.low, multiple * one.high]))
        assert other.p_value == pytest.approx(one.p_value)


def test_an_effect_names_what_it_was_adjusted_for():
    between, within = (simulate(Layout(varies=varies), people=60) for varies in ("between", "by_trial"))
    assert effect(between, "accuracy").adjusted_for == ["accuracy_before", "advice_accuracy", "item"]
    assert {"previous_arm", "participant", "earlier_trials"} < set(effect(within, "accuracy").adjusted_for)
