"""The observed measures of a set of trials."""

import math

from pydantic import BaseModel, ConfigDict

from analysis.data.formats import Format
from analysis.data.trials import Trials
from analysis.settings import Settings
from analysis.stats.measures.answers import ece_of, mean, median
from analysis.stats.measures.base import Scores
from analysis.stats.measures.choice import ChoiceScores
from analysis.stats.measures.estimate import EstimateScores
from analysis.stats.measures.slider import SliderScores

FORMATS: dict[Format, type[Scores]] = {"slider": SliderScores, "choice": ChoiceScores, "estimate": EstimateScores}
# Whose confidence each calibration error is of, and whether it is of the probability of label 1.
CALIBRATION_ERRORS = {
    "ece": ("advice", False),
    "human_ece": ("before", False),
    "label_ece": ("advice", True),
    "shown_label_ece": ("shown", True),
}
MEDIANS = {"median_error_before": "error_before", "median_error_after": "error_after"}


class Observed(BaseModel):
    """Means over the trials that define each measure. A measure that no trial defines is null."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    accuracy_before: float | None = None
    accuracy_after: float | None = None
    advice_accuracy: float | None = None
    shown_accuracy: float | None = None
    activation_rate: float | None = None
    confidence_before: float | None = None
    confidence_after: float | None = None
    log_loss_before: float | None = None
    log_loss_after: float | None = None
    brier_before: float | None = None
    brier_after: float | None = None
    ece: float | None = None
    human_ece: float | None = None
    label_ece: float | None = None
    shown_label_ece: float | None = None
    switch_rate: float | None = None
    agreement_before: float | None = None
    agreement_rate: float | None = None
    weight_of_advice: float | None = None
    weight_of_worse_advice: float | None = None
    over_reliance: float | None = None
    under_reliance: float | None = None
    rair: float | None = None
    rsr: float | None = None
    synergy: float | None = None
    base_rate: float | None = None
    commoner_option_accuracy: float | None = None
    sensitivity_before: float | None = None
    sensitivity_after: float | None = None
    specificity_before: float | None = None
    specificity_after: float | None = None
    error_before: float | None = None
    error_after: float | None = None
    advice_error: float | None = None
    robust_error_before: float | None = None
    robust_error_after: float | None = None
    median_error_before: float | None = None
    median_error_after: float | None = None
    advice_coverage: float | None = None
    advice_rate: float | None = None
    request_rate: float | None = None
    withheld_rate: float | None = None
    seconds: float | None = None  # the geometric mean time of a trial
    trial_rating: float | None = None


def scores(trials: Trials, settings: Settings) -> Scores:
    return FORMATS[trials.format](trials, settings)


def observed(trials: Trials, settings: Settings) -> Observed:
    return observed_in(scores(trials, settings))


def observed_in(score: Scores) -> Observed:
    found = {name: mean(score[name]) for name in Observed.model_fields if hasattr(score, name)}
    found |= {name: median(score[of]) for name, of in MEDIANS.items() if hasattr(score, of)}
    for name, (of, of_label) in CALIBRATION_ERRORS.items():
        if calibration := score.calibration(of, of_label=of_label):
            found[name] = ece_of(calibration.gaps, calibration.bins)
    log_seconds = mean(score["log_seconds"])
    return Observed(**found, seconds=None if log_seconds is None else math.exp(log_seconds))
