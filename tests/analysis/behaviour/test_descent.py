import numpy as np
import pytest
import torch
from torch import nn

from analysis.behaviour.fitting.descent import Adam, Member, fit
from analysis.behaviour.models.networks import Recipe, forward, initial_weights
from analysis.settings import quietly

RECIPE = Recipe((8,), 1, lambda outputs, targets: (outputs - targets)[:, 0].square(), 0.01, 32, 3, weight_decay=0.1)


def test_a_stack_computes_what_separate_torch_networks_do():
    rng, sizes, inputs = np.random.default_rng(0), (12, 24, 12, 1), torch.randn(2, 5, 12)
    weights = torch.stack([initial_weights(sizes, rng) for _ in inputs])
    network = nn.Sequential(nn.Linear(12, 24), nn.ReLU(), nn.Linear(24, 12), nn.ReLU(), nn.Linear(12, 1))
    for own, rows, stacked in zip(weights, inputs, forward(sizes, weights, inputs), strict=True):
        nn.utils.vector_to_parameters(own, network.parameters())
        torch.testing.assert_close(stacked.T, network(rows))


def test_adam_takes_the_steps_that_torchs_does():
    gradients, theirs = torch.randn(20, 3, 4, generator=torch.Generator().manual_seed(0)), torch.ones(3, 4)
    ours, reference = Adam(theirs.clone(), RECIPE), torch.optim.AdamW([theirs], 0.01, weight_decay=0.1)
    for gradient in gradients:
        ours.step(gradient)
        theirs.grad = gradient
        reference.step()
    torch.testing.assert_close(ours.weights, theirs)


def test_each_network_learns_its_own_table_whatever_shares_the_stack():
    x = torch.linspace(-1, 1, 300)
    tables = torch.stack([torch.column_stack([x, x.abs()]), torch.column_stack([x, -x])])

    def members(*indices):
        return [Member(i, np.arange(0, 300, 2), np.arange(1, 300, 2), np.random.default_rng(i)) for i in indices]

    both, alone = fit(RECIPE, tables, 1, members(0, 1), quietly), fit(RECIPE, tables, 1, members(1), quietly)
    at_half = forward(RECIPE.sizes(1), both, torch.full((2, 1, 1), 0.5))
    assert at_half.flatten().tolist() == pytest.approx([0.5, -0.5], abs=0.05)
    torch.testing.assert_close(both[1], alone[0], atol=1e-4, rtol=0)
