import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from analysis.behaviour.fitting.ensemble import dump
from analysis.data.trials import DEMOGRAPHIC_SCHEMA, Trials
from analysis.records.fitted import Training
from analysis.simulation import POPULATIONS, Population, simulate_trials
from analysis.stats.measures import activated
from analysis.tables.trial_table import read_trials
from tests.fitting import altered, trained

TRIALS = Trials(simulate_trials(Population(), 30, 20).table.sample(fraction=1, shuffle=True, seed=0))


@pytest.fixture(scope="module")
def result():
    return trained(TRIALS)


def test_predictions_are_in_input_order_and_give_the_reported_score(result):
    table = result.predictions
    assert table.columns == ["participant", "position", "fold", "p_activation", "predicted_change"]
    assert table.select("participant", "position").equals(TRIALS.table.select("participant", "position"))
    assert table.select("participant", "fold").n_unique() == 30
    moved = activated(TRIALS["response_1"], TRIALS["response_2"], 0.07)
    assert roc_auc_score(moved, table["p_activation"]) == pytest.approx(result.summary.model.activation_auc, abs=1e-4)
    assert [scores.name for scores in result.summary.alternatives] == ["paper", "linear", "constant"]
    assert Training.model_validate_json(result.summary.model_dump_json()) == result.summary


def test_the_same_seed_gives_the_same_model_and_labels_play_no_part(result):
    again = trained(altered(TRIALS, label=1 - pl.col("label")))
    assert dump(again.ensembles) == dump(result.ensembles)
    assert again.predictions.equals(result.predictions)
    assert dump(trained(TRIALS, seed=1).ensembles) != dump(result.ensembles)


def test_a_persons_last_answer_reaches_no_prediction_in_their_fold(result):
    last = (pl.col("participant") == "simulated-1") & (pl.col("position") == 20)
    again = trained(altered(TRIALS, response_2=pl.when(last).then(-0.93).otherwise("response_2")))
    own_fold = pl.col("fold") == result.predictions.filter(last)["fold"][0]
    before, after = (run.predictions.filter(own_fold).drop("participant").to_numpy() for run in (result, again))
    assert after == pytest.approx(before, abs=1e-5)


def test_nothing_is_learnt_from_people_who_move_at_random():
    assert trained(simulate_trials(POPULATIONS["random"], 80)).summary.model.activation_auc < 0.55


def ragged():
    trials = simulate_trials(Population(), 48, 60)
    return trials.where(trials["position"] <= np.random.default_rng(0).integers(1, 61, 48)[trials.person])


def two_tasks():
    populations = ("under-use", "over-use")
    tables = [simulate_trials(POPULATIONS[name], 40, 32).table.with_columns(task=pl.lit(name)) for name in populations]
    return Trials(pl.concat(tables))


HABITS = {
    "tenths": lambda: simulate_trials(Population(slider_step=0.1), 48),
    "fifths": lambda: simulate_trials(Population(slider_step=0.2), 48),
    "jumps to the ends": lambda: simulate_trials(Population(jumps_to_end=0.5), 48),
    "copies the advice": lambda: simulate_trials(Population(copies_advice=0.6), 48),
    "hundreds of trials": lambda: simulate_trials(Population(), 24, 300),
    "ragged": ragged,
    "two tasks": two_tasks,
}


@pytest.mark.slow
@pytest.mark.parametrize("habit", HABITS)
def test_the_adaptive_model_does_well_on_few_people_with_other_habits_and_no_demographics(habit):
    summary = trained(Trials.of(HABITS[habit]().table.drop(DEMOGRAPHIC_SCHEMA))).summary
    paper, backtest = summary.alternatives[0], summary.backtest
    assert summary.model.activation_auc > paper.activation_auc + 0.05
    assert summary.model.integration_rmse < paper.integration_rmse * 1.03
    assert backtest.simulated_accuracy == pytest.approx(backtest.observed_accuracy, abs=0.015)


@pytest.mark.slow
def test_both_models_reach_their_marks_on_the_card_game(shared_data):
    trials = read_trials((shared_data / "card-game" / "trials.csv").read_bytes(), "trials.csv")
    runs = [trained(trials, seed=seed).summary for seed in range(3)]
    assert np.mean([run.model.activation_auc for run in runs]) >= 0.870
    assert np.mean([run.model.integration_rmse for run in runs]) <= 0.300
    assert abs(np.mean([run.backtest.simulated_accuracy - run.backtest.observed_accuracy for run in runs])) <= 0.005
    for paper in (run.alternatives[0] for run in runs):
        assert paper.activation_auc >= 0.708
        assert paper.integration_rmse <= 0.332
