"""The outcomes that arms are compared in."""

from dataclasses import dataclass

from analysis.data.formats import Format
from analysis.records.context import Outcome


@dataclass(frozen=True)
class Measure:
    """An outcome's score, and the scores that it may be adjusted for. See `analysis.stats.measures`."""

    name: str
    score: str
    better: int = 0  # 1 if higher is better, -1 if lower is, and 0 if neither
    first: str = ""  # a covariate from the first answer
    advice: str = ""  # one from the AI's own advice
    both: str = ""  # one from the two together
    scored_by_label: bool = False


OUTCOMES: dict[Outcome, Measure] = {
    "error": Measure("robust error", "robust_error_after", -1, "robust_error_before", "advice_robust_error"),
    "log-loss": Measure("log loss", "log_loss_after", -1, "log_loss_before", "advice_log_loss", scored_by_label=True),
    "accuracy": Measure("accuracy", "accuracy_after", 1, "accuracy_before", "advice_accuracy", scored_by_label=True),
    "confidence": Measure(
        "correct confidence", "confidence_after", 1, "confidence_before", "advice_confidence", scored_by_label=True
    ),
    "activation": Measure("activation", "activation_rate", first="sureness_before", both="distance_to_advice"),
    "brier": Measure("Brier score", "brier_after", -1, "brier_before", "advice_brier", scored_by_label=True),
    "switch-rate": Measure("switch rate", "switch_rate", first="sureness_before", both="agreement_with_own_advice"),
    "agreement": Measure("agreement", "agreement_rate", both="agreement_with_own_advice"),
    "weight-of-advice": Measure("weight of advice", "weight_of_advice", first="sureness_before"),
    "weight-of-worse-advice": Measure("weight of worse advice", "weight_of_worse_advice", -1),
    "over-reliance": Measure("over-reliance", "over_reliance", -1, both="agreement_with_own_advice"),
    "under-reliance": Measure("under-reliance", "under_reliance", -1, both="agreement_with_own_advice"),
    "time": Measure("time taken", "log_seconds"),
    "trial-rating": Measure("rating after each trial", "trial_rating"),
    "requests": Measure("requests for advice", "request_rate"),
}
# What is primary where the data do not define the chosen outcome.
OWN_OUTCOME: dict[Format, Outcome] = {"slider": "accuracy", "choice": "accuracy", "estimate": "error"}
