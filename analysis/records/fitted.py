"""What training and optimisation found. These outlive an erasure, so they hold nothing about a person or a trial.

Advice and answers are on the -1 to 1 scale. An undefined number is None.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from analysis.policies.kinds import Policy
from analysis.settings import Objective


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Scores(Record):
    """Out-of-fold quality, in folds of participants. Integration is scored on activated trials."""

    name: str
    activation_auc: float | None
    integration_rmse: float | None
    integration_r2: float | None


class ModelScores(Scores):
    folds: int
    members: int  # networks in a fold's ensemble
    networks_fitted: int
    training_cpu_seconds: float


class Backtest(Record):
    """Final answers as observed, and as simulated out of fold under the advice that was really shown."""

    observed_accuracy: float
    simulated_accuracy: float
    observed_log_loss: float
    simulated_log_loss: float
    observed_activation_rate: float
    simulated_activation_rate: float


class ActivationBin(Record):
    advice: float  # mean shown advice in the bin, signed so that positive agrees with the first answer
    trials: int
    observed: float
    predicted: float


class IntegrationMap(Record):
    """The predicted change given activation, in equal bins given by their centres. Positive confirms the answer."""

    first_answers: list[float]  # confidence of the first answer, 0 to 1: one for each row
    advice: list[float]  # shown advice, positive where it agrees with the first answer: one for each column
    change: list[list[float | None]]  # None where too few trials lie


class Training(Record):
    model: ModelScores
    backtest: Backtest
    alternatives: list[Scores]  # "paper" where the model is adaptive, then the simple baselines
    activation_curve: list[ActivationBin]
    integration_map: IntegrationMap


class Gain(Record):
    """A predicted improvement on the identity policy, with its 95% interval. Positive is better."""

    estimate: float
    low: float
    high: float


class Outcomes(Record):
    """Predicted means of the final answers."""

    accuracy: float
    log_loss: float
    confidence: float
    activation_rate: float


class Gains(Record):
    """A fall in log loss, and a rise in each of the others."""

    accuracy: Gain
    log_loss: Gain
    confidence: Gain
    activation_rate: Gain


class Prediction(Record):
    """What a policy is predicted to do. One that was fitted is scored on people who took no part in fitting it."""

    name: str  # "identity", "fitted", "aligned", "paper", "step-0.50" or "step-0.95"
    policy: Policy
    outcomes: Outcomes
    when_advice_right: Outcomes | None
    when_advice_wrong: Outcomes | None
    gains: Gains
    distortion: float  # mean of abs(shown - advice)
    share_outside_data: float  # of shown advice that is surer, or less sure, than what the model was trained on


class Band(Record):
    """The fitted policy's curve, and the range of the curves refitted on resampled people with single networks."""

    response_1: float | None  # the first answer that this curve is for; None where the policy ignores it
    advice: list[float]  # 0 to 1; every policy treats the other option alike
    shown: list[float]
    low: list[float]
    high: list[float]


class TradeOff(Record):
    """One point of gain against distortion: the best policy of a kind under a cap."""

    kind: Literal["sigmoid", "responsive", "aligned"]
    max_distortion: float | None
    distortion: float
    gain: Gain


class AccuracyShift(Record):
    """The best policy, were the same advice right less or more often."""

    advice_accuracy: float
    policy: Policy


class PowerPoint(Record):
    people_per_arm: int  # who complete the study
    power: float
    power_at_half: float
    with_more_arms: dict[int, tuple[float, float]] = {}  # both figures by the number of arms, corrected for the tests


class Optimisation(Record):
    objective: Objective
    fitted_policy: Policy
    recommended_policy: Policy
    gain: Gain
    min_gain: float
    verdict: Literal["gain", "no_evidence"]
    share_outside_data: float
    bands: list[Band]  # one, or one for each of a few first answers
    compared: list[Prediction]
    trade_offs: list[TradeOff]
    accuracy_shifts: list[AccuracyShift]  # in rising order; the middle one is the advice as it is
    power_curve: list[PowerPoint]  # fitted policy against identity in the objective, two arms, at the 5% level
    trials_per_person: int  # the length of study that the power curve assumes

    @property
    def headline(self) -> str:
        verdict = "Re-shaping the advice is predicted to help" if self.verdict == "gain" else "No evidence of a gain"
        interval = f"{self.gain.estimate:.4f} (95% interval {self.gain.low:.4f} to {self.gain.high:.4f})"
        return f"{verdict}. Predicted gain in {self.objective.replace('-', ' ')}: {interval}."

    def prediction(self, name: str) -> Prediction:
        return next(prediction for prediction in self.compared if prediction.name == name)
