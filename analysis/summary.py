"""results.json: the numbers of an analysis, as the command line, the admin and the API all give them."""

from typing import Any

from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.pipeline import Analysis
from analysis.policies.kinds import Policy
from analysis.records.context import StudyContext
from analysis.records.fitted import (
    Backtest,
    Evidence,
    Gain,
    ModelScores,
    PowerPoint,
    Prediction,
    Scores,
    Transfer,
    Verdict,
)
from analysis.settings import Settings
from analysis.stats.arms import Comparison
from analysis.stats.comparing.design import Design
from analysis.stats.findings import Findings, findings_of
from analysis.stats.suited import for_model
from analysis.stats.validation import Validation, validation_of


class Results(Findings):
    """What needs a trained model is null without one. Positive gains are better.

    Gains are predictions, except in a validation study. There the policies, `gain` and `verdict` are those of its test.
    """

    validation: Validation | None = None
    not_trained: str | None = None
    # The trials that suit the model and the policies, and the arms that those are from.
    modelled_trials: int | None = None
    modelled_arms: list[str] | None = None
    model: ModelScores | None = None
    alternatives: list[Scores] | None = None
    backtest: Backtest | None = None
    fitted_policy: Policy | None = None
    recommended_policy: Policy | None = None
    gain: Gain | None = None
    gain_on_these_items: Gain | None = None
    verdict: Verdict | None = None
    evidence: Evidence | None = None
    share_outside_data: float | None = None
    compared: list[Prediction] | None = None
    transfers: list[Transfer] | None = None
    power_curve: list[PowerPoint] | None = None
    settings: Settings
    versions: dict[str, str]


def describe(
    trials: Trials, settings: Settings, context: StudyContext | None = None, everyone: Trials | None = None
) -> Results:
    """What needs no model: the counts, the observed measures and the comparison of arms."""
    return results_of(Analysis(trials, settings), context, findings_of(Design.of(trials, settings, context), everyone))


def results_of(analysis: Analysis, context: StudyContext | None = None, findings: Findings | None = None) -> Results:
    """Everything. The context names the baseline arm and the primary outcome, so give the report the same one.

    Pass the `findings` of a report's draft, so that they are not worked out again.
    """
    trials, settings, context = analysis.trials, analysis.settings, context or StudyContext()
    findings = findings or findings_of(Design.of(trials, settings, context))
    found = dict(analysis.training or {}) | dict(analysis.optimisation or {})
    if analysis.training or analysis.not_trained:
        found |= _modelled(trials, context)
    if findings.comparison and (validation := validation_of(context, findings.comparison)):
        found = _tested(validation, findings.comparison)
    return Results(
        **dict(findings),
        not_trained=analysis.not_trained,
        settings=settings,
        versions=analysis.versions,
        **{name: value for name, value in found.items() if name in Results.model_fields},
    )


def _modelled(trials: Trials, context: StudyContext) -> dict[str, Any]:
    try:
        arms = for_model(trials, context).trials.table["arm"]
    except TooLittleData:
        arms = trials.table["arm"].clear()
    return {"modelled_trials": len(arms), "modelled_arms": arms.unique().sort().to_list()}


def _tested(validation: Validation, comparison: Comparison) -> dict[str, Any]:
    main = validation.tested[0]
    effect = next((each for each in comparison.of(validation.outcome) if each.arm == main.arm and main.measured), None)
    return {
        "validation": validation,
        "fitted_policy": main.policy,
        "recommended_policy": validation.recommended_policy,
        "gain": effect and effect.gain("new-items"),
        "gain_on_these_items": effect and effect.gain("these-items"),
        "verdict": validation.verdict,
    }
