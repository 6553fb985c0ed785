"""The baseline for training: the paper's networks in ordinary torch, one loop for each. The last line is JSON."""

import json
import sys
import time
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from analysis.behaviour.fitting import diagnostics, splits
from analysis.behaviour.models.observations import Observations
from analysis.behaviour.models.paper import Paper
from analysis.settings import Settings
from analysis.stats.intervals import Clusters
from analysis.tables.trial_table import read_trials

BATCH, PATIENCE, HELD_OUT_ONE_IN = 64, 8, 6


def train_one(inputs: Tensor, targets: Tensor, stopping: Tensor, criterion: nn.Module) -> nn.Module:
    """Learn from the other rows, and keep the epoch that did best on the `stopping` rows."""
    network = nn.Sequential(
        nn.Linear(12, 24), nn.ReLU(), nn.Linear(24, 12), nn.ReLU(), nn.Linear(12, 1), nn.Flatten(start_dim=0)
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-3)
    learning = torch.nonzero(~stopping)[:, 0]
    losses: list[float] = []
    while not losses or len(losses) - 1 - int(np.argmin(losses)) < PATIENCE:
        for batch in learning[torch.randperm(len(learning))].split(BATCH):
            optimiser.zero_grad()
            criterion(network(inputs[batch]), targets[batch]).backward()
            optimiser.step()
        with torch.no_grad():
            losses.append(criterion(network(inputs[stopping]), targets[stopping]).item())
        if losses[-1] == min(losses):
            best = deepcopy(network)
    return best.requires_grad_(False)


def main(path: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.optim.Adam([torch.zeros(1)])  # its first use loads much of torch, which is no part of training
    trials, architecture = read_trials(path.read_bytes(), path.name), Paper()
    seen = Observations.of(trials, Settings().activation_threshold)
    stopping = torch.from_numpy(splits.groups(trials.participants, HELD_OUT_ONE_IN, 0)[seen.person] == 0)
    activation, change = torch.zeros(2, len(trials))
    started = time.process_time()
    for fold in range(splits.FOLDS):
        known = torch.from_numpy(splits.groups(trials.participants, splits.FOLDS, 0)[seen.person] != fold)
        inputs = architecture.features(seen.situation, architecture.context(seen, architecture.norms(seen, known)))
        inputs = (inputs - inputs[known].mean(0)) / inputs[known].std(0).clamp(min=1e-6)
        for predicted, rows, targets, criterion in (
            (activation, known, seen.activated.float(), nn.BCEWithLogitsLoss()),
            (change, known & seen.activated, seen.change, nn.MSELoss()),
        ):
            predicted[~known] = train_one(inputs[rows], targets[rows], stopping[rows], criterion)(inputs[~known])
    cpu_per_network = (time.process_time() - started) / (2 * splits.FOLDS)
    scores = diagnostics.score("plain", seen, Clusters.of(trials), activation.double().numpy(), change.double().numpy())
    print(json.dumps(scores.model_dump(exclude={"intervals"}) | {"cpu_per_network": cpu_per_network}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
