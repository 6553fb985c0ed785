import numpy as np
import pytest
from scipy import stats

from analysis.stats import measures
from analysis.stats.intervals import (
    Clusters,
    Estimate,
    answer_bin,
    binned_estimate,
    ece_estimate,
    mean_estimate,
    share_estimate,
)


def clusters(person, item=None):
    """Without items, every trial has one of its own."""
    item = np.arange(len(person)) if item is None else np.asarray(item)
    return Clusters(np.asarray(person), item, np.asarray(person) * (item.max() + 1) + item)


def crossed(people, items):
    return clusters(np.repeat(np.arange(people), items), np.tile(np.arange(items), people))


def test_on_fresh_items_the_interval_is_about_the_t_interval_of_peoples_means():
    values = np.random.default_rng(0).normal(size=(9, 1)) + np.random.default_rng(1).normal(size=(9, 20))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    found = mean_estimate(values.ravel(), clusters(np.repeat(np.arange(9), 20)))
    assert found == pytest.approx((values.mean(), *expected), abs=1e-3)


def test_repeating_everyones_trials_does_not_narrow_the_interval():
    values, person, item = np.array([1.0, 0, 0, 1, 1, np.nan]), [0, 0, 1, 2, 2, 3], [0, 1, 2, 0, 3, 1]
    repeated = mean_estimate(np.tile(values, 50), clusters(person * 50, item * 50))
    assert repeated == pytest.approx(mean_estimate(values, clusters(person, item)))


@pytest.mark.parametrize(("people", "items"), [(200, 12), (12, 200), (30, 30)])
def test_intervals_cover_the_mean_over_new_people_and_new_items(people, items):
    rng, groups = np.random.default_rng(0), crossed(people, items)
    draws = (sum(rng.normal(size=shape) for shape in ((people, 1), items, (people, items))) for _ in range(500))
    estimates = [mean_estimate(values.ravel(), groups) for values in draws]
    assert 0.93 < np.mean([low < 0 < high for _, low, high in estimates]) < 0.975


def test_the_share_of_right_advice_on_few_items_is_covered_too():
    rng, groups = np.random.default_rng(0), crossed(20, 32)
    estimates = [share_estimate(np.tile(rng.random(32) < 0.85, 20).astype(float), groups) for _ in range(500)]
    assert np.mean([each.low is not None and each.low < 0.85 < each.high for each in estimates]) > 0.93


@pytest.mark.parametrize(("overconfidence", "items"), [(0, 32), (0, 1000), (0.1, 1000)])
def test_the_interval_of_ece_covers_the_true_error_even_where_that_is_nothing(overconfidence, items):
    rng, groups, covered = np.random.default_rng(0), crossed(4, items), []
    for _ in range(100):
        confidence = rng.uniform(0.5, 1, items)
        answer, label = 2 * confidence - 1, rng.random(items) < confidence - overconfidence
        found = ece_estimate(*measures.calibration_gaps(np.tile(answer, 4), np.tile(label, 4)), groups)
        assert found.value == pytest.approx(measures.ece(answer, label))
        covered.append(found.low <= overconfidence <= found.high)
    assert np.mean(covered) >= 0.93


def test_there_is_no_interval_without_people_and_items_that_differ():
    assert mean_estimate(np.array([0.0, 1.0]), clusters([4, 4])) == Estimate(0.5)
    assert mean_estimate(np.array([0.0, 1.0]), clusters([0, 1], [3, 3])) == Estimate(0.5)
    assert mean_estimate(np.array([1.0, 1.0]), clusters([0, 1])) == Estimate(1)
    assert mean_estimate(np.array([np.nan]), clusters([0])) == Estimate(None)


def test_answer_bins_are_equal_and_alike_on_both_sides():
    answers = np.arange(-100, 101) / 100
    expected = stats.binned_statistic(answers, answers, bins=21, range=(-1, 1)).binnumber - 1
    assert answer_bin(answers).tolist() == expected.tolist() == (20 - answer_bin(-answers)).tolist()


def test_a_binned_mean_counts_each_bin_once():
    assert binned_estimate(np.array([1.0, 1, 1, 0]), np.array([3, 3, 3, 20]), clusters(range(4))).value == 0.5


def test_binned_intervals_cover_the_truth():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(30), 32)
    covered = []
    for _ in range(400):
        bins = rng.choice(5, len(person), p=[0.05, 0.1, 0.15, 0.3, 0.4])
        estimate = binned_estimate(
            bins + rng.normal(size=30)[person] + rng.normal(size=len(person)), bins, clusters(person)
        )
        covered.append(estimate.low < 2 < estimate.high)
    assert 0.92 < np.mean(covered) < 0.98
