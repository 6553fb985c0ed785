"""Whole runs on simulated people, judged against their true response."""

import numpy as np
import pytest

from analysis.behaviour.fitting import splits
from analysis.behaviour.fitting.ensemble import DESIGNS, fit_ensembles
from analysis.behaviour.fitting.threads import one_thread
from analysis.behaviour.models.observations import Observations
from analysis.behaviour.optimising.crossfit import CrossFit
from analysis.settings import Settings
from analysis.simulation import POPULATIONS, Population, best_sigmoid, simulate_trials, true_gain, true_power
from tests.fitting import optimised, quietly

pytestmark = pytest.mark.slow
both_models = pytest.mark.parametrize("model", ["adaptive", "paper"])


@both_models
@pytest.mark.parametrize("name", ["under-use", "over-use"])
def test_the_recommended_policy_gets_most_of_the_best_sigmoids_gain(name, model):
    population = POPULATIONS[name]
    result = optimised(simulate_trials(population, 250), model=model)
    assert true_gain(population, result.recommended_policy) >= 0.85 * true_gain(population, best_sigmoid(population))


@both_models
def test_few_seeds_claim_a_gain_for_people_who_ignore_confidence(model):
    population, claims = POPULATIONS["ignore-confidence"], {"sigmoid": 0, "responsive": 0}
    for seed in range(20):
        # The verdict rests on the two halves alone, so the rest of a run is left out.
        trials, settings = simulate_trials(population, 250, seed=seed), Settings(model=model, seed=seed)
        seen, parts = Observations.of(trials, settings.activation_threshold), splits.policy_parts(250, seed)
        with one_thread():
            halves = fit_ensembles(DESIGNS[model], seen, {name: parts[name] for name in splits.HALVES}, quietly)
            cross = CrossFit(trials, seen, halves, settings)
            for kind in claims:
                claims[kind] += cross.gain(cross.fitted(Settings(policy=kind))).low > settings.min_gain
    assert max(claims.values()) <= 2


def test_the_aligned_policy_is_credited_only_with_what_changing_sides_does_for_them():
    population = POPULATIONS["ignore-confidence"]
    result = optimised(simulate_trials(population, 250), policy="aligned")
    assert result.gain.low <= true_gain(population, result.fitted_policy) <= result.gain.high


@both_models
def test_no_gain_is_claimed_where_bolder_advice_would_be_copied_to_peoples_cost(model):
    # Plugging in the mean answer misses what the extreme ones cost, and so favours bolder advice.
    population = Population(weight=0.3, copies_advice=0.4, jumps_to_end=0.2)
    result = optimised(simulate_trials(population, 400), model=model)
    assert result.gain.low <= true_gain(population, result.fitted_policy) <= result.gain.high
    assert true_gain(population, result.recommended_policy) >= 0


@pytest.fixture(scope="module")
def responsive_runs():
    studies = (simulate_trials(POPULATIONS["under-use"], 1000, seed=seed) for seed in range(3))
    return [optimised(trials, policy="responsive", seed=seed) for seed, trials in enumerate(studies)]


def test_seeing_the_first_answer_beats_the_best_possible_sigmoid(responsive_runs):
    population = POPULATIONS["under-use"]
    best = true_gain(population, best_sigmoid(population))
    assert all(true_gain(population, run.recommended_policy) >= 1.25 * best for run in responsive_runs)


@pytest.mark.parametrize("size", [50, 150, 300])
def test_predicted_power_is_near_the_rate_in_the_known_population(responsive_runs, size):
    # One run's power carries the sampling error of its predicted gain, so this judges the mean of three.
    predicted = [point.power for run in responsive_runs for point in run.power_curve if point.people_per_arm == size]
    true = [true_power(POPULATIONS["under-use"], run.fitted_policy, size, studies=200) for run in responsive_runs]
    assert np.mean(predicted) == pytest.approx(np.mean(true), abs=0.10)
