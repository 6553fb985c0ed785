import numpy as np
import pytest
from scipy import stats

from analysis.simulation import POPULATIONS, simulate_trials
from analysis.stats import measures
from analysis.stats.comparing.permutation import holm, permutation_test
from analysis.stats.intervals import ALPHA


def study(sizes, columns=1, effect=0.0, spread=1.0, seed=0):
    rng, treated = np.random.default_rng(seed), np.repeat([False, True], sizes)
    before = rng.normal(size=(len(treated), columns))
    noise = rng.normal(size=before.shape) * np.where(treated, spread, 1)[:, None]
    return 2 * before + noise + effect * treated[:, None], before, treated


def test_the_estimate_is_that_of_an_analysis_of_covariance():
    after, before, treated = study((12, 20), effect=0.7)
    control = np.arange(32)[:, None] % 3 == 0
    coefficients = np.linalg.lstsq(np.column_stack([treated, np.ones(32), before, control]), after)[0]
    assert permutation_test(after, before, treated, controls=control).estimate == pytest.approx(coefficients[0])


def test_the_p_value_agrees_with_scipys_exact_test():
    after, before, treated = study((6, 8), effect=0.8)
    line = stats.linregress(before[:, 0], after[:, 0])
    residuals = (after - line.slope * before - line.intercept)[:, 0]
    exact = stats.permutation_test(
        (residuals[treated], residuals[~treated]),
        lambda a, b, axis: abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic),
        alternative="greater",
    )
    assert permutation_test(after, before, treated, permutations=39_999).p_value == pytest.approx(
        exact.pvalue, abs=0.01
    )


def test_arms_that_differed_before_any_advice_show_no_effect():
    after, before, treated = study((25, 25), columns=500)
    head_start = treated[:, None] * 0.5
    test = permutation_test(after + 2 * head_start, before + head_start, treated, permutations=199)
    assert abs(test.estimate.mean()) < 0.05
    assert (test.p_value <= ALPHA).mean() < 0.07


@pytest.mark.parametrize(("sizes", "spread"), [((25, 25), 1), ((60, 20), 3)])
def test_the_interval_covers_the_effect_and_agrees_with_the_p_value(sizes, spread):
    test = permutation_test(*study(sizes, 1500, effect=0.5, spread=spread), permutations=399)
    assert 0.925 < ((test.low < 0.5) & (test.high > 0.5)).mean() < 0.975
    assert (((test.low > 0) | (test.high < 0)) == (test.p_value <= ALPHA)).all()


def test_too_few_people_or_no_variation_give_no_interval():
    assert np.isnan(permutation_test(*study((3, 3), effect=9)).low).all()
    same = permutation_test(np.ones((20, 1)), np.ones((20, 1)), np.arange(20) < 10)
    assert (same.estimate[0], same.p_value[0]) == (0, 1)
    assert np.isnan(same.low).all()


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.9, 0.6])) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


@pytest.mark.slow
def test_with_no_effect_about_one_study_in_twenty_rejects():
    p_values = []
    for batch in range(10):
        trials = simulate_trials(POPULATIONS["under-use"], 50 * 200, seed=batch)
        for measure in (measures.log_loss, measures.accuracy):
            after, before = (
                measure(trials[answer], trials["label"]).reshape(50, 200, 32).mean(axis=2)
                for answer in ("response_2", "response_1")
            )
            p_values.append(permutation_test(after, before, np.arange(50) < 25, seed=batch).p_value)
    rejected = (np.reshape(p_values, (10, 2, 200)) <= ALPHA).mean(axis=(0, 2))
    assert ((rejected > 0.03) & (rejected < 0.07)).all(), rejected
