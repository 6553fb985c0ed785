import numpy as np
import polars as pl
import pytest

from analysis.data.trials import DRAW_SCHEMA, Trials
from analysis.policies.kinds import Identity
from analysis.records.fitted import Optimisation
from analysis.report.text.verdicts import policy_verdict
from analysis.settings import Settings
from analysis.simulation import Items, Population, simulate_trials
from analysis.stats import measures
from tests.fitting import altered, optimised, policy_weights

TIMID = Population(credulity=0.6)
TRIALS = simulate_trials(TIMID, 100, explores=True)
GRID = np.meshgrid(np.arange(-100, 101) / 100, np.arange(-10, 11) / 10)


@pytest.fixture(scope="module")
def weights():
    return policy_weights(TRIALS)


@pytest.fixture(scope="module")
def result(weights):
    return optimised(TRIALS, weights, policy="responsive")


def test_a_real_gain_is_found_and_recommended(result):
    assert result.verdict == "gain"
    assert result.recommended_policy == result.fitted_policy
    assert result.min_gain < result.gain.low < result.gain.estimate < result.gain.high
    assert policy_verdict(result).startswith("Re-shaping the advice is predicted to help")
    assert Optimisation.model_validate_json(result.model_dump_json()) == result


def test_the_compared_policies_agree_with_the_gain_and_with_what_was_observed(result):
    names = {prediction.name for prediction in result.compared}
    assert names == {"identity", "fitted", "aligned", "paper", "step-0.50", "step-0.95"}
    identity, fitted, bold = (result.prediction(name) for name in ("identity", "fitted", "step-0.95"))
    assert fitted.gains.log_loss == result.gain
    assert identity.outcomes.log_loss - fitted.outcomes.log_loss == pytest.approx(result.gain.estimate)
    unexplored = measures.observed(simulate_trials(TIMID, 100), Settings())
    assert identity.outcomes.log_loss == pytest.approx(unexplored.log_loss_after, abs=0.015)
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
    assert result.power_curve[0].power < 0.6 < 0.99 < result.power_curve[-1].power


def test_the_same_seed_gives_the_same_result_and_progress_only_rises(result, weights):
    shares = []
    assert optimised(TRIALS, weights, lambda share, _: shares.append(share), policy="responsive") == result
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
    fresh = simulate_trials(TIMID, 3000, seed=1, policy=result.prediction("aligned").policy)
    agreement = np.sign(fresh["advice"]) * fresh["response_1"]
    for rows in (agreement < -0.3, abs(agreement) <= 0.3, agreement > 0.3):
        assert measures.ece(fresh["advice_shown"][rows], fresh["label"][rows]) < 0.04
    assert measures.ece(fresh["advice"][agreement < -0.3], fresh["label"][agreement < -0.3]) > 0.1


def test_calibration_recovers_the_temperature_of_an_overconfident_ai(weights):
    overconfident = altered(TRIALS, advice=(1.5 * pl.col("advice").clip(-0.99, 0.99).arctanh()).tanh())
    assert optimised(overconfident, weights, calibrate=True).fitted_policy.temperature == pytest.approx(1.5, abs=0.15)


def test_a_fitted_policy_shows_no_certainty_that_the_ai_lacks(result):
    for name in ("fitted", "aligned"):
        assert (abs(result.prediction(name).policy.show(*GRID)) <= np.maximum(abs(GRID[0]), 0.98)).all()


def test_without_a_word_that_confidence_was_randomised_the_same_trials_are_only_promising():
    result = optimised(Trials.of(TRIALS.table.drop(DRAW_SCHEMA)))
    assert (result.verdict, result.evidence.unchecked) == ("promising", ["randomisation"])
    assert result.recommended_policy == Identity() != result.fitted_policy
    assert "An exploring study would settle that" in policy_verdict(result)


def test_noise_from_trial_to_trial_leaves_adaptation_unchecked():
    crowd = simulate_trials(TIMID, 1600, 2, explores=True)
    regrouped = altered(
        Trials.of(crowd.table.drop(DRAW_SCHEMA)),
        participant=pl.int_range(pl.len()) % 100,
        position=pl.int_range(pl.len()),
    )
    result = optimised(regrouped, randomised=True)
    assert (result.verdict, result.evidence.unchecked) == ("promising", ["adaptation"])


def test_one_person_with_very_many_trials_does_not_decide_the_verdict():
    many = simulate_trials(Population(readiness=3, credulity=3), 1, 5000, seed=5, explores=True).table
    result = optimised(Trials(pl.concat([TRIALS.table, many.with_columns(participant=pl.lit("keen"))])), model="paper")
    assert (result.verdict, result.evidence.trials_left_out) == ("gain", 5000 - 64)


def test_a_clear_miss_in_the_backtest_widens_the_interval(result, weights):
    # On a tenth of the trials people see the truth on a second look, which no model without labels can foresee.
    insight = pl.when(pl.int_range(pl.len()) % 10 == 0).then(1.6 * pl.col("label") - 0.8).otherwise("response_2")
    missed = optimised(altered(TRIALS, response_2=insight), weights)
    assert missed.evidence.backtest_allowance > 0.005
    assert missed.gain.estimate - missed.gain.low > missed.evidence.backtest_allowance + 0.005
    assert result.evidence.backtest_allowance == 0


def test_with_a_rare_label_calibration_and_the_aligned_policy_take_an_intercept(result):
    def rare(seed, people, **options):
        pool = Items.draw(32 * people, np.random.default_rng(seed), base_rate=0.1)
        return simulate_trials(Population(), people, seed=seed, pool=pool, **options)

    found = optimised(rare(0, 60), model="paper", calibrate=True)
    fresh = rare(1, 1000, policy=found.prediction("aligned").policy)
    assert measures.ece(fresh["advice_shown"], fresh["label"], of_label=True) < 0.03
    assert found.fitted_policy.intercept == pytest.approx(np.log(1 / 9), abs=0.4)
    assert result.prediction("aligned").policy.intercept is None


def test_advice_surer_than_any_seen_is_counted_as_outside_the_data():
    timid = simulate_trials(Population(), 24, 12, policy=Identity(temperature=4))
    result = optimised(timid, model="paper")
    assert result.prediction("step-0.95").share_outside_data > 0.98
    assert result.prediction("step-0.50").share_outside_data < 0.02


SMALL = simulate_trials(Population(), 20, 12)
ODD = {
    "one trial each": simulate_trials(Population(), 200, 1),
    "one item": altered(simulate_trials(Population(), 20, 12, explores=True), item=pl.lit("only")),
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
