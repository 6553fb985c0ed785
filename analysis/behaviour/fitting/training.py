"""Cross-validate a behaviour model by participant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from analysis.behaviour.fitting import diagnostics, splits
from analysis.behaviour.fitting.ensemble import ARCHITECTURES, Ensemble, Fitted, fit_ensembles
from analysis.behaviour.fitting.replay import MEASURES, Replay
from analysis.behaviour.fitting.selection import Selection
from analysis.behaviour.fitting.threads import side_by_side
from analysis.behaviour.models.observations import Observations
from analysis.data.scale import Floats, Integers
from analysis.data.trials import Trials
from analysis.records.fitted import ModelScores, Training
from analysis.settings import Progress, Settings, part_of
from analysis.stats.intervals import Clusters


@dataclass(frozen=True)
class Validated:
    summary: Training
    ensembles: dict[str, Ensemble]
    predictions: pl.DataFrame  # out of fold, in input order


@dataclass(frozen=True)
class OutOfFold:
    fitted: Fitted
    activation: Floats
    change: Floats  # given activation
    expected: Floats  # (trials, MEASURES)


def cross_validate(selection: Selection, settings: Settings, progress: Progress) -> Validated:
    """The model of the settings, beside the paper's and two simple ones. Every trial is scored, even if not sampled."""
    trials, units, clusters = selection.trials, selection.by_unit, Clusters.of(selection.by_unit)
    seen = Observations.of(trials, settings.activation_threshold, units.person)
    fold = splits.groups(units.participants, splits.FOLDS, settings.seed)
    sampled = np.bincount(units.person, selection.sample) > 0
    parts = splits.fold_parts(fold, sampled, settings.seed, resampled=settings.model == "paper")
    names = list(dict.fromkeys([settings.model, "paper"]))
    models = [partial(_out_of_fold, name, selection, seen, parts, fold[units.person]) for name in names]
    own, *others = side_by_side(models, part_of(progress, 0, 0.9))

    progress(0.9, "Scoring the model")
    alternatives = [diagnostics.score("paper", seen, clusters, each.activation, each.change) for each in others]
    summary = Training(
        model=ModelScores(
            **dict(diagnostics.score(settings.model, seen, clusters, own.activation, own.change)),
            folds=splits.FOLDS,
            members=next(iter(parts.values())).members,
            networks_fitted=sum(each.fitted.networks for each in (own, *others)),
            training_cpu_seconds=sum(each.fitted.cpu_seconds for each in (own, *others)),
        ),
        backtest=diagnostics.backtest(own.expected, trials, clusters, settings),
        alternatives=alternatives + diagnostics.baselines(seen, clusters, fold[units.person], selection.sample),
        activation_curve=diagnostics.activation_curve(seen, own.activation),
        integration_map=diagnostics.integration_map(seen, own.change),
        these_people_only=selection.these_people_only,
    )
    progress(1, "Scoring the model")
    predictions = _table(trials, own.activation, own.change, fold=fold[units.person])
    return Validated(summary, own.fitted.ensembles, predictions)


def predictions_of(ensembles: Sequence[Ensemble], trials: Trials, settings: Settings) -> pl.DataFrame:
    """The mean over the ensembles, for any trials."""
    seen, every_trial = Observations.of(trials, settings.activation_threshold), np.ones(len(trials), dtype=bool)
    activation, change = np.mean([Replay(each, trials, seen, every_trial).predict()[:2] for each in ensembles], axis=0)
    return _table(trials, activation, change)


def _table(trials: Trials, activation: Floats, change: Floats, **others: Integers) -> pl.DataFrame:
    predicted = {"p_activation": activation.round(6), "predicted_change": change.round(6)}
    return trials.table.select("participant", "position", **others, **predicted)


def _out_of_fold(
    model: str,
    selection: Selection,
    seen: Observations,
    parts: Mapping[str, splits.Part],
    fold: Integers,
    progress: Progress,
) -> OutOfFold:
    fitted = fit_ensembles(ARCHITECTURES[model], seen.where(selection.sample), parts, part_of(progress, 0, 0.8))
    activation, change = np.zeros((2, len(fold)))
    expected = np.zeros((len(fold), len(MEASURES)))
    for index, ensemble in enumerate(fitted.ensembles.values()):
        progress(0.8 + 0.2 * index / len(parts), "Scoring the model")
        rows = fold == index
        activation[rows], change[rows], expected[rows] = Replay(ensemble, selection.trials, seen, rows).predict()
    return OutOfFold(fitted, activation, change, expected)
