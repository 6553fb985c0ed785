"""What we measure on a trial in each answer format, and the observed means over a set of trials."""

from analysis.stats.measures.answers import (
    CALIBRATION_BINS,
    PROBABILITY_LIMITS,
    accuracy,
    activated,
    calibration_bin,
    calibration_gaps,
    correct_confidence,
    ece,
    ece_of,
    log_loss,
    mean,
)
from analysis.stats.measures.base import Scores
from analysis.stats.measures.summary import Observed, observed, observed_in, scores

__all__ = [
    "CALIBRATION_BINS",
    "PROBABILITY_LIMITS",
    "Observed",
    "Scores",
    "accuracy",
    "activated",
    "calibration_bin",
    "calibration_gaps",
    "correct_confidence",
    "ece",
    "ece_of",
    "log_loss",
    "mean",
    "observed",
    "observed_in",
    "scores",
]
