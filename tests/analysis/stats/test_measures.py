import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from analysis.data.trials import Trials
from analysis.settings import Settings
from analysis.stats import measures
from analysis.tables.trial_table import read_trials

COLUMNS = ["label", "response_1", "advice", "advice_shown", "response_2"]
hundredth = st.integers(-100, 100).map(lambda count: count / 100)


def trials_of(rows):
    return Trials.of(pl.DataFrame(rows, COLUMNS, orient="row").with_columns(participant=pl.lit("p"), position=0))


def test_a_small_case_worked_by_hand():
    seen = measures.observed(
        trials_of(
            [
                (1, -0.4, 0.6, 0.8, 0.2),  # wrong, and put right by the advice
                (1, -0.2, 0.6, 0.8, 0.0),  # wrong, and only reaches the midpoint
                (0, -0.5, 0.2, 0.4, -0.5),  # right, and resists wrong advice
                (0, 0.0, -0.9, -0.9, -0.06),  # undecided, and moves too little to count
            ]
        ),
        Settings(),
    )
    assert seen.model_dump(
        exclude={"log_loss_before", "log_loss_after", "human_ece", "label_ece", "shown_label_ece"}
    ) == pytest.approx(
        {
            "accuracy_before": 1.5 / 4,
            "accuracy_after": 3.5 / 4,
            "advice_accuracy": 3 / 4,
            "activation_rate": 2 / 4,
            "confidence_before": -0.1 / 4,
            "confidence_after": 0.76 / 4,
            "ece": (2 * 0.2 + 0.6 + 0.05) / 4,
            "rair": 1 / 2,
            "rsr": 1,
            "synergy": 0.5 / 4,
            "shown_accuracy": 3 / 4,
            "base_rate": 2 / 4,
            "commoner_option_accuracy": 2 / 4,
            "sensitivity_before": 0,
            "sensitivity_after": 1.5 / 2,
            "specificity_before": 1.5 / 2,
            "specificity_after": 1,
        }
    )


def test_activation_is_judged_in_whole_hundredths():
    first = np.arange(-100, 93) / 100
    assert not measures.activated(first, first + 0.07, 0.07).any()
    assert measures.activated(first, first + 0.08, 0.07).all()
    assert not measures.activated(0, 0.29, 0.29)


def test_the_midpoint_is_half_right_unless_the_setting_says_otherwise():
    assert measures.accuracy([0.0, 0.0], [0, 1]).tolist() == [0.5, 0.5]
    assert measures.accuracy([0.0, 0.0], [0, 1], "wrong").tolist() == [0, 0]


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    answer, label = rng.uniform(-1, 1, 2000), rng.integers(0, 2, 2000)
    chance = (answer + 1) / 2
    assert measures.accuracy(answer, label).mean() == pytest.approx(metrics.accuracy_score(label, answer > 0))
    assert measures.log_loss(answer, label).mean() == pytest.approx(metrics.log_loss(label, chance.clip(0.01, 0.99)))
    confidence = np.maximum(chance, 1 - chance)
    right, stated = calibration_curve((answer > 0) == label, confidence, n_bins=20)
    counts, _ = np.histogram(confidence, 10, (0.5, 1))
    assert measures.ece(answer, label) == pytest.approx(np.average(abs(right - stated), weights=counts))


@hypothesis_settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 1), hundredth, hundredth, hundredth, hundredth), min_size=1, max_size=12),
    st.sampled_from(["half", "wrong"]),
)
def test_swapping_the_options_changes_no_measure_but_those_of_label_1(rows, midpoint):
    swapped = [(1 - label, *(-value for value in values)) for label, *values in rows]
    settings = Settings(midpoint=midpoint)
    before, after = (measures.observed(trials_of(each), settings).model_dump() for each in (rows, swapped))
    # The measures that name label 1 change places instead.
    for when in ("before", "after"):
        after[f"sensitivity_{when}"], after[f"specificity_{when}"] = (
            after[f"specificity_{when}"],
            after[f"sensitivity_{when}"],
        )
    assert after.pop("base_rate") == pytest.approx(1 - before.pop("base_rate"))
    assert after == pytest.approx(before)


def test_the_card_game_gives_the_reference_values(shared_data):
    trials = read_trials((shared_data / "card-game/trials.csv").read_bytes(), "trials.csv")
    expected = {
        "accuracy_before": 0.6408,
        "accuracy_after": 0.6755,
        "advice_accuracy": 0.7314,
        "activation_rate": 0.3083,
        "confidence_before": 0.2134,
        "confidence_after": 0.2476,
        "ece": 0.0071,
        "rair": 0.3767,
        "rsr": 0.6669,
    }
    assert (trials.participants, len(trials)) == (703, 16_872)
    assert measures.observed(trials, Settings()).model_dump(include=set(expected)) == pytest.approx(expected, abs=5e-5)
    strict = measures.observed(trials, Settings(midpoint="wrong"))
    assert (strict.accuracy_before, strict.accuracy_after) == pytest.approx((0.6190, 0.6605), abs=5e-5)
