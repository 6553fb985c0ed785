"""How well out-of-fold predictions match what people did."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from analysis.behaviour.fitting.replay import MEASURES
from analysis.behaviour.models.logistic import fit_logistic
from analysis.behaviour.models.observations import Observations
from analysis.behaviour.models.paper import Paper
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.records.fitted import ActivationBin, Backtest, IntegrationMap, Scores
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.intervals import Clusters, Estimate, mean_estimate

BINS = 10  # for each side of the scale
FEWEST_TRIALS = 5  # a smaller bin is mostly noise, and would describe single trials


def score(name: str, seen: Observations, clusters: Clusters, activation: Floats, change: Floats) -> Scores:
    activated = seen.activated.numpy()
    wanted = seen.change.double().numpy()[activated]
    squared_errors, movers = (wanted - change[activated]) ** 2, clusters.where(activated)
    mean_square = mean_estimate(squared_errors, movers).within(0, np.inf)
    estimates = {
        "activation_auc": _auc(activated, activation, clusters),
        "integration_rmse": Estimate(*(each and each**0.5 for each in mean_square)),
        "integration_r2": _r2(wanted, squared_errors, movers),
    }
    return Scores(
        name=name,
        **{key: estimate.value for key, estimate in estimates.items()},
        intervals={key: estimate.interval for key, estimate in estimates.items()},
    )


def _auc(activated: NDArray[np.bool_], activation: Floats, clusters: Clusters) -> Estimate:
    """After DeLong and others (Biometrics 1988): each trial counts the share of the other class that it beats."""
    if activated.all():
        return Estimate(None)
    beaten = np.zeros(len(activated))
    for own, sign in ((activated, 1), (~activated, -1)):
        others = np.sort(sign * activation[~own])
        below, up_to = (np.searchsorted(others, sign * activation[own], side) for side in ("left", "right"))
        beaten[own] = (below + up_to) / (2 * len(others))
    auc = float(beaten[activated].mean())
    return clusters.around(auc, (beaten - auc) / np.where(activated, activated.sum(), (~activated).sum())).within(0, 1)


def _r2(wanted: Floats, squared_errors: Floats, clusters: Clusters) -> Estimate:
    if np.ptp(wanted) <= 1e-4:
        return Estimate(None)
    squares = (wanted - wanted.mean()) ** 2
    unexplained = float(squared_errors.sum() / squares.sum())
    return clusters.around(1 - unexplained, (unexplained * squares - squared_errors) / squares.sum()).within(-np.inf, 1)


def baselines(
    seen: Observations, clusters: Clusters, fold: NDArray[np.int64], sample: NDArray[np.bool_]
) -> list[Scores]:
    """Logistic and ridge regression on the paper's features, and the training mean, in the model's own folds."""
    architecture, activated, change = Paper(), seen.activated.numpy(), seen.change.numpy()
    activation, linear, constant = np.ones((3, len(fold)))
    for index in np.unique(fold):
        training, test = sample & (fold != index), fold == index
        context = architecture.context(seen, architecture.norms(seen, torch.from_numpy(training)))
        features = architecture.features(seen.situation, context).numpy()
        known, new = _designs(features[training].astype(float), features[test].astype(float))
        moved = activated[training]
        activation[test] = expit(new @ fit_logistic(known, moved.astype(float), np.ones(len(known))))
        known, changes = known[moved], change[training][moved]
        linear[test] = new @ np.linalg.solve(known.T @ known + np.eye(known.shape[1]), changes @ known)
        constant[test] = changes.mean()
    return [
        score("linear", seen, clusters, activation, linear),
        score("constant", seen, clusters, np.zeros(len(fold)), constant),
    ]


def _designs(known: Floats, new: Floats) -> list[Floats]:
    """Both tables, standardised by the first, with a column for the intercept."""
    centre, spread = known.mean(axis=0), known.std(axis=0)
    gain = (spread > 1e-5) / np.maximum(spread, 1e-5)
    return [np.column_stack([(each - centre) * gain, np.ones(len(each))]) for each in (known, new)]


def backtest(expected: Floats, trials: Trials, clusters: Clusters, settings: Settings) -> Backtest:
    """`expected` holds each trial's MEASURES, as predicted out of fold."""
    simulated, scores = dict(zip(MEASURES, expected.T, strict=True)), measures.scores(trials, settings)
    if settings.midpoint == "wrong":
        simulated["accuracy"] = simulated["accuracy"] - simulated["midpoint"] / 2
    observed = {
        "accuracy": scores["accuracy_after"],
        "log_loss": scores["log_loss_after"],
        "activation_rate": scores["activation_rate"],
    }
    errors = {name: mean_estimate(simulated[name] - observed[name], clusters) for name in observed}
    return Backtest(
        **{f"observed_{name}": observed[name].mean() for name in observed},
        **{f"simulated_{name}": simulated[name].mean() for name in observed},
        error_intervals={name: error.interval for name, error in errors.items()},
    )


def activation_curve(seen: Observations, activation: Floats) -> list[ActivationBin]:
    advice, activated = seen.situation.advice.double().numpy(), seen.activated.numpy()
    bins = _bin(advice)
    return [
        ActivationBin(
            advice=advice[rows].mean(),
            trials=rows.sum(),
            observed=activated[rows].mean(),
            predicted=activation[rows].mean(),
        )
        for rows in (bins == index for index in np.unique(bins))
        if rows.sum() >= FEWEST_TRIALS
    ]


def integration_map(seen: Observations, change: Floats) -> IntegrationMap:
    row, column = (_bin(values.double().numpy()) for values in (seen.situation.first, seen.situation.advice))
    cell = (row - BINS) * 2 * BINS + column
    counts, totals = (np.bincount(cell, weights, minlength=2 * BINS**2) for weights in (None, change))
    means = [total / count if count >= FEWEST_TRIALS else None for total, count in zip(totals, counts, strict=True)]
    centres = [(index + 0.5) / BINS for index in range(-BINS, BINS)]
    return IntegrationMap(
        first_answers=centres[BINS:],
        advice=centres,
        change=[means[start : start + 2 * BINS] for start in range(0, len(means), 2 * BINS)],
    )


def _bin(values: Floats) -> NDArray[np.int64]:
    """Equal bins over the whole scale, counted from -1."""
    return np.minimum((np.rint(100 * values).astype(np.int64) + 100) * BINS // 100, 2 * BINS - 1)
