"""Adam on a stack of networks, each with its own rows, random stream and early stop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding

from analysis.behaviour.models.networks import Recipe, forward, initial_weights
from analysis.settings import Progress

# The steps in a round grow with the square root of the number of trials, within these limits.
SHORTEST_ROUND, LONGEST_ROUND = 20, 100
MOST_ROUNDS = 100
LEAST_PROGRESS = 1e-4
MOST_HELD_OUT = 2048
ROWS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Member:
    """One network's share of the data. Nothing else affects its weights, whatever shares the stack with it."""

    table: int
    rows: NDArray[np.int64]
    held_out: NDArray[np.int64]
    rng: np.random.Generator


def fit(recipe: Recipe, tables: Tensor, features: int, members: Sequence[Member], progress: Progress) -> Tensor:
    """Train on tables of shape (tables, trials, features and then targets). Gives weights (members, parameters)."""
    sizes, trials = recipe.sizes(features), tables.shape[1]
    steps = min(max(round(0.4 * trials**0.5), SHORTEST_ROUND), LONGEST_ROUND)

    every_row, starts = tables.flatten(0, 1), np.array([[member.table * trials] for member in members])

    def losses(weights: Tensor, rows: Tensor) -> Tensor:
        batch = embedding(rows, every_row)
        outputs = forward(sizes, weights, batch[..., :features])
        return recipe.loss(outputs, batch[..., features:].mT.contiguous()).mean(1)

    checked = min(MOST_HELD_OUT, trials // 3)
    held_out = torch.from_numpy(
        starts + np.stack([np.resize(member.rng.permutation(member.held_out), checked) for member in members])
    )
    best = torch.stack([initial_weights(sizes, member.rng) for member in members])
    lowest, waited = torch.full((len(members),), torch.inf), torch.zeros(len(members))
    adam, running = Adam(best.clone(), recipe), torch.arange(len(members))
    for finished in range(MOST_ROUNDS):
        progress(max(1 - len(running) / len(members), finished / MOST_ROUNDS), "Training the networks")
        batches = [starts[index] + _batches(members[index], steps, recipe.batch) for index in running.tolist()]
        # The mean over a round is steadier than the weights after its last step.
        average = torch.zeros_like(adam.weights)
        for rows in torch.from_numpy(np.stack(batches, axis=1)):
            weights = adam.weights.detach().requires_grad_()
            adam.step(torch.autograd.grad(losses(weights, rows).sum(), weights)[0])
            average.add_(adam.weights, alpha=1 / steps)
        pieces = (part.split(max(1, ROWS_AT_ONCE // checked)) for part in (average, held_out[running]))
        loss = torch.cat([losses(*piece) for piece in zip(*pieces, strict=True)])

        fall = lowest[running] - loss
        best[running[fall > 0]], lowest[running[fall > 0]] = average[fall > 0], loss[fall > 0]
        waited[running] = torch.where(fall > LEAST_PROGRESS, 0, waited[running] + 1)
        going_on = waited[running] < recipe.patience
        running = running[going_on]
        adam.keep(going_on)
        if not len(running):
            break
    return best


def _batches(member: Member, steps: int, batch: int) -> NDArray[np.int64]:
    return member.rows[member.rng.integers(len(member.rows), size=(steps, batch))]


class Adam:
    """Adam with decoupled weight decay. Unlike torch's own, it can drop finished networks, and starts quickly."""

    def __init__(self, weights: Tensor, recipe: Recipe) -> None:
        self.weights, self.recipe, self.steps = weights, recipe, 0
        self.mean, self.square = torch.zeros_like(weights), torch.zeros_like(weights)

    def step(self, gradient: Tensor) -> None:
        self.steps += 1
        # The tiny constant keeps the moments of dead units clear of denormal numbers, which are very slow.
        gradient = gradient + 1e-15
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.square_(), 0.001)
        rate = self.recipe.learning_rate
        size = rate * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.weights.mul_(1 - rate * self.recipe.weight_decay)
        self.weights.addcdiv_(self.mean, self.square.sqrt().add_(1e-8), value=-size)

    def keep(self, networks: Tensor) -> None:
        self.weights, self.mean, self.square = self.weights[networks], self.mean[networks], self.square[networks]
