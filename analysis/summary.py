"""results.json: the numbers of an analysis, as the command line, the admin and the API all give them."""

from typing import Any, Literal

from analysis.data.trials import Trials
from analysis.pipeline import Analysis, library_versions
from analysis.policies.kinds import Policy
from analysis.records.context import StudyContext
from analysis.records.fitted import Backtest, Gain, ModelScores, PowerPoint, Prediction, Record, Scores
from analysis.settings import Settings
from analysis.stats.arms import Comparison, compare_arms, groups
from analysis.stats.measures import Observed, observed


class Arm(Record):
    arm: str
    participants: int
    trials: int
    observed: Observed


class Results(Record):
    """What needs a trained model is null without one. Every gain is a prediction, and positive is better."""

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
    verdict: Literal["gain", "no_evidence"] | None = None
    share_outside_data: float | None = None
    compared: list[Prediction] | None = None
    power_curve: list[PowerPoint] | None = None
    data_hash: str
    settings: Settings
    versions: dict[str, str]


def describe(trials: Trials, settings: Settings) -> Results:
    """The counts and observed measures alone."""
    return Results(**_described(trials, settings), versions=library_versions())


def results_of(analysis: Analysis, context: StudyContext | None = None) -> Results:
    """Everything. The context names the baseline arm and the primary outcome, so give the report the same one."""
    fitted = dict(analysis.training or {}) | dict(analysis.optimisation or {})
    return Results(
        **_described(analysis.trials, analysis.settings),
        **{name: value for name, value in fitted.items() if name in Results.model_fields},
        comparison=compare_arms(analysis.trials, analysis.settings, context or StudyContext()),
        not_trained=analysis.not_trained,
        versions=analysis.versions,
    )


def _described(trials: Trials, settings: Settings) -> dict[str, Any]:
    return {
        "participants": trials.participants,
        "trials": len(trials),
        "observed": observed(trials, settings),
        "arms": [
            Arm(arm=arm, participants=part.participants, trials=len(part), observed=observed(part, settings))
            for arm, part in groups(trials, "arm").items()
        ],
        "data_hash": trials.digest,
        "settings": settings,
    }
