"""Ensembles of behaviour networks: fitting many at once, and storing them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from analysis.behaviour.fitting.descent import Member, fit
from analysis.behaviour.fitting.splits import Part
from analysis.behaviour.fitting.threads import side_by_side
from analysis.behaviour.models.adaptive import Adaptive
from analysis.behaviour.models.interface import Architecture, Forecast, Norms
from analysis.behaviour.models.networks import Recipe, forward
from analysis.behaviour.models.observations import Observations, Situation
from analysis.behaviour.models.paper import Paper
from analysis.errors import TooLittleData
from analysis.settings import Progress

ARCHITECTURES: dict[str, Architecture] = {"adaptive": Adaptive(), "paper": Paper()}
# A person's earlier answers were a response to what was shown, and another policy would change them.
POLICY_ARCHITECTURES = ARCHITECTURES | {"adaptive": Adaptive(reads_history=False)}
FARTHEST = 8  # standard deviations
# A member that is not resampled holds out one person in this many, to know when to stop.
ONE_HELD_OUT_IN = 7


@dataclass(frozen=True)
class Ensemble:
    architecture: Architecture
    state: Norms  # the architecture's norms, the features' "centre" and "gain", and both stacks of weights

    def __len__(self) -> int:
        return len(self.state["activation"])

    def context(self, seen: Observations) -> Tensor:
        return self.architecture.context(seen, self.state)

    def forecast(self, situation: Situation, context: Tensor) -> Forecast:
        inputs = _scaled(_features(self.architecture, situation, context), self.state).expand(len(self), -1, -1)
        activation, integration = (
            forward(recipe.sizes(inputs.shape[2]), self.state[name], inputs)
            for name, recipe in (
                ("activation", self.architecture.activation),
                ("integration", self.architecture.integration),
            )
        )
        return self.architecture.forecast(situation, activation, integration, self.state)


@dataclass(frozen=True)
class Fitted:
    ensembles: dict[str, Ensemble]
    cpu_seconds: float

    @property
    def networks(self) -> int:
        """A member is two networks: activation and integration."""
        return 2 * sum(map(len, self.ensembles.values()))


def fit_ensembles(
    architecture: Architecture, seen: Observations, parts: Mapping[str, Part], progress: Progress
) -> Fitted:
    """An ensemble for each part. All their activation networks train as one stack, and so do the integration ones."""
    started, states, tables = time.thread_time(), [], torch.empty(0)
    for index, part in enumerate(parts.values()):
        progress(0, "Training the networks")
        state, table = _prepare(architecture, seen, torch.from_numpy(part.people[seen.unit]))
        # Filled in place, since stacking them afterwards would take twice the memory.
        tables.resize_(len(parts), *table.shape)[index] = table
        states.append(state)
    preparing = time.thread_time() - started

    def fit_stack(name: str, recipe: Recipe, eligible: NDArray[np.bool_], progress: Progress) -> float:
        started = time.thread_time()
        members = [
            _member(table, part, seen.unit, eligible, np.random.default_rng([*part.seed, member]))
            for table, part in enumerate(parts.values())
            for member in range(part.members)
        ]
        weights = fit(recipe, tables, len(states[0]["centre"]), members, progress)
        for state, own in zip(states, weights.split([part.members for part in parts.values()]), strict=True):
            state[name] = own.clone()
        return time.thread_time() - started

    stacks = [
        partial(fit_stack, "activation", architecture.activation, np.ones(len(seen.unit), dtype=bool)),
        partial(fit_stack, "integration", architecture.integration, seen.activated.numpy()),
    ]
    cpu_seconds = preparing + sum(side_by_side(stacks, progress))
    return Fitted({name: Ensemble(architecture, state) for name, state in zip(parts, states, strict=True)}, cpu_seconds)


def dump(ensembles: Mapping[str, Ensemble]) -> bytes:
    return safetensors.torch.save(
        {f"{name}/{key}": value for name, ensemble in ensembles.items() for key, value in ensemble.state.items()}
    )


def load(architecture: Architecture, weights: bytes) -> dict[str, Ensemble]:
    ensembles: dict[str, Ensemble] = {}
    for path, value in safetensors.torch.load(weights).items():
        name, key = path.split("/")
        ensembles.setdefault(name, Ensemble(architecture, {})).state[key] = value.clone()
    return ensembles


def _prepare(architecture: Architecture, seen: Observations, training: Tensor) -> tuple[Norms, Tensor]:
    """The norms and scaling of one part, and every trial's scaled features followed by its targets."""
    state = architecture.norms(seen, training)
    features = _features(architecture, seen.situation, architecture.context(seen, state))
    spread, centre = torch.std_mean(features[training], 0)
    # A feature that never varied in training has untrained weights, so it is set to zero.
    wanted = torch.cat([architecture.spread, torch.ones(seen.situation.exposure.shape[1])])
    state |= {"centre": centre, "gain": torch.where(spread > 1e-5, wanted / spread, 0)}
    return state, torch.column_stack([_scaled(features, state), architecture.targets(seen, state)])


def _features(architecture: Architecture, situation: Situation, context: Tensor) -> Tensor:
    return torch.column_stack([architecture.features(situation, context), situation.exposure])


def _scaled(features: Tensor, state: Norms) -> Tensor:
    return ((features - state["centre"]) * state["gain"]).clamp(-FARTHEST, FARTHEST)


def _member(
    table: int, part: Part, person: NDArray[np.int64], eligible: NDArray[np.bool_], rng: np.random.Generator
) -> Member:
    """Draw the people that a member learns from. The rest of the part are held out for early stopping."""
    rows = np.flatnonzero(eligible & part.people[person])
    if len(present := np.flatnonzero(np.bincount(person[rows]))) < 2:
        raise TooLittleData("Too few participants changed an answer to train on. Collect more data.")
    if not part.resampled:
        held_out = np.isin(person[rows], rng.permutation(present)[::ONE_HELD_OUT_IN])
        return Member(table, rows[~held_out], rows[held_out], rng)
    people = np.flatnonzero(part.people)
    while True:
        draws = np.bincount(rng.choice(people, len(people)), minlength=len(part.people))[person[rows]]
        if draws.any() and not draws.all():
            return Member(table, np.repeat(rows, draws), rows[draws == 0], rng)
