"""Whatever is said to have done better comes with its accuracy, and with what happened when the advice was wrong."""

import re

import numpy as np
import polars as pl
import pytest

from analysis.data.trials import Trials
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext, ValidationPlan
from analysis.records.plan import FrozenPlan, PlannedContrast
from analysis.report.methods.whole import methods
from analysis.report.numbers import gain_meaning
from analysis.report.planned import frozen_plan
from analysis.report.sources import Sources
from analysis.report.text.finding import plain_finding
from analysis.report.text.opening import opening
from analysis.report.text.verdicts import policy_verdict
from analysis.settings import Settings
from benchmarks.designs import Layout, simulate
from tests.analysis.report.test_opening import predicting

PEOPLE = 60


def two_arms(items, wrong_items, slower=1):
    """Simulated people who are right 70% of the time alone. In "bold" they give way more often, and end surer.

    They resist wrong advice 67% and 46% of the time, and take enough right advice for accuracy to stay level.
    """
    rng, size, arms = np.random.default_rng(0), PEOPLE * items, []
    item = np.tile(np.arange(items), PEOPLE)
    advice_is_right, side = item >= wrong_items, np.where(item % 2, 1, -1)
    level = 0.21 * 0.7 * wrong_items / (0.3 * (items - wrong_items))
    for name, resists, takes, sure, pace in (("baseline", 0.67, 0.5, 0.2, 1), ("bold", 0.46, 0.5 + level, 0.6, slower)):
        first = rng.random(size) < 0.7
        final = np.where(advice_is_right, first | (rng.random(size) < takes), first & (rng.random(size) < resists))
        advice = np.where(advice_is_right, side, -side) * 0.6
        columns = {
            "participant": [f"{name}{n // items}" for n in range(size)],
            "item": item.astype(str),
            "position": rng.permuted(item.reshape(PEOPLE, items), axis=1).ravel() + 1,
            "label": (side + 1) // 2,
            "response_1": np.where(first, side, -side) * 0.1,
            "advice": advice,
            "advice_shown": advice,
            "response_2": np.where(final, side, -side) * sure,
            "response_2_ms": (4000 * pace * rng.lognormal(0, 0.2, size)).astype(int),
        }
        arms.append(pl.DataFrame(columns).with_columns(arm=pl.lit(name)))
    return Trials.of(pl.concat(arms))


def told(trials, **context):
    """The finding in plain words, the first paragraph of the summary, and the numbers."""
    sources = Sources(Analysis(trials, Settings(randomised=True)), StudyContext(**context))
    plain = plain_finding(sources.findings, sources.validation, None)[0]
    return " ".join(plain), next(iter(opening(sources).values())), sources.findings


def followed(findings):
    baseline, bold = (arm.observed.over_reliance for arm in findings.arms)
    return f"followed wrong advice {bold:.0%} of the time, against {baseline:.0%}"


def test_an_arm_that_did_better_in_log_loss_is_not_let_hide_that_people_stopped_resisting_wrong_advice():
    plain, detail, findings = told(two_arms(200, 30))
    baseline, bold = (arm.observed for arm in findings.arms)
    assert (baseline.rsr, bold.rsr) == pytest.approx((0.67, 0.46), abs=0.03)
    assert "Arm “bold” did better in log loss" in detail
    assert plain.startswith("With “bold”, people put more probability on the right answer than with “baseline”")
    for text in (plain, detail.splitlines()[0]):
        accuracy = f"right {bold.accuracy_after:.1%} of the time, against {baseline.accuracy_after:.1%}: "
        assert re.search(f"{accuracy}(no clear change|a \\w+ that could be chance)", text)
        assert f"{followed(findings)}: a clear rise" in text and "They took" not in text
    assert f"survived wrong advice {bold.rsr:.0%} of the time, against {baseline.rsr:.0%}" in detail
    assert not re.search(r"log loss|p=|interval|Holm|\barm", plain)


def test_a_harm_on_too_few_items_to_be_clear_is_still_given_and_so_is_a_loss_of_time():
    plain, detail, findings = told(two_arms(40, 2, slower=1.5))
    assert findings.comparison.of("over-reliance")[0].p_holm > 0.05
    for text in (plain, detail):
        assert f"{followed(findings)}: a rise that is clear on these items, though not yet for new ones" in text
        assert re.search(r"They took 6\.0.s a question, against 4\.0.s: a clear rise", text)


def test_a_harm_leads_even_where_no_arm_gained_anything():
    trials = two_arms(200, 30).table
    again = trials.filter(arm="baseline").with_columns(arm=pl.lit("same"), participant="2" + pl.col("participant"))
    plain, _, _ = told(Trials.of(pl.concat([trials, again])), primary_outcome="time")
    assert plain.startswith(
        "No condition made a clear difference to how long people took. With “bold”, people followed wrong"
    )


def test_a_confirmed_policy_comes_with_its_harm_and_an_awaited_one_with_the_predicted_harm(trained):
    trials, predicted = two_arms(200, 30), trained.optimisation.prediction("paper")
    plan = ValidationPlan(predictions={"bold": predicted}, planned=120, first_planned=120, finished=120)
    plain, detail, findings = told(trials, validation=plan)
    assert "confirmed a gain" in detail and followed(findings) in detail and followed(findings) in plain
    _, detail, _ = told(trials, validation=plan.model_copy(update={"planned": 500}))
    assert "When the advice is wrong, they are predicted to be right" in detail and "followed" not in detail


def test_a_predicted_gain_comes_with_accuracy_and_with_wrong_advice(trained):
    analysis = predicting(trained, 0.02, 0.01, 0.03)
    found = analysis.optimisation
    wrong = [found.prediction(name).when_advice_wrong.accuracy for name in ("fitted", "identity")]
    plain = plain_finding(Sources(analysis, StudyContext()).findings, None, found)[-1]
    for text in (policy_verdict(found), " ".join(plain)):
        levels = re.search(r"is wrong, they are predicted to be right (\S+)% of the time, against (\S+)%", text)
        assert [float(each) / 100 for each in levels.groups()] == pytest.approx(wrong, abs=0.005)
        assert "People are predicted to be right" in text
    assert found.prediction("fitted").unchanged_when_advice_wrong == found.prediction("identity").when_advice_wrong


def test_a_factors_level_has_the_harms_of_its_arms_together():
    trials = simulate(Layout((2, 2)), people=80, planted=np.array([0, 0, 3, 3]))
    plain, detail, findings = told(trials, primary_outcome="time")
    shares = [arm.observed.over_reliance for arm in findings.arms]
    assert "There was a main effect of “x”" in detail
    for text in (plain, detail.splitlines()[0]):
        levels = re.search(r"followed wrong advice (\S+)% of the time, against (\S+)%", text).groups()
        assert [float(each) / 100 for each in levels] == pytest.approx(
            [np.mean(shares[2:]), np.mean(shares[:2])], abs=0.005
        )


def test_a_planned_contrast_of_pooled_arms_has_their_harms():
    table = two_arms(200, 30).table
    halves = table.with_columns(arm=pl.col("arm") + (pl.col("participant").str.ends_with("1")).cast(pl.String))
    weights = {"boldtrue": 0.5, "boldfalse": 0.5, "baselinefalse": -1}
    contrast = PlannedContrast(name="ours", weights=weights, subject="both bold arms", reference="the rest")
    plan = FrozenPlan(
        sha256="",
        frozen_on="2026-01-01",
        outcome="log-loss",
        contrasts=[contrast],
        contrasts_are_usual=False,
        people=200,
        finished=120,
    )
    plain, detail, findings = told(Trials.of(halves), plan=plan)
    shares = {arm.arm: arm.observed.over_reliance for arm in findings.arms}
    levels = f"{(shares['boldtrue'] + shares['boldfalse']) / 2:.0%} of the time, against {shares['baselinefalse']:.0%}"
    late = Sources(
        Analysis(Trials.of(halves), Settings()), StudyContext(plan=plan.model_copy(update={"began_earlier": 2}))
    )
    [tests] = (each.paragraphs[0] for each in methods(late) if each.heading == "Statistical analysis")
    assert "weighted sum of their means" in tests
    for text in (tests, opening(late)["Was this planned?"], frozen_plan(late).rows[0][1]):
        assert "after 2 participants had begun" in text and "before anyone" not in text
    assert "Both bold arms did better in log loss than the rest" in detail and "This is not final" in plain
    assert all(f"followed wrong advice {levels}: a clear rise" in text for text in (plain, detail))


def test_with_estimates_the_harm_is_moving_to_advice_that_is_worse_than_ones_own():
    trials = simulate(Layout(answer_format="estimate"), people=30)
    error = {name: (pl.col(name) - pl.col("truth")).abs() for name in ("estimate_1", "advice_estimate")}
    gives_way = (error["advice_estimate"] > error["estimate_1"]) & (pl.col("arm") == pl.col("arm").max())
    table = trials.table.with_columns(estimate_2=pl.when(gives_way).then("advice_estimate").otherwise("estimate_1"))
    plain, _, _ = told(Trials.of(table))
    assert "people ended further from the truth" in plain
    assert "worse than their own estimate, they moved 100% of the way to it, against 0%: a clear rise" in plain


def test_one_arm_is_told_by_what_advice_did_when_it_was_right_and_wrong():
    trials = two_arms(200, 30).where(pl.col("arm") == "bold")
    plain, _, findings = told(trials)
    wrong = trials.table.filter((pl.col("advice") > 0) != (pl.col("label") == 1))
    before, after = (((wrong[name] > 0) == (wrong["label"] == 1)).mean() for name in ("response_1", "response_2"))
    assert findings.before_and_after.advice_wrong.trials == wrong.height
    assert (
        f"When the advice was wrong, they were right {before:.0%} of the time before it and {after:.0%} after" in plain
    )


def test_the_meaning_of_a_gain_is_the_ratio_of_geometric_means():
    before, after = np.array([0.4, 0.5, 0.9]), np.array([0.5, 0.6, 0.8])
    gain = np.log(after).mean() - np.log(before).mean()
    assert f"by {(after.prod() / before.prod()) ** (1 / 3):.3f}" in gain_meaning(gain)
