from dataclasses import replace

import polars as pl
import pytest

from analysis.pipeline import Analysis
from analysis.records.context import Flow, StudyContext
from analysis.records.fitted import Gain, PowerPoint
from analysis.report.numbers import P_VALUE, POINTS
from analysis.report.opening import opening
from analysis.report.plan import study_sizes
from analysis.report.sources import Sources
from analysis.settings import Settings
from tests.analysis.arm_studies import arm, study

CURVE = [
    PowerPoint(people_per_arm=50, power=0.5, power_at_half=0.2),
    PowerPoint(people_per_arm=90, power=0.9, power_at_half=0.4),
]


def predicting(trained, estimate, low, high):
    gain = Gain(estimate=estimate, low=low, high=high)
    update = {"gain": gain, "verdict": "gain" if low > 0.001 else "no_evidence", "power_curve": CURVE}
    return replace(trained, optimisation=trained.optimisation.model_copy(update=update))


def said(analysis, **context):
    return " ".join(opening(Sources(analysis, StudyContext(**context))).values())


def treated_with(sign):
    """A study in which everyone in one arm ends right, or wrong."""
    changed = arm("new", seed=1).with_columns(response_2=sign * 0.8 * (2 * pl.col("label") - 1))
    return Analysis(study(arm("baseline"), changed), Settings())


def test_a_gain_is_called_a_prediction_and_leads_to_a_plan(trained):
    text = said(predicting(trained, 0.02, 0.01, 0.03))
    assert "is predicted to lower log loss by 0.0200 (95% interval 0.0100 to 0.0300)" in text
    assert "has not been measured" in text and "90 people per arm" in text


def test_a_study_past_the_budget_is_not_advised(trained):
    assert "No affordable study" in said(predicting(trained, 0.02, 0.01, 0.03), cost_cents=100, budget_cents=5000)


def test_the_plan_allows_for_the_studys_own_dropout(trained, validation):
    rows = study_sizes(predicting(trained, 0.02, 0.01, 0.03).optimisation, validation).rows
    assert [str(cell) for cell in rows[-1]] == ["90", "226", "565.00", "90%", "40%", "Advised"]


@pytest.mark.parametrize(("high", "words"), [(0.01, "leaves room"), (0.0005, "leaves no room")])
def test_no_evidence_keeps_the_advice_as_it_is(trained, high, words):
    text = said(predicting(trained, 0, -0.01, high))
    assert "no evidence" in text and "Keep showing the advice as it is" in text and words in text


def test_only_randomised_arms_are_read_as_cause_and_effect():
    assert "not known to be randomised" in said(treated_with(1))
    assert "not known to be randomised" not in said(treated_with(1), randomised=True)


@pytest.mark.parametrize(
    ("sign", "context", "finding", "advice"),
    [
        (1, {}, "did better", "report the observed gain"),
        (-1, {}, "did worse", "Keep showing the advice as it is"),
        (1, {"primary_outcome": "accuracy"}, "did better", "report the observed gain"),
        (1, {"simulated": True}, "did better", "among simulated people"),
        (1, {"flow": {"new": Flow(assigned=14, completed=12)}}, "did better", "Wait for the study to end"),
    ],
)
def test_a_validation_is_judged_by_what_was_measured(trained, sign, context, finding, advice):
    predictions = {"new": trained.optimisation.prediction("fitted")}
    text = said(treated_with(sign), randomised=True, predictions=predictions, **context)
    assert f"“new” {finding}" in text and "against a predicted" in text and advice in text


def test_numbers_never_show_a_signed_zero_or_a_p_of_zero():
    assert str(POINTS(-0.0001, -0.02, 0.0123)) == "0.0\xa0points (95% interval −2.0 to +1.2)"
    assert P_VALUE(0.0002).text == "<0.001"
