import polars as pl

from analysis.behaviour.models.observations import Observations
from analysis.behaviour.optimising.sensitivity import confidence_matters
from analysis.data.trials import Trials
from analysis.policies.kinds import PRESETS, Identity
from analysis.simulation import POPULATIONS, Population, simulate_trials


def matters(trials):
    return confidence_matters(trials, Observations.of(trials, 0.07))


def test_a_response_to_confidence_shows_in_a_few_dozen_people():
    assert all(matters(simulate_trials(POPULATIONS[name], 30)) for name in ("under-use", "over-use"))


def test_people_who_ignore_confidence_rarely_seem_to_read_it():
    assert sum(matters(simulate_trials(POPULATIONS["ignore-confidence"], 100, seed=seed)) for seed in range(100)) <= 4


def test_advice_of_one_confidence_shows_nothing():
    assert not matters(simulate_trials(Population(), 100, policy=PRESETS["step-0.50"]))


def test_a_task_with_both_surer_advice_and_more_trust_is_not_mistaken_for_a_response():
    def task(name, readiness, temperature):
        population = Population(readiness=readiness, reads_confidence=False)
        trials = simulate_trials(population, 100, policy=Identity(temperature=temperature))
        return trials.table.with_columns(task=pl.lit(name), participant=name + pl.col("participant"))

    assert not matters(Trials(pl.concat([task("wary", -1, 2), task("trusting", 1, 0.5)])))
