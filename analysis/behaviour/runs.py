"""Everything that is done with a behaviour model, from start to end. Importing this loads torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from analysis.behaviour.fitting.ensemble import ARCHITECTURES, POLICY_ARCHITECTURES, Fitted, dump, load
from analysis.behaviour.fitting.policy_data import PolicyData
from analysis.behaviour.fitting.selection import Selection
from analysis.behaviour.fitting.splits import HALVES
from analysis.behaviour.fitting.threads import own_arithmetic, side_by_side
from analysis.behaviour.fitting.training import cross_validate, predictions_of
from analysis.behaviour.optimising import evaluation
from analysis.behaviour.optimising.estimator import Estimator
from analysis.behaviour.optimising.optimisation import optimise
from analysis.data.trials import Trials
from analysis.policies.kinds import Policy
from analysis.records.fitted import Evaluation, Optimisation, Training
from analysis.settings import Progress, Settings, part_of


@dataclass(frozen=True)
class Run:
    training: Training
    weights: bytes  # safetensors: the ensembles of the folds and of the halves
    predictions: pl.DataFrame  # out of fold, in input order
    optimisation: Optimisation


@own_arithmetic()
def train_and_optimise(selection: Selection, settings: Settings, progress: Progress) -> Run:
    data = PolicyData.of(selection, settings)

    def fit_policy(progress: Progress) -> tuple[Fitted, Optimisation]:
        fitted = data.fit(settings, part_of(progress, 0, 0.4))
        return fitted, optimise(Estimator(data, fitted.ensembles, settings), part_of(progress, 0.4, 1))

    parts: list[Callable[[Progress], Any]] = [partial(cross_validate, selection, settings), fit_policy]
    validated, (fitted, optimisation), transfers = _with_transfers(parts, data, settings, progress)
    model = validated.summary.model
    totals = {
        "networks_fitted": model.networks_fitted + fitted.networks,
        "training_cpu_seconds": model.training_cpu_seconds + fitted.cpu_seconds,
    }
    return Run(
        validated.summary.model_copy(update={"model": model.model_copy(update=totals)}),
        dump(validated.ensembles | fitted.ensembles),
        validated.predictions,
        optimisation.model_copy(update={"transfers": transfers}),
    )


@own_arithmetic()
def optimise_again(selection: Selection, weights: bytes, settings: Settings, progress: Progress) -> Optimisation:
    """`weights` come from training on the same trials, with settings that train alike."""
    data = PolicyData.of(selection, settings)
    parts = [partial(optimise, _estimator(data, weights, settings))]
    optimisation, transfers = _with_transfers(parts, data, settings, progress)
    return optimisation.model_copy(update={"transfers": transfers})


@own_arithmetic()
def evaluate(
    policy: Policy, selection: Selection, weights: bytes | None, settings: Settings, progress: Progress
) -> Evaluation:
    """Without `weights`, a model is trained first."""
    data = PolicyData.of(selection, settings)
    weights = weights or dump(data.fit(settings, progress).ensembles)
    return evaluation.evaluate(policy, _estimator(data, weights, settings))


@own_arithmetic()
def predict(trials: Trials, weights: bytes, settings: Settings) -> pl.DataFrame:
    """What the ensembles of all the folds together expect of each trial."""
    ensembles = [each for name, each in load(ARCHITECTURES[settings.model], weights).items() if name not in HALVES]
    return predictions_of(ensembles, trials, settings)


def _with_transfers(
    parts: Sequence[Callable[[Progress], Any]], data: PolicyData, settings: Settings, progress: Progress
) -> list[Any]:
    """The parts' results, and then the transfers between tasks."""
    if not data.source.trials.task.any():
        return [*side_by_side(parts, progress), []]
    return side_by_side([*parts, partial(evaluation.transfers, data, settings)], progress)


def _estimator(data: PolicyData, weights: bytes, settings: Settings) -> Estimator:
    return Estimator(data, load(POLICY_ARCHITECTURES[settings.model], weights), settings)
