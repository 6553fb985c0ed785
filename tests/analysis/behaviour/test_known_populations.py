"""A few seeds of each case in `benchmarks.verdicts`, judged against the simulated people's true response."""

import pytest

from analysis.settings import Settings
from analysis.simulation import MISLEADING, POPULATIONS, Population, best_sigmoid, true_gain
from analysis.tables.trial_table import read_trials
from benchmarks.fooling import FOOLING
from benchmarks.verdicts import HELPED, run
from tests.fitting import optimised

pytestmark = pytest.mark.slow
both_models = pytest.mark.parametrize("model", ["adaptive", "paper"])


def holds_the_truth(each):
    return each.found.gain.low <= each.truth <= each.found.gain.high


@both_models
@pytest.mark.parametrize("name", ["under-use-0.02", "over-use-0.02"])
def test_a_real_gain_is_found_and_the_policy_gets_most_of_it(name, model):
    population = HELPED[name]
    runs = [run(population, 1000, Settings(model=model), seed) for seed in range(3)]
    found = [each.truth for each in runs if each.found.verdict == "gain"]
    assert len(found) >= 2
    assert sum(found) / len(found) >= 0.85 * true_gain(population, best_sigmoid(population, max_confidence=0.98))


@pytest.mark.parametrize("name", MISLEADING)
def test_no_gain_is_claimed_where_there_is_none(name):
    runs = [run(MISLEADING[name], items, Settings(), seed) for items in (32, 1000) for seed in range(3)]
    assert [each.found.verdict for each in runs].count("gain") == 0
    assert sum(map(holds_the_truth, runs)) >= 5


def test_distrust_of_any_departure_is_noticed_and_allowed_for():
    each = run(FOOLING["wary"], 1000, Settings(), 0)
    assert each.found.evidence.distrust_allowance > 0
    assert holds_the_truth(each)


def test_an_effect_on_later_first_answers_is_counted():
    runs = [run(FOOLING["complacent"], 1000, Settings(), seed) for seed in range(3)]
    assert all(each.found.verdict != "gain" for each in runs)
    assert sum(each.found.gain.estimate - each.truth for each in runs) / 3 < 0.004


def test_the_aligned_policy_is_credited_only_with_what_changing_sides_does_for_those_who_ignore_confidence():
    assert run(POPULATIONS["ignore-confidence"], 1000, Settings(policy="aligned"), 0).found.verdict != "gain"


@both_models
def test_no_gain_is_claimed_where_bolder_advice_would_be_copied_to_peoples_cost(model):
    # Plugging in the mean answer misses what the extreme ones cost, and so favours bolder advice.
    each = run(Population(weight=0.3, copies_advice=0.4, jumps_to_end=0.2), 1000, Settings(model=model), 0)
    assert holds_the_truth(each)
    assert each.found.verdict != "gain" or each.truth > 0


def test_seeing_the_first_answer_beats_the_best_possible_sigmoid():
    population = POPULATIONS["under-use"]
    runs = [run(population, 1000, Settings(policy="responsive"), seed) for seed in range(3)]
    assert all(each.truth >= 1.25 * true_gain(population, best_sigmoid(population)) for each in runs)


@pytest.mark.parametrize("name", ["few-items", "second-look", "adapting"])
def test_files_that_misled_an_earlier_release_get_no_gain(shared_data, name):
    path = shared_data.parent / "inputs" / f"{name}.csv"
    assert optimised(read_trials(path.read_bytes(), path.name), randomised=True).verdict != "gain"
