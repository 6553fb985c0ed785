import numpy as np
import polars as pl
import pytest

from analysis.behaviour.fitting import selection
from analysis.behaviour.fitting.selection import Selection
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.pipeline import analyse
from analysis.policies.kinds import Identity
from analysis.report.methods.model import model_and_policy
from analysis.report.policy_tables import predicted_gains
from analysis.report.text.verdicts import policy_verdict
from analysis.settings import Settings, quietly
from analysis.simulation import Population, simulate_trials
from benchmarks import few_people
from tests.fitting import altered

ANALYSTS = simulate_trials(Population(credulity=0.5), 8, 300)


@pytest.mark.parametrize(
    ("trials", "cause"),
    [
        (Trials(ANALYSTS.table.clear()), "20 participants, and there are 0"),
        (simulate_trials(Population(), 19), "20 participants, and there are 19. Fewer will do if they have 50 trials"),
        (simulate_trials(Population(), 2, 200), "and 500 in all"),
        (simulate_trials(Population(), 30, 5), "200 trials, and there are 150"),
        (altered(ANALYSTS, response_2="response_1"), "30 activated trials"),
        (Trials.of(ANALYSTS.table.select("participant", truth=1, estimate_2=2)), "takes answers on a slider"),
    ],
)
def test_too_little_data_is_refused_with_the_cause(trials, cause):
    with pytest.raises(TooLittleData, match=cause):
        Selection.of(trials, Settings())


def test_a_few_peoples_sittings_are_cut_into_stretches_of_consecutive_trials():
    shuffled = Trials(ANALYSTS.table.sample(fraction=1, shuffle=True, seed=0))
    table = shuffled.table.with_columns(unit=Selection.of(shuffled, Settings()).by_unit.person)
    position = pl.col("position")
    units = table.group_by("unit").agg(pl.col("participant").n_unique(), pl.len(), span=position.max() - position.min())
    assert (units.height, units.drop("unit").unique().rows()) == (40, [(1, 60, 59)])


def test_a_sample_of_long_sittings_keeps_everyone_and_the_start_of_each(monkeypatch):
    monkeypatch.setattr(selection, "MOST_TRIALS", 803)
    assert np.array_equal(Selection.of(ANALYSTS, Settings()).sample, ANALYSTS["position"] <= 100)


def test_eight_analysts_get_a_model_that_knows_their_habits_and_a_verdict_about_them_only():
    analysis = analyse(ANALYSTS, Settings(), quietly)
    training, found = analysis.training, analysis.optimisation
    assert training.model.activation_auc > training.alternatives[1].activation_auc
    assert (found.verdict, found.evidence.unchecked) == ("promising", ["people", "randomisation"])
    assert found.recommended_policy == Identity() != found.fitted_policy
    methods = model_and_policy(training, found, Settings())
    for words in (policy_verdict(found), predicted_gains(found).note, methods):
        assert "for these 8 people only" in words and "new people" not in words


@pytest.mark.slow
@pytest.mark.parametrize("case", ["moody", "lucky-draws"])
def test_a_few_people_whom_nothing_helps_are_promised_nothing(case):
    runs = [few_people.run(case, number) for number in range(100, 104)]
    assert [found.verdict for found, _ in runs].count("no_evidence") >= 3
    assert all(found.evidence.randomised != "between_people" for found, _ in runs)
