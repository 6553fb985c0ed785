"""Many small ReLU networks of one shape, held and run as one stack."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

Sizes = tuple[int, ...]  # inputs, each hidden layer, outputs


@dataclass(frozen=True)
class Recipe:
    """The shape of a network, and how it is trained."""

    hidden: Sizes
    outputs: int
    # Outputs (networks, outputs, rows) and targets (networks, targets, rows) give a loss (networks, rows).
    loss: Callable[[Tensor, Tensor], Tensor]
    learning_rate: float
    batch: int
    patience: int  # rounds without progress on the held-out people, after which a network stops
    weight_decay: float = 0.0

    def sizes(self, features: int) -> Sizes:
        return (features, *self.hidden, self.outputs)


def initial_weights(sizes: Sizes, rng: np.random.Generator) -> Tensor:
    """One network as a flat vector, drawn as `torch.nn.Linear` draws it."""
    layers = [rng.uniform(-1, 1, (inputs + 1) * outputs) / inputs**0.5 for inputs, outputs in pairwise(sizes)]
    return torch.tensor(np.concatenate(layers), dtype=torch.float32)


def forward(sizes: Sizes, weights: Tensor, inputs: Tensor) -> Tensor:
    """Weights (networks, parameters) and inputs (networks, rows, features) give (networks, outputs, rows).

    Rows come last because layers this narrow vectorise only along them.
    """
    parts = weights.split([length for before, after in pairwise(sizes) for length in (after * before, after)], dim=1)
    values = inputs.mT
    for layer, (before, after) in enumerate(pairwise(sizes)):
        matrix, bias = parts[2 * layer].view(-1, after, before), parts[2 * layer + 1].unsqueeze(2)
        values = torch.baddbmm(bias, matrix, values.relu_() if layer else values)
    return values
