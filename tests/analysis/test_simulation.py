import json

import numpy as np
import pytest

from analysis.data.trials import DEMOGRAPHIC_SCHEMA
from analysis.policies.kinds import PRESETS
from analysis.settings import Settings
from analysis.simulation import POPULATIONS, Population, best_sigmoid, simulate_trials, true_gain
from analysis.stats.measures import observed


def test_the_simulated_ai_is_calibrated_and_better_than_the_people():
    seen = observed(simulate_trials(POPULATIONS["under-use"], 1000), Settings())
    assert seen.ece < 0.015
    assert seen.accuracy_before < seen.advice_accuracy == pytest.approx(0.8, abs=0.01)


def test_a_seed_fixes_everything_but_the_response_to_the_policy():
    plain, bold = (simulate_trials(Population(), 20, policy=PRESETS[name]) for name in ("identity", "paper"))
    assert plain.table.drop("advice_shown", "response_2").equals(bold.table.drop("advice_shown", "response_2"))
    assert (bold["advice_shown"] == PRESETS["paper"].show(bold["advice"])).all()
    assert (plain["response_2"] != bold["response_2"]).any()


@pytest.mark.parametrize(("name", "bolder"), [("under-use", True), ("over-use", False)])
def test_the_planted_gains_are_as_small_as_real_ones(name, bolder):
    best = best_sigmoid(POPULATIONS[name], people=500)
    assert (best.show(0.5) > 0.5) == bolder
    assert true_gain(POPULATIONS[name], best, people=5000) == pytest.approx(0.01, abs=0.003)


@pytest.mark.parametrize("name", ["ignore-confidence", "random"])
def test_nothing_helps_people_who_ignore_confidence(name):
    assert true_gain(POPULATIONS[name], PRESETS["paper"], people=200) == 0


def test_one_person_answers_on_their_slider_and_has_plain_demographics():
    rng = np.random.default_rng(0)
    person = Population(slider_step=0.2, readiness=9).person(rng)
    first = person.first_answer(1, 0.7, rng)
    assert {round(100 * answer) % 20 for answer in (first, person.second_answer(first, 0.7, rng))} == {0}
    assert json.loads(json.dumps(person.demographics)).keys() == DEMOGRAPHIC_SCHEMA.keys()
