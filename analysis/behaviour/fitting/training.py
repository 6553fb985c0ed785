"""Train a behaviour model, and cross-validate it by participant."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.behaviour.fitting import diagnostics, splits
from analysis.behaviour.fitting.ensemble import DESIGNS, Ensemble, dump, fit_ensembles
from analysis.behaviour.fitting.replay import MEASURES, Simulator
from analysis.behaviour.fitting.threads import one_thread
from analysis.behaviour.models.observations import Observations
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.records.fitted import Backtest, ModelScores, Training
from analysis.settings import Progress, Settings, part_of
from analysis.stats import measures

FEWEST_PEOPLE, FEWEST_TRIALS, FEWEST_ACTIVATED, FEWEST_MOVERS = 20, 200, 30, 10


@dataclass(frozen=True)
class Trained:
    summary: Training
    weights: bytes  # safetensors
    predictions: pl.DataFrame  # out of fold, in input order


def train(trials: Trials, settings: Settings, progress: Progress) -> Trained:
    """Raises TooLittleData where there is not enough to learn from."""
    _require_enough(trials, settings)
    with one_thread():
        return _train(trials, settings, progress)


def _require_enough(trials: Trials, settings: Settings) -> None:
    activated = measures.activated(trials["response_1"], trials["response_2"], settings.activation_threshold)
    for count, fewest, what in (
        (trials.participants, FEWEST_PEOPLE, "participants"),
        (len(trials), FEWEST_TRIALS, "trials"),
        (activated.sum(), FEWEST_ACTIVATED, "activated trials (in which the answer changed)"),
        (trials.where(activated).participants, FEWEST_MOVERS, "participants who changed an answer"),
    ):
        if count < fewest:
            raise TooLittleData(
                f"Too little data to train: that needs at least {fewest} {what}, and there are {count}."
            )


def _train(trials: Trials, settings: Settings, progress: Progress) -> Trained:
    seen = Observations.of(trials, settings.activation_threshold)
    folds = splits.fold_parts(trials.participants, settings.seed)
    for_policy = splits.policy_parts(trials.participants, settings.seed)

    started, beside_paper = time.process_time(), settings.model != "paper"
    report = part_of(progress, 0, 0.7 if beside_paper else 0.9)
    ensembles = fit_ensembles(DESIGNS[settings.model], seen, folds | for_policy, report)
    paper = fit_ensembles(DESIGNS["paper"], seen, folds, part_of(progress, 0.7, 0.9)) if beside_paper else {}
    cpu_seconds = time.process_time() - started

    progress(0.9, "Scoring the model")
    simulators = _held_out(ensembles, folds, trials, seen)
    activation, change = _predictions(simulators)
    progress(0.95, "Scoring the model")
    fold = splits.groups(trials.participants, splits.FOLDS, settings.seed)[trials.person]
    alternatives = diagnostics.baselines(seen, fold)
    if paper:
        alternatives.insert(0, diagnostics.score("paper", seen, *_predictions(_held_out(paper, folds, trials, seen))))
    summary = Training(
        model=ModelScores(
            **dict(diagnostics.score(settings.model, seen, activation, change)),
            folds=splits.FOLDS,
            members=splits.FOLD_MEMBERS,
            # A member is two networks: activation and integration.
            networks_fitted=2 * sum(map(len, [*ensembles.values(), *paper.values()])),
            training_cpu_seconds=cpu_seconds,
        ),
        backtest=_backtest(simulators, trials, settings),
        alternatives=alternatives,
        activation_curve=diagnostics.activation_curve(seen, activation),
        integration_map=diagnostics.integration_map(seen, change),
    )
    predictions = trials.table.select(
        "participant", "position", fold=fold, p_activation=activation.round(6), predicted_change=change.round(6)
    )
    progress(1, "Scoring the model")
    return Trained(summary, dump({name: ensembles[name] for name in for_policy}), predictions)


def _held_out(
    ensembles: Mapping[str, Ensemble], folds: Mapping[str, splits.Part], trials: Trials, seen: Observations
) -> list[Simulator]:
    return [Simulator(ensembles[name], trials, seen, ~part.people[seen.person]) for name, part in folds.items()]


def _predictions(simulators: list[Simulator]) -> tuple[Floats, Floats]:
    activation, change = np.zeros((2, len(simulators[0].keep)))
    for simulator in simulators:
        activation[simulator.keep], change[simulator.keep] = simulator.predict()
    return activation, change


def _backtest(simulators: list[Simulator], trials: Trials, settings: Settings) -> Backtest:
    totals = [each.totals(each.trials["advice_shown"], np.zeros(len(each.trials), np.int64), 1) for each in simulators]
    simulated = dict(zip(MEASURES, np.sum(totals, axis=0).mean(axis=0)[0] / len(trials), strict=True))
    observed = measures.scores(trials, settings)
    return Backtest(
        observed_accuracy=observed["accuracy_after"].mean(),
        simulated_accuracy=simulated["accuracy"] - (simulated["midpoint"] / 2 if settings.midpoint == "wrong" else 0),
        observed_log_loss=observed["log_loss_after"].mean(),
        simulated_log_loss=simulated["log_loss"],
        observed_activation_rate=observed["activation_rate"].mean(),
        simulated_activation_rate=simulated["activation_rate"],
    )
