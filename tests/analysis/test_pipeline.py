import polars as pl
import pytest

from analysis.behaviour.fitting import ensemble, selection, threads
from analysis.data.trials import Trials
from analysis.pipeline import analyse
from analysis.settings import Settings, quietly
from analysis.simulation import Population, simulate_trials
from tests.fitting import altered

TRIALS = simulate_trials(Population(), 24, 12)


def without_its_cost(analysis):
    return analysis.training.model_dump(exclude={"model": {"training_cpu_seconds"}})


def test_any_number_of_cores_gives_the_same_result_and_counts_the_networks_really_trained(monkeypatch):
    fit, stacks, runs = ensemble.fit, [], []

    def counting(recipe, tables, features, members, progress):
        stacks.append(len(members))
        return fit(recipe, tables, features, members, progress)

    monkeypatch.setattr(ensemble, "fit", counting)
    for cores in (1, 8):
        monkeypatch.setattr(threads, "usable_cores", lambda cores=cores: cores)
        runs.append(analyse(TRIALS, Settings(), quietly))
    one, many = runs
    assert (one.weights, one.optimisation) == (many.weights, many.optimisation)
    assert without_its_cost(one) == without_its_cost(many)
    assert one.predictions.equals(many.predictions)
    assert 2 * one.training.model.networks_fitted == sum(stacks)


def test_progress_can_stop_training_midway():
    def cancel(share, stage):
        if share > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        analyse(TRIALS, Settings(), cancel)


def test_the_model_learns_from_the_trials_that_suit_it_and_past_a_limit_from_a_sample(monkeypatch):
    monkeypatch.setattr(selection, "MOST_TRIALS", 250)
    monkeypatch.setattr(selection, "FEWEST_SAMPLED_PEOPLE", 20)
    unaided = altered(TRIALS, participant="alone-" + pl.col("participant"), response_1=None, advice_shown=None)
    found = analyse(Trials(pl.concat([unaided.table, TRIALS.table])), Settings(), quietly)
    evidence = found.optimisation.evidence
    assert (evidence.sampled, evidence.people, evidence.trials_used) == (True, 20, 240)
    assert len(found.trials) == 2 * len(TRIALS)
    assert found.predictions["participant"].equals(TRIALS.table["participant"])
    assert found.predictions["p_activation"].is_between(0, 1, closed="none").all()


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"truth": 3.0, "estimate_2": 2.0}, "numeric estimates"),
        ({"label": "a", "choice_2": "b", "options": 4, "confidence_2": 0.5}, "more than two options"),
        ({"label": "a", "choice_2": "b", "options": 2}, "no confidence"),
    ],
)
def test_other_formats_get_no_model_and_a_plain_reason(columns, reason):
    table = TRIALS.table.select("participant", "position", **{name: pl.lit(each) for name, each in columns.items()})
    found = analyse(Trials.of(table), Settings(), quietly)
    assert found.optimisation is None and reason in found.not_trained
