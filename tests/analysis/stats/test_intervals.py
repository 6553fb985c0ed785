import numpy as np
import pytest
from scipy import stats

from analysis.stats.intervals import Estimate, answer_bin, binned_estimate, mean_estimate


def test_with_equal_trials_the_interval_is_the_t_interval_of_peoples_means():
    values = np.random.default_rng(0).normal(size=(9, 1)) + np.random.default_rng(1).normal(size=(9, 20))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert mean_estimate(values.ravel(), np.repeat(np.arange(9), 20)) == pytest.approx((values.mean(), *expected))


def test_repeating_everyones_trials_does_not_narrow_the_interval():
    values, person = np.array([1.0, 0, 0, 1, 1, np.nan]), np.array([0, 0, 1, 2, 2, 3])
    assert mean_estimate(np.tile(values, 50), np.tile(person, 50)) == pytest.approx(mean_estimate(values, person))


def test_there_is_no_interval_without_people_who_differ():
    assert mean_estimate(np.array([0.0, 1.0]), np.array([4, 4])) == Estimate(0.5)
    assert mean_estimate(np.array([1.0, 1.0]), np.array([0, 1])) == Estimate(1)
    assert mean_estimate(np.array([np.nan]), np.array([0])) == Estimate(None)


def test_answer_bins_are_equal_and_alike_on_both_sides():
    answers = np.arange(-100, 101) / 100
    expected = stats.binned_statistic(answers, answers, bins=21, range=(-1, 1)).binnumber - 1
    assert answer_bin(answers).tolist() == expected.tolist() == (20 - answer_bin(-answers)).tolist()


def test_a_binned_mean_counts_each_bin_once():
    assert binned_estimate(np.array([1.0, 1, 1, 0]), np.array([3, 3, 3, 20]), np.arange(4)).value == 0.5


def test_binned_intervals_cover_the_truth():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(30), 32)
    covered = []
    for _ in range(400):
        bins = rng.choice(5, len(person), p=[0.05, 0.1, 0.15, 0.3, 0.4])
        estimate = binned_estimate(bins + rng.normal(size=30)[person] + rng.normal(size=len(person)), bins, person)
        covered.append(estimate.low < 2 < estimate.high)
    assert 0.92 < np.mean(covered) < 0.98
