import math
from dataclasses import replace

import polars as pl
import pytest

from analysis.pipeline import Analysis
from analysis.policies.kinds import Identity
from analysis.records.context import StudyContext, ValidationPlan
from analysis.records.fitted import Gain, Variation
from analysis.report.numbers import P_VALUE, POINTS
from analysis.report.plan import study_sizes
from analysis.report.sources import Sources
from analysis.report.text.opening import opening
from analysis.settings import Settings
from analysis.summary import results_of
from tests.analysis.arm_studies import arm, study


def predicting(trained, estimate, low, high, unchecked=()):
    found, gain = trained.optimisation, Gain(estimate=estimate, low=low, high=high)
    update = {
        "gain": gain,
        "verdict": "promising" if unchecked else "gain" if low > 0.001 else "no_evidence",
        "evidence": found.evidence.model_copy(update={"unchecked": unchecked}),
        "variation": Variation(people=0.002, items=0.005),
    }
    return replace(trained, optimisation=found.model_copy(update=update))


def said(analysis, **context):
    return " ".join(opening(Sources(analysis, StudyContext(**context))).values())


def treated_with(sign, **settings):
    """A study in which everyone in one arm ends right, or wrong, or as in the baseline arm."""
    changed = arm("new", seed=1)
    if sign:
        changed = changed.with_columns(response_2=sign * 0.8 * (2 * pl.col("label") - 1))
    return Analysis(study(arm("baseline"), changed), Settings(**settings))


def test_a_gain_is_called_a_prediction_and_leads_to_a_plan(trained):
    text = said(predicting(trained, 0.02, 0.01, 0.03))
    assert "+0.0200 (95% interval +0.0100 to +0.0300)" in text
    assert "has not been measured" in text and "people per arm on 300 new items" in text


def test_promising_names_what_is_unchecked_and_the_study_that_would_settle_it(trained):
    text = said(predicting(trained, 0.02, 0.01, 0.03, ["randomisation"]))
    assert "promising, but unproven" in text and "An exploring study would settle that" in text
    assert "Keep showing the advice as it is" in text


def test_a_study_past_the_budget_is_not_advised(trained):
    assert "No affordable study" in said(predicting(trained, 0.02, 0.01, 0.03), cost_cents=100, budget_cents=5000)


def test_the_plan_allows_for_the_studys_own_dropout(trained, context):
    rows = study_sizes(predicting(trained, 0.02, 0.01, 0.03).optimisation, context).rows
    people, recruits, cost = (cell.value for cell in next(row for row in rows if row[-1] == "Advised")[:3])
    assert (recruits, cost) == (2 * math.ceil(people / 0.8), 2.5 * recruits)


@pytest.mark.parametrize(("high", "words"), [(0.01, "leaves room"), (0.0005, "leaves no room")])
def test_no_evidence_keeps_the_advice_as_it_is(trained, high, words):
    text = said(predicting(trained, 0, -0.01, high))
    assert "No evidence" in text and "Keep showing the advice as it is" in text and words in text


def test_only_randomised_arms_are_read_as_cause_and_effect():
    assert "not known to be randomised" in said(treated_with(1))
    assert "not known to be randomised" not in said(treated_with(1, randomised=True))


@pytest.mark.parametrize(
    ("sign", "context", "plan", "verdict", "words"),
    [
        (1, {}, {}, "gain", ["confirmed a gain", "Report the measured gain, not"]),
        (1, {"primary_outcome": "accuracy"}, {}, "gain", ["Measured gain in accuracy"]),
        (1, {"simulated": True}, {}, "gain", ["among simulated people"]),
        (1, {}, {"reused_items": 5}, "promising", ["5 of its items also helped", "on new items before"]),
        (1, {"primary_scope": "these-items"}, {}, "promising", ["on these items only"]),
        (1, {}, {"first_planned": 800}, "gain", ["first planned for 800"]),
        (0, {}, {}, "no_evidence", ["did not confirm a gain"]),
        (-1, {}, {}, "no_evidence", ["found harm", "Keep showing the advice as it is"]),
        (1, {}, {"planned": 800}, None, ["No verdict yet: 24 of the planned 800", "Wait"]),
    ],
)
def test_a_validation_is_judged_by_what_was_measured(trained, sign, context, plan, verdict, words):
    predicted = trained.optimisation.prediction("fitted")
    sizes = {"planned": 24, "first_planned": 24, "finished": 24}
    context = context | {"validation": ValidationPlan(predictions={"new": predicted}, **sizes | plan)}
    analysis = treated_with(sign, randomised=True)
    text, results = said(analysis, **context), results_of(analysis, StudyContext(**context))
    assert all(each in text for each in words) and "redicted" in text
    assert (results.verdict, results.fitted_policy) == (verdict, predicted.policy)
    assert results.recommended_policy == (predicted.policy if verdict == "gain" else Identity())
    assert (results.gain is None) == (verdict is None)


def test_numbers_never_show_a_signed_zero_or_a_p_of_zero():
    assert str(POINTS(-0.0001, -0.02, 0.0123)) == "0.0\xa0points (95% interval −2.0 to +1.2)"
    assert P_VALUE(0.0002).text == "<0.001"
