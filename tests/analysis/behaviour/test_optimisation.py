import numpy as np
import polars as pl
import pytest

from analysis.behaviour.optimising.optimisation import optimise
from analysis.policies.kinds import Identity
from analysis.records.fitted import Optimisation
from analysis.settings import Settings
from analysis.simulation import Population, simulate_trials
from analysis.stats import measures
from tests.fitting import altered, optimised, trained

TRIALS = simulate_trials(Population(), 100)
GRID = np.meshgrid(np.arange(-100, 101) / 100, np.arange(-10, 11) / 10)


@pytest.fixture(scope="module")
def weights():
    return trained(TRIALS).weights


@pytest.fixture(scope="module")
def result(weights):
    return optimised(TRIALS, weights, policy="responsive")


def test_a_real_gain_is_found_and_recommended(result):
    assert result.verdict == "gain"
    assert result.recommended_policy == result.fitted_policy
    assert result.min_gain < result.gain.low < result.gain.estimate < result.gain.high
    assert result.headline.startswith("Re-shaping the advice is predicted to help")
    assert Optimisation.model_validate_json(result.model_dump_json()) == result


def test_the_compared_policies_agree_with_the_gain_and_with_what_was_observed(result):
    names = {prediction.name for prediction in result.compared}
    assert names == {"identity", "fitted", "aligned", "paper", "step-0.50", "step-0.95"}
    identity, fitted, bold = (result.prediction(name) for name in ("identity", "fitted", "step-0.95"))
    assert fitted.gains.log_loss == result.gain
    assert identity.outcomes.log_loss - fitted.outcomes.log_loss == pytest.approx(result.gain.estimate)
    assert identity.outcomes.log_loss == pytest.approx(measures.observed(TRIALS, Settings()).log_loss_after, abs=0.005)
    assert (identity.distortion, identity.share_outside_data, identity.gains.accuracy.high) == (0, 0, 0)
    assert bold.when_advice_right.log_loss < identity.when_advice_right.log_loss
    assert bold.when_advice_wrong.log_loss > identity.when_advice_wrong.log_loss


def test_the_curves_for_the_report_make_sense(result):
    assert all((np.array(band.low) <= band.shown).all() for band in result.bands)
    assert all((np.array(band.high) >= band.shown).all() for band in result.bands)
    least, *_, most = result.accuracy_shifts
    assert least.advice_accuracy < 0.7 < 0.88 < most.advice_accuracy
    assert least.policy.show(0.4, 0.0) < most.policy.show(0.4, 0.0)
    assert all(point.distortion <= (point.max_distortion or 2) for point in result.trade_offs)
    free = {point.kind: point.gain.estimate for point in result.trade_offs if point.max_distortion is None}
    assert free["responsive"] > free["sigmoid"] > 0
    assert result.power_curve[0].power < 0.2 < 0.99 < result.power_curve[-1].power


def test_the_same_seed_gives_the_same_result_and_progress_only_rises(result, weights):
    shares = []
    assert optimise(TRIALS, weights, Settings(policy="responsive"), lambda share, _: shares.append(share)) == result
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_swapping_the_options_changes_no_gain(result, weights):
    signed = ("response_1", "advice", "advice_shown", "response_2")
    swapped = altered(TRIALS, label=1 - pl.col("label"), **{name: -pl.col(name) for name in signed})
    gain = optimised(swapped, weights, policy="responsive").gain
    assert gain.estimate == pytest.approx(result.gain.estimate, abs=1e-4)


def test_a_gain_too_small_to_be_worth_it_is_reported_but_not_recommended(weights):
    result = optimised(TRIALS, weights, min_gain=0.1)
    assert (result.verdict, result.recommended_policy) == ("no_evidence", Identity())
    assert result.gain.estimate > 0
    assert result.fitted_policy.show(0.4) > 0.4


@pytest.mark.parametrize("kind", ["sigmoid", "responsive", "aligned"])
def test_a_cap_holds_for_every_kind(weights, kind):
    policy = optimised(TRIALS, weights, policy=kind, max_distortion=0.05).fitted_policy
    assert policy.kind == kind
    assert abs(policy.show(*GRID) - GRID[0]).max() == pytest.approx(0.05)


def test_the_accuracy_objective_does_not_reward_leaving_the_midpoint(weights):
    half, wrong = (optimised(TRIALS, weights, objective="accuracy", midpoint=rule) for rule in ("half", "wrong"))
    assert half == wrong
    assert half.gain == half.prediction("fitted").gains.accuracy


def test_the_aligned_policy_is_calibrated_whatever_the_first_answer(result):
    fresh = simulate_trials(Population(), 3000, seed=1, policy=result.prediction("aligned").policy)
    agreement = np.sign(fresh["advice"]) * fresh["response_1"]
    for rows in (agreement < -0.3, abs(agreement) <= 0.3, agreement > 0.3):
        assert measures.ece(fresh["advice_shown"][rows], fresh["label"][rows]) < 0.04
    assert measures.ece(fresh["advice"][agreement < -0.3], fresh["label"][agreement < -0.3]) > 0.1


def test_calibration_recovers_the_temperature_of_an_overconfident_ai(weights):
    overconfident = altered(TRIALS, advice=(1.5 * pl.col("advice").clip(-0.99, 0.99).arctanh()).tanh())
    assert optimised(overconfident, weights, calibrate=True).fitted_policy.temperature == pytest.approx(1.5, abs=0.15)


def test_advice_surer_than_any_seen_is_counted_as_outside_the_data():
    timid = simulate_trials(Population(), 24, 12, policy=Identity(temperature=4))
    result = optimised(timid, model="paper")
    assert result.prediction("step-0.95").share_outside_data > 0.98
    assert result.prediction("step-0.50").share_outside_data < 0.02


SMALL = simulate_trials(Population(), 20, 12)
ODD = {
    "one trial each": simulate_trials(Population(), 200, 1),
    "everyone always moves": altered(SMALL, response_1=0.5, response_2=-0.5),
    "no advice at all": altered(SMALL, advice=0, advice_shown=0),
    "advice always right": altered(SMALL, label=pl.col("advice") > 0),
    "only the ends": altered(SMALL, **{n: pl.col(n).sign() for n in ("response_1", "advice_shown", "response_2")}),
}


@pytest.mark.slow
@pytest.mark.parametrize("model", ["adaptive", "paper"])
@pytest.mark.parametrize("name", ODD)
def test_degenerate_data_still_gives_a_whole_result(name, model):
    result = optimised(ODD[name], model=model, policy="responsive", calibrate=True)
    assert Optimisation.model_validate_json(result.model_dump_json()) == result
    if name in ("everyone always moves", "no advice at all", "only the ends"):
        assert result.verdict == "no_evidence"
