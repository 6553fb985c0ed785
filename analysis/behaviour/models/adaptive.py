"""The adaptive behaviour model: it reads each person's earlier trials, and predicts a distribution of answers."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from analysis.behaviour.models import history, mixture
from analysis.behaviour.models.interface import Forecast, Norms
from analysis.behaviour.models.networks import Recipe
from analysis.behaviour.models.observations import Observations, Situation

SLIDER_STEPS = (50, 25, 20, 10, 5, 4, 2, 1)  # in hundredths
# Maximum likelihood alone fits sharp peaks at some cost to the mean. The mean drives the outcome, so it counts too.
WEIGHT_ON_MEAN = 25.0


def _activation_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """The outputs are the log odds of activation, and of a smaller move down or up against no move at all."""
    activated, change = targets[:, 0], targets[:, 1]
    nudge = _nudge_logits(outputs).log_softmax(1).gather(1, change.sign().long()[:, None] + 1)[:, 0]
    return binary_cross_entropy_with_logits(outputs[:, 0], activated, reduction="none") - 0.5 * (1 - activated) * nudge


def _integration_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    _, change, first, advice, step, odds = targets.split([1, 1, 1, 1, 1, mixture.POINT_MASSES], 1)
    predicted, second = mixture.Mixture.of(outputs, first, advice, odds), first + change
    answers, chances = predicted.points()
    miss = (answers * chances).sum(1) - second[:, 0]
    return WEIGHT_ON_MEAN * miss.square() - (predicted.likelihood(second, step) + 1e-5).log()


def _nudge_logits(outputs: Tensor) -> Tensor:
    return torch.stack([outputs[:, 1] - 3, torch.zeros_like(outputs[:, 0]), outputs[:, 2] - 3], 1)


class Adaptive:
    activation = Recipe((64,), 3, _activation_loss, learning_rate=0.015, batch=256, patience=3, weight_decay=0.4)
    integration = Recipe(
        (32, 16), mixture.OUTPUTS, _integration_loss, learning_rate=0.015, batch=128, patience=2, weight_decay=0.6
    )

    def __init__(self, *, reads_history: bool = True) -> None:
        self.reads_history = reads_history
        # The features for a person's finer habits are scaled down, or the network would overfit to individuals.
        habits = [1.0] * 6 + [0.5] * 13 if reads_history else []
        self.spread = torch.tensor([1.0] * 13 + habits + [0.5], dtype=torch.float32)

    def norms(self, seen: Observations, training: Tensor) -> Norms:
        moved = training & seen.activated
        second = (seen.situation.first + seen.change)[moved]
        step = next(step for step in SLIDER_STEPS if ((100 * second).round() % step == 0).float().mean() > 0.95)
        nudges = seen.change[training & ~seen.activated & (seen.change != 0)]
        return (history.history_norms(seen, training) if self.reads_history else {}) | {
            "step": torch.tensor(step / 100),
            "point_masses": mixture.point_mass_odds(seen.situation.advice[moved], second),
            "nudge": nudges.abs().mean().nan_to_num(),
            "belief": seen.demographics[training, 0].nanmean().nan_to_num(),
        }

    def context(self, seen: Observations, norms: Norms) -> Tensor:
        """The person's history and their stated belief in the AI. The other demographics would only add noise."""
        belief = (seen.demographics[:, 0] - norms["belief"]).nan_to_num()
        return torch.column_stack([history.summarise(seen, norms), belief]) if self.reads_history else belief[:, None]

    def features(self, situation: Situation, context: Tensor) -> Tensor:
        first, advice = situation.first, situation.advice
        agrees, gap = torch.where(advice >= 0, 1.0, -1.0), advice - first
        answer = [first, first == 0, first == 1, mixture.to_evidence(first), (0.15 - first).relu()]
        relation = [advice, advice.abs(), agrees, first * agrees, first * (-advice).relu()]
        distance = [gap.abs(), gap.relu(), gap.abs().clamp(max=0.15)]
        person = history.history_features(situation, context) if self.reads_history else context
        return torch.column_stack([*answer, *relation, *distance, person])

    def targets(self, seen: Observations, norms: Norms) -> Tensor:
        slider = torch.cat([norms["step"][None], norms["point_masses"]]).expand(len(seen.change), -1)
        return torch.column_stack([seen.activated, seen.change, seen.situation.first, seen.situation.advice, slider])

    def forecast(self, situation: Situation, activation: Tensor, integration: Tensor, norms: Norms) -> Forecast:
        moves, first = activation[:, :1].sigmoid(), situation.first
        moved, chances = mixture.Mixture.of(
            integration, first, situation.advice, norms["point_masses"][:, None]
        ).points()
        nudged = (first + norms["nudge"] * torch.tensor([[-1.0], [0.0], [1.0]])).clamp(max=1)
        # Answers land on the slider's notches.
        notched = (moved / norms["step"]).round_().mul_(norms["step"])
        return Forecast(
            activation=moves[:, 0],
            change=(moved * chances).sum(1) - first,
            answers=torch.cat([nudged.expand(len(moves), -1, -1), notched], 1),
            chances=torch.cat([(1 - moves) * _nudge_logits(activation).softmax(1), moves * chances], 1),
        )
