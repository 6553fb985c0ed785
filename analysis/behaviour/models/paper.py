"""The behaviour model of Vodrahalli, Gerstenberg and Zou (NeurIPS 2022), Appendix D."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from analysis.behaviour.models.interface import Forecast, Norms
from analysis.behaviour.models.networks import Recipe
from analysis.behaviour.models.observations import Observations, Situation


def _activation_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(outputs[:, 0], targets[:, 0], reduction="none")


def _integration_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    return (outputs[:, 0] - targets[:, 1]).square()


class Paper:
    activation = Recipe((24, 12), 1, _activation_loss, learning_rate=1e-3, batch=128, patience=5)
    integration = Recipe((24, 12), 1, _integration_loss, learning_rate=1e-3, batch=128, patience=3)
    # Demographics identify individuals, so they are scaled down to keep the networks from overfitting to them.
    spread = torch.tensor([1.0] * 5 + [0.2] * 7, dtype=torch.float32)

    def norms(self, seen: Observations, training: Tensor) -> Norms:
        return {"demographics": seen.demographics[training].nanmean(0)}

    def context(self, seen: Observations, norms: Norms) -> Tensor:
        return torch.where(seen.demographics.isnan(), norms["demographics"].nan_to_num(), seen.demographics)

    def features(self, situation: Situation, context: Tensor) -> Tensor:
        """The twelve features of Table 5."""
        first, confidence = situation.first, situation.advice.abs()
        agrees = torch.where(situation.advice >= 0, 1.0, -1.0)
        return torch.column_stack([first, confidence, agrees, first * agrees, confidence * agrees, context])

    def targets(self, seen: Observations, norms: Norms) -> Tensor:
        return torch.column_stack([seen.activated, seen.change])

    def forecast(self, situation: Situation, activation: Tensor, integration: Tensor, norms: Norms) -> Forecast:
        """The person either stays, or moves by exactly the predicted change."""
        moves, first = activation.sigmoid(), situation.first.expand_as(activation)
        moved = (first + integration).clamp(-1, 1)
        return Forecast(
            activation=moves[:, 0],
            change=(moved - first)[:, 0],
            answers=torch.cat([first, moved], 1),
            chances=torch.cat([1 - moves, moves], 1),
        )
