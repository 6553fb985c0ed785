"""The few numbers of results.json that the Results page shows, rounded as in the report."""

import math
from typing import Any

from analysis.report.numbers import (
    COUNT,
    OUTCOME_NAMES,
    P_VALUE,
    PERCENT,
    capitalised,
    difference,
    effect_word,
    unit_for,
)
from analysis.report.scores import number_of
from analysis.stats.arms import Comparison, arm_name
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.intervals import Estimate

ACCURACIES = {
    "accuracy_before": "right before advice",
    "accuracy_after": "right after advice",
    "advice_accuracy": "right for the AI's own advice",
}
ERRORS = {"robust_error_before": "robust error before advice", "robust_error_after": "robust error after advice"}


def key_figures(summary: dict[str, Any]) -> dict[str, str]:
    """Each figure by its label. Before and after stand side by side only if they are of the same trials."""
    observed, is_estimate = summary["observed"], summary.get("format") == "estimate"
    labels = ERRORS if is_estimate else ACCURACIES
    before, after, *_ = labels
    one_answer = any(arm["observed"][before] is None for arm in summary["arms"])
    if one_answer or observed.get("advice_rate") not in (None, 1):
        labels = {name: label for name, label in labels.items() if name != before}
        labels[after] = labels[after].replace("after advice", "in final answers")
    unit = unit_for(observed[after]) if is_estimate else PERCENT
    return {label: unit(observed[name]).text for name, label in labels.items() if observed[name] is not None}


def arm_table(summary: dict[str, Any]) -> dict[str, Any]:
    """The primary outcome in each arm, with the baseline first."""
    comparison = Comparison.model_validate(summary["comparison"])
    outcome, scope = comparison.primary_outcome, comparison.primary_scope
    effects, score = {each.arm: each for each in comparison.of(outcome)}, OUTCOMES[outcome].score
    rows = []
    for arm in sorted(summary["arms"], key=lambda arm: arm["arm"] in effects):
        seconds = arm["observed"]["seconds"]
        mean = (seconds and math.log(seconds)) if outcome == "time" else arm["observed"][score]
        own = number_of(score, Estimate(mean), summary["observed"]["robust_error_after"])
        tested = ["", "", ""]
        if effect := effects.get(arm["arm"]):
            change = difference(effect, scope)
            tested = [change.text, change.interval, P_VALUE(effect.test(scope).p_holm).text]
        rows.append((arm_name(arm["arm"]), [COUNT(arm["participants"]).text, own.text, *tested]))
    return {"outcome": capitalised(OUTCOME_NAMES[outcome]), "effect": effect_word(outcome).capitalize(), "rows": rows}
