"""What a kind of behaviour model must provide, so that all kinds share one trainer and one optimiser."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from analysis.behaviour.models.networks import Recipe
from analysis.behaviour.models.observations import Observations, Situation

Norms = dict[str, Tensor]


@dataclass(frozen=True)
class Forecast:
    """Each member's view of the second answer, in the direction of the first."""

    activation: Tensor  # (members, trials): the probability of activation
    change: Tensor  # (members, trials): the mean change, given activation
    answers: Tensor  # (members, points, trials): the second answers that could be given
    chances: Tensor  # (members, points, trials): their probabilities


class Architecture(Protocol):
    activation: Recipe  # trained on every trial
    integration: Recipe  # trained on activated trials
    spread: Tensor  # the standard deviation that each feature is scaled to

    def norms(self, seen: Observations, training: Tensor) -> Norms:
        """What is typical of the trials that the mask `training` picks."""

    def context(self, seen: Observations, norms: Norms) -> Tensor:
        """What is known of the person before each trial's advice, shape (trials, columns)."""

    def features(self, situation: Situation, context: Tensor) -> Tensor:
        """The networks' inputs before scaling, shape (trials, features)."""

    def targets(self, seen: Observations, norms: Norms) -> Tensor:
        """What the recipes' losses need, shape (trials, targets)."""

    def forecast(self, situation: Situation, activation: Tensor, integration: Tensor, norms: Norms) -> Forecast:
        """Read the two networks' outputs, each of shape (members, outputs, trials)."""
