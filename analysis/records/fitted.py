"""What training and optimisation found. These outlive an erasure, so they hold nothing about a person or a trial.

Advice and answers are on the -1 to 1 scale. An undefined number is None.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from analysis.policies.kinds import Policy
from analysis.settings import Objective

Verdict = Literal["gain", "promising", "no_evidence"]
# Whether shown confidence varied at random: not at all, only from trial to trial, or also from person to person.
Randomised = Literal["no", "within_people", "between_people"]
Unchecked = Literal["people", "items", "randomisation", "adaptation", "range"]
Interval = tuple[float, float]

# What a promising policy rests on, and the study that would settle it.
UNCHECKED: dict[Unchecked, str] = {
    "people": "So few people cannot stand for others, and a study of at least 20 would settle that.",
    "items": "It rests on these particular items, and a study on more, new items would settle that.",
    "randomisation": "Shown confidence was not randomised, so it may not be what moved people. An exploring study "
    "would settle that.",
    "adaptation": "Shown confidence was never randomised between people, who may get used to a policy. An exploring "
    "study would settle that.",
    "range": "Much of its advice lies outside what was explored, and a validation study would settle that.",
}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Scores(Record):
    """Out-of-fold quality, in folds of participants. Integration is scored on activated trials."""

    name: str
    activation_auc: float | None
    integration_rmse: float | None
    integration_r2: float | None
    intervals: dict[str, Interval | None] = {}  # by the name of the score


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
    error_intervals: dict[str, Interval | None] = {}  # of simulated less observed, by measure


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
    these_people_only: bool = False  # the folds were of stretches of a few people's trials

    @property
    def folds(self) -> str:
        units = "stretches of consecutive trials" if self.these_people_only else "participants"
        return f"{self.model.folds} folds of {units}"

    @property
    def held_out(self) -> str:
        return "held-out trials" if self.these_people_only else "held-out people"


class Gain(Record):
    """An improvement on the identity policy, with its 95% interval. Positive is better."""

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


class PredictedEffects(Record):
    """What people are predicted to do under a policy."""

    outcomes: Outcomes
    when_advice_right: Outcomes | None
    when_advice_wrong: Outcomes | None
    unchanged_when_advice_wrong: Outcomes | None = None  # without the policy; null in the results of earlier releases
    gains: Gains


class Prediction(PredictedEffects):
    """What a policy is predicted to do. It is scored on people and items that took no part in fitting it."""

    name: str  # "identity", "fitted", "aligned", "paper", "step-0.50" or "step-0.95"
    policy: Policy
    distortion: float  # mean of abs(shown - advice)
    share_outside_data: float  # of shown advice that lies outside what the data explored

    @property
    def effects(self) -> PredictedEffects:
        return PredictedEffects(**{name: getattr(self, name) for name in PredictedEffects.model_fields})


class Band(Record):
    """The fitted policy's curve, and the range of the curves refitted on resampled people and items."""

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
    items: int | None = None
    power: float
    power_at_half: float
    with_more_arms: dict[int, tuple[float, float]] = {}  # both figures by the number of arms, corrected for the tests


class Variation(Record):
    """The variances that decide the power of a validation study, in the objective."""

    people: float  # of a person's mean outcome, adjusted as the comparison of arms adjusts it
    items: float  # of the policy's gain on one item


class Evidence(Record):
    """What a verdict rests on."""

    randomised: Randomised
    items: int
    items_are_named: bool  # if not, trials with equal advice in a task were taken for one item
    people: int | None = None
    these_people_only: bool = False  # too few to stand for others, so stretches of their trials were the units
    trials_used: int | None = None
    sampled: bool = False  # there were so many trials that `people` and `trials_used` are a random sample
    trials_left_out: int  # of people who did far more trials than is usual
    backtest_allowance: float  # added to each end of the interval, where the model misses the observed scores
    distrust_allowance: float  # the same, where people respond to past departures in either direction
    unchecked: list[Unchecked]  # what stands between a promising policy and a gain


class Assessment(Record):
    """A policy's gain for new people on new items, and the verdict. Results of release 0.1.0 have no `evidence`."""

    objective: Objective
    gain: Gain
    gain_on_these_items: Gain | None = None
    min_gain: float
    verdict: Verdict
    evidence: Evidence | None = None
    share_outside_data: float

    @property
    def doubts(self) -> str:
        return " ".join(UNCHECKED[name] for name in self.evidence.unchecked) if self.evidence else ""

    @property
    def these_people_only(self) -> bool:
        return self.evidence is not None and self.evidence.these_people_only

    @property
    def scope(self) -> str:
        """Whom and what the gain is predicted for."""
        if not (self.evidence and self.these_people_only):
            return "new people on new items"
        people = "this one person" if self.evidence.people == 1 else f"these {self.evidence.people} people"
        return f"{people} only, on new items"


class Evaluation(PredictedEffects, Assessment):
    """What `hacal evaluate` prints."""

    policy: Policy


class Transfer(Record):
    """How the policy that was fitted on the other tasks does on this one."""

    task: str
    policy: Policy
    gain: Gain
    verdict: Verdict


class Optimisation(Assessment):
    fitted_policy: Policy
    recommended_policy: Policy
    bands: list[Band]  # one, or one for each of a few first answers
    compared: list[Prediction]
    trade_offs: list[TradeOff]
    accuracy_shifts: list[AccuracyShift]  # in rising order; the middle one is the advice as it is
    transfers: list[Transfer] = []
    variation: Variation | None = None
    power_curve: list[PowerPoint]  # fitted policy against identity in the objective, two arms, at the 5% level
    trials_per_person: int  # the length of study that the power curve assumes

    def as_evaluation(self) -> Evaluation:
        assessment = {name: getattr(self, name) for name in Assessment.model_fields}
        effects = self.prediction("fitted").effects.model_dump()
        effects["unchanged_when_advice_wrong"] = self.prediction("identity").when_advice_wrong
        return Evaluation(**assessment, **effects, policy=self.fitted_policy)

    def prediction(self, name: str) -> Prediction:
        return next(prediction for prediction in self.compared if prediction.name == name)
