"""results.json: the numbers of an analysis, as the command line, the admin and the API all give them."""

from typing import Any

from analysis.data.trials import Trials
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
    Record,
    Scores,
    Transfer,
    Verdict,
)
from analysis.settings import Settings
from analysis.stats.arms import Comparison, compare_arms, groups
from analysis.stats.measures import Observed, observed
from analysis.stats.validation import Validation, validation_of


class Arm(Record):
    arm: str
    participants: int
    trials: int
    observed: Observed


class Results(Record):
    """What needs a trained model is null without one. Positive gains are better.

    Gains are predictions, except in a validation study. There the policies, `gain` and `verdict` are those of its test.
    """

    validation: Validation | None = None
    participants: int
    trials: int
    observed: Observed
    arms: list[Arm]
    comparison: Comparison | None = None
    not_trained: str | None = None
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
    data_hash: str
    settings: Settings
    versions: dict[str, str]


def describe(trials: Trials, settings: Settings, context: StudyContext | None = None) -> Results:
    """What needs no model: the counts, the observed measures and the comparison of arms."""
    return results_of(Analysis(trials, settings), context)


def results_of(analysis: Analysis, context: StudyContext | None = None) -> Results:
    """Everything. The context names the baseline arm and the primary outcome, so give the report the same one."""
    trials, settings, context = analysis.trials, analysis.settings, context or StudyContext()
    comparison = compare_arms(trials, settings, context)
    found = dict(analysis.training or {}) | dict(analysis.optimisation or {})
    if validation := validation_of(context, comparison):
        found = _tested(validation, comparison)
    return Results(
        participants=trials.participants,
        trials=len(trials),
        observed=observed(trials, settings),
        arms=[
            Arm(arm=arm, participants=part.participants, trials=len(part), observed=observed(part, settings))
            for arm, part in groups(trials, "arm").items()
        ],
        comparison=comparison,
        not_trained=analysis.not_trained,
        data_hash=trials.digest,
        settings=settings,
        versions=analysis.versions,
        **{name: value for name, value in found.items() if name in Results.model_fields},
    )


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
