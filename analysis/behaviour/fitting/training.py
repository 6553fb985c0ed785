"""Train a behaviour model, and cross-validate it by participant."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from analysis.behaviour.fitting import diagnostics, splits
from analysis.behaviour.fitting.ensemble import ARCHITECTURES, Ensemble, dump, fit_ensembles
from analysis.behaviour.fitting.replay import Replay
from analysis.behaviour.fitting.threads import one_thread
from analysis.behaviour.models.observations import Observations
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.records.fitted import ModelScores, Randomised, Training
from analysis.settings import Progress, Settings, part_of
from analysis.stats import measures
from analysis.stats.intervals import Clusters
from analysis.stats.randomisation import what_was_randomised

FEWEST_PEOPLE, FEWEST_TRIALS, FEWEST_ACTIVATED, FEWEST_MOVERS = 20, 200, 30, 10


@dataclass(frozen=True)
class Trained:
    summary: Training
    weights: bytes  # safetensors
    predictions: pl.DataFrame  # out of fold, in input order


@dataclass(frozen=True)
class PolicyData:
    """The trials as the models that choose and score policies see them."""

    trials: Trials
    left_out: int
    randomised: Randomised
    seen: Observations
    halves: dict[str, splits.Part]

    @classmethod
    def of(cls, trials: Trials, settings: Settings) -> Self:
        """Raises TooLittleData where there is not enough to learn from."""
        _require_enough(trials, settings)
        usual = trials.usual_sittings()
        randomised = what_was_randomised(usual, settings.randomised)
        seen = Observations.for_policy(usual, settings.activation_threshold, randomised)
        return cls(
            usual, len(trials) - len(usual), randomised, seen, splits.half_parts(usual.participants, settings.seed)
        )

    def fit(self, settings: Settings, progress: Progress) -> dict[str, Ensemble]:
        return fit_ensembles(ARCHITECTURES[settings.model], self.seen, self.halves, progress)


def train(trials: Trials, settings: Settings, progress: Progress) -> Trained:
    """Raises TooLittleData where there is not enough to learn from."""
    with one_thread():
        return _train(trials, PolicyData.of(trials, settings), settings, progress)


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


def _train(trials: Trials, data: PolicyData, settings: Settings, progress: Progress) -> Trained:
    seen, clusters = Observations.of(trials, settings.activation_threshold), Clusters.of(trials)
    folds = splits.fold_parts(trials.participants, settings.seed)

    started = time.process_time()
    ensembles = fit_ensembles(ARCHITECTURES[settings.model], seen, folds, part_of(progress, 0, 0.45))
    for_policy = data.fit(settings, part_of(progress, 0.45, 0.7))
    paper = {}
    if settings.model != "paper":
        paper = fit_ensembles(ARCHITECTURES["paper"], seen, folds, part_of(progress, 0.7, 0.9))
    cpu_seconds = time.process_time() - started

    progress(0.9, "Scoring the model")
    replays = _held_out(ensembles, folds, trials, seen)
    activation, change = _predictions(replays)
    progress(0.95, "Scoring the model")
    fold = splits.groups(trials.participants, splits.FOLDS, settings.seed)[trials.person]
    alternatives = diagnostics.baselines(seen, clusters, fold)
    if paper:
        by_paper = _predictions(_held_out(paper, folds, trials, seen))
        alternatives.insert(0, diagnostics.score("paper", seen, clusters, *by_paper))
    summary = Training(
        model=ModelScores(
            **dict(diagnostics.score(settings.model, seen, clusters, activation, change)),
            folds=splits.FOLDS,
            members=splits.FOLD_MEMBERS,
            # A member is two networks: activation and integration.
            networks_fitted=2 * sum(map(len, [*ensembles.values(), *for_policy.values(), *paper.values()])),
            training_cpu_seconds=cpu_seconds,
        ),
        backtest=diagnostics.backtest(replays, trials, settings),
        alternatives=alternatives,
        activation_curve=diagnostics.activation_curve(seen, activation),
        integration_map=diagnostics.integration_map(seen, change),
    )
    predictions = trials.table.select(
        "participant", "position", fold=fold, p_activation=activation.round(6), predicted_change=change.round(6)
    )
    progress(1, "Scoring the model")
    return Trained(summary, dump(for_policy), predictions)


def _held_out(
    ensembles: Mapping[str, Ensemble], folds: Mapping[str, splits.Part], trials: Trials, seen: Observations
) -> list[Replay]:
    return [Replay(ensembles[name], trials, seen, ~part.people[seen.person]) for name, part in folds.items()]


def _predictions(replays: list[Replay]) -> tuple[Floats, Floats]:
    activation, change = np.zeros((2, len(replays[0].keep)))
    for replay in replays:
        activation[replay.keep], change[replay.keep] = replay.predict()
    return activation, change
