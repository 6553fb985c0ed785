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
from analysis.tables.trial_table import read_trials, read_trials_from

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
        exclude={"log_loss_before", "log_loss_after", "human_ece", "label_ece", "shown_label_ece"}, exclude_none=True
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
            "brier_before": (0.7**2 + 0.6**2 + 0.25**2 + 0.5**2) / 4,
            "brier_after": (0.4**2 + 0.5**2 + 0.25**2 + 0.47**2) / 4,
            "switch_rate": 1 / 4,
            "agreement_before": 0,
            "agreement_rate": 2 / 4,
            "weight_of_advice": (0.6 / 1.2 + 0.2 / 1 + 0 + 0.06 / 0.9) / 4,
            "over_reliance": 0,
            "under_reliance": 1 / 3,
            "advice_rate": 1,
            "withheld_rate": 0,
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


def observe(**columns):
    return measures.observed(Trials.of(pl.DataFrame(columns).with_columns(participant=pl.lit("p"))), Settings())


def test_trials_with_one_answer_or_no_advice_count_only_where_they_are_defined():
    seen = observe(
        arm=["never", "together", "request", "request", "withhold", "withhold"],
        timing=["never", "together", "on_request", "on_request", "after", "after"],
        label=[1] * 6,
        response_1=[None, None, -0.5, -0.5, 0.2, 0.2],
        advice=[None, -0.5, 0.5, 0.5, 0.6, 0.6],
        advice_shown=[None, -0.5, 0.5, None, 0.6, None],
        response_2=[0.5, -0.5, 0.5, -0.5, 0.4, 0.2],
        advice_requested=[None, None, True, False, None, None],
        response_1_ms=[None, None, 1000, 1000, 500, None],
        response_2_ms=[8000, 1000, 7000, None, 500, None],
    )
    assert (seen.accuracy_before, seen.accuracy_after, seen.switch_rate) == pytest.approx((2 / 4, 4 / 6, 1 / 4))
    assert (seen.agreement_rate, seen.over_reliance, seen.under_reliance) == pytest.approx((4 / 5, 1, 1 / 4))
    assert (seen.weight_of_advice, seen.synergy, seen.activation_rate) == pytest.approx((3 / 4, 0, 2 / 4))
    assert (seen.advice_rate, seen.request_rate, seen.withheld_rate) == pytest.approx((3 / 6, 1 / 2, 1 / 4))
    assert seen.seconds == pytest.approx(64 ** (1 / 5))


def test_choices_alone_have_no_measure_that_needs_a_probability():
    seen = observe(label=list("aab"), choice_1=list("bac"), advice_choice=list("aba"), choice_2=list("abb"))
    assert (seen.accuracy_after, seen.switch_rate, seen.agreement_rate) == pytest.approx((2 / 3, 1, 2 / 3))
    assert (seen.over_reliance, seen.under_reliance, seen.rair, seen.rsr) == (1 / 2, 0, 1, 0)
    assert {seen.log_loss_after, seen.brier_after, seen.ece, seen.human_ece, seen.weight_of_advice} == {None}


def test_a_choice_with_confidence_is_scored_as_scikit_learn_scores_its_probabilities():
    seen = observe(label=list("ab"), choice_2=list("aa"), confidence_2=[0.4, 0.7], options=[3, 3])
    given = {"y_true": [0, 1], "y_proba": [[0.6, 0.2, 0.2], [0.8, 0.1, 0.1]], "labels": [0, 1, 2]}
    assert seen.brier_after == pytest.approx(metrics.brier_score_loss(**given) / 2)
    assert seen.log_loss_after == pytest.approx(-np.log([0.6, 0.1]).mean())


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        (
            "quiz",
            {"confidence_range": "25:100"},
            {"accuracy_before": 0.4711, "accuracy_after": 0.6042, "advice_accuracy": 0.6655}
            | {"switch_rate": 0.3003, "agreement_rate": 0.7298},
        ),
        (
            "house-prices",
            {},
            {"error_before": 104.96, "error_after": 54.21, "advice_error": 23.27, "weight_of_advice": 0.6034},
        ),
    ],
)
def test_choices_and_estimates_give_the_reference_values(shared_data, name, options, expected):
    seen = measures.observed(read_trials_from(shared_data / name / "trials.csv", **options), Settings())
    assert seen.model_dump(include=set(expected)) == pytest.approx(expected, rel=2e-4)
